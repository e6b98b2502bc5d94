// A position, set up by tapping cards.
import { button, el } from "./dom.js";
import { glossary } from "./glossary.js";
import { DECK, cardGrid, optionList, pretty, square } from "./prices.js";
import { page } from "./summary.js";

// Each part of the position: its label, and its place in the grid's colours.
const PARTS = { hand: ["Your hand", "hand"], pile: ["The pile", "pile"], they_took: ["They took", "opponent"] };
const HELP = {
  hand: "Tap ten cards for a draw, or eleven for a throw, with the one just drawn last.",
  pile: "Tap the cards that you remember, from the bottom up to the upcard.",
  they_took: "Tap the cards that they picked up and still hold.",
};

export const emptySetUp = () => ({ part: "hand", hand: [], pile: [], they_took: [], stock: "", mine: "", theirs: "", first: "", took: false });

/** What the server is asked. An empty field is left for it to assume. */
export function question({ hand, pile, they_took, stock, mine, theirs, first, took, single_hands }) {
  const scores = !single_hands && (mine || theirs) ? [Number(mine), Number(theirs)] : null;
  return { hand, pile, they_took, stock: stock ? Number(stock) : null, scores, first_upcard: first || null, took: took && hand.length === 11 };
}

function tapped(setUp, name) {
  const changes = Object.fromEntries(Object.keys(PARTS).map((part) => [part, setUp[part].filter((each) => each !== name)]));
  if (!setUp[setUp.part].includes(name)) changes[setUp.part].push(name);
  return changes;
}

function result({ refusal, moves, in_points, reason, assumed, cards, cards_note }, playOn) {
  if (refusal) return el("p", { class: "advice objection", role: "alert" }, refusal);
  return el(
    "div",
    { class: "result" },
    el("div", { class: "columns" },
      optionList(moves, in_points),
      el("div", {}, el("p", { class: "answer" }, reason, glossary(reason)), el("h3", {}, "Assumed"), el("p", { class: "note" }, assumed.join(" "))),
    ),
    button("Play from here", playOn, { name: "play-from", look: "plain" }),
    el("details", {}, el("summary", {}, "Where the cards are"), cardGrid({ cards, note: cards_note })),
  );
}

export function drawSetUp({ page: setUp }, act) {
  const change = (changes) => act.turnPage({ ...setUp, ...changes, found: null });
  const tab = ([part, [label]]) =>
    button(`${label} ${setUp[part].length}`, () => act.turnPage({ ...setUp, part }), { name: part, look: part === setUp.part ? "gold" : "plain" });
  const draw = (name) => {
    const part = Object.keys(PARTS).find((each) => setUp[each].includes(name));
    const caption = { hand: "yours", pile: "pile", they_took: "theirs" }[part] ?? "";
    return square(name, PARTS[part]?.[1] ?? "", caption, { onclick: () => change(tapped(setUp, name)) });
  };
  const entering = (name) => ({ target }) => {
    Object.assign(setUp, { [name]: target.type === "checkbox" ? target.checked : target.value, found: null });
    document.querySelector(".set-up > :is(.result, .objection)")?.remove();
  };
  const upcards = ["", ...DECK].map((name) => el("option", { value: name, selected: name === setUp.first }, name ? pretty(name) : "any"));
  const field = (label, name, placeholder) => {
    const oninput = entering(name);
    return el("label", {}, label, el("input", { type: "number", min: 0, value: setUp[name], placeholder, "data-name": name, oninput }));
  };
  return page(
    "set-up",
    "Set up a position",
    act.closePage,
    el("p", { class: "note terms" }, `The position is under ${setUp.terms}`),
    el("div", { class: "tabs" }, Object.entries(PARTS).map(tab)),
    el("p", { class: "note" }, setUp[setUp.part].map(pretty).join(" ") || HELP[setUp.part]),
    el("div", { class: "squares", role: "group", "aria-label": "The 52 cards" }, DECK.map(draw)),
    el(
      "div",
      { class: "fields" },
      field("Stock", "stock", "any"),
      !setUp.single_hands && [field("Your score", "mine", "0"), field("Their score", "theirs", "0")],
      el("label", {}, "First upcard", el("select", { "data-name": "first", oninput: entering("first") }, upcards)),
      setUp.hand.length === 11 &&
        el("label", { class: "tick" }, el("input", { type: "checkbox", checked: setUp.took, oninput: entering("took") }), "I took the last card from the pile"),
      button("Clear", () => change(emptySetUp()), { name: "clear", look: "plain" }),
      button("Price the moves", () => act.analyse(setUp), { name: "analyse", look: "gold" }),
    ),
    setUp.found && result(setUp.found, () => act.playFrom({ set_up: question(setUp) })),
  );
}
