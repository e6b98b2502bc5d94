// The table during a hand. It draws what the server sent, and offers only the moves listed there.
import { back, card, mat, mats, spoken } from "./cards.js";
import { button, classes, el, percent } from "./dom.js";
import { glossary } from "./glossary.js";
import { labelled, link, optionList } from "./prices.js";

export function seat(look, name, tags, ...contents) {
  const plate = el(
    "div",
    { class: "plate" },
    el("span", { class: "name" }, name),
    tags.filter(Boolean).map((tag) => el("span", { class: "tag" }, tag)),
  );
  return el("section", { class: `seat ${look}`, "aria-label": name }, plate, contents);
}

export function knockedHand({ hand, laid_off }, label) {
  return mats(hand, label, (name) => card(name, { marks: { "laid-off": laid_off.includes(name) } }));
}

/** The stock and the discard pile. Each is a button when it has something to do. */
export function piles(stock, pile, { onStock, onPile, hinted, knocked } = {}) {
  const heap = (look, label, act, caption, cards) =>
    el(
      "div",
      { class: "heap" },
      el(
        "button",
        {
          class: `${look} ${classes({ hinted: hinted === look })}`,
          "aria-label": label,
          "data-name": look,
          disabled: !act,
          onclick: (event) => event.detail < 2 && act(),
        },
        cards,
      ),
      el("span", { class: "caption", "aria-hidden": "true" }, caption),
    );
  const top = pile.at(-1);
  const shown = pile.slice(-2).map((name) => card(name, { marks: { buried: name !== top } }));
  return el(
    "div",
    { class: "piles" },
    heap("stock", `Stock, ${stock} cards`, onStock, `Stock ${stock}`, back()),
    heap("pile", `Discard pile, ${top === "?" ? "an unknown card" : top ? spoken(top) : "empty"}`, onPile, "Pile", [shown, knocked && back()]),
  );
}

export function oddsList(odds) {
  const line = ({ label, probability }) =>
    el(
      "li",
      {},
      el("span", {}, label),
      el("progress", { value: probability, "aria-hidden": "true" }),
      el("b", {}, percent(probability)),
    );
  return odds.length > 0 && labelled("How often it plays each", odds.map(line));
}

function pricedAdvice({ move, reason, options, in_points }, act) {
  return el(
    "aside",
    { class: "advice", "aria-label": "Advice" },
    el("p", {}, el("b", {}, `${move.label}. `), reason, glossary(reason)),
    optionList(options, in_points),
    el("p", { class: "chance" }, link("Think longer", act.thinkLonger, "I"), link("Where the cards are", act.cards, "W")),
  );
}

export function advice(hint, verb, ...extras) {
  return el(
    "aside",
    { class: "advice", "aria-label": "Advice" },
    el("p", {}, el("b", {}, `${hint.adviser} ${verb}: ${hint.move.label}. `), hint.reason, glossary(hint.reason)),
    oddsList(hint.odds),
    hint.win_chance !== null &&
      el("p", { class: "chance" }, `${hint.whose} chance of winning the game: ${percent(hint.win_chance)}`),
    extras,
  );
}

function opponent({ opponent: name, i_dealt, knock, revealed, opponent_cards, bot_to_move }) {
  const label = `${name}'s cards`;
  const hidden = Array.from({ length: opponent_cards }, back);
  let cards = el("div", { class: "mats" }, mat(hidden, "fan", `${opponent_cards} cards face down`));
  if (revealed) cards = mats(revealed.hand, label);
  if (knock && !knock.mine) cards = knockedHand(knock, label);
  const tags = [!i_dealt && "Dealer", knock && !knock.mine && "Knocked", revealed && "Revealed"];
  const look = classes({ theirs: true, active: bot_to_move, open: knock && !knock.mine });
  const odds = revealed && el("div", { class: "decisions" }, revealed.decisions.map(oddsList));
  return seat(look, name, tags, cards, odds);
}

/** Finds a legal move by its kind and, if given, its card. */
const finder = (position) => (kind, name) =>
  position.choices.find((choice) => choice.kind === kind && (!name || choice.card === name));

function person({ position, lifted, hint }, act) {
  const find = finder(position);
  const draw = (name) => {
    const [layoff, discard] = [find("layoff", name), find("discard", name)];
    const onclick = (event) => {
      if (discard && name === lifted) act.play(discard);
      else if (discard) act.lift(name);
      else if (event.detail < 2 && !position.bot_to_move) act.attempt(name); // A layoff, or the reason why not.
    };
    const marks = {
      "just-drawn": name === position.drawn,
      lifted: name === lifted,
      fits: layoff,
      hinted: hint?.move.card === name,
    };
    return card(name, { marks, onclick, "data-name": name, "aria-disabled": String(!layoff && !discard) });
  };
  const cards = position.knock?.mine
    ? knockedHand(position.knock, "Your hand")
    : mats(position.hand, "Your hand", draw);
  return el("section", { class: classes({ seat: true, mine: true, active: !position.bot_to_move }) }, cards);
}

/** Each move has its row, so that a final one never comes up where the move before it was. */
function offers({ position, lifted, hint }, act) {
  const find = finder(position);
  const offer = (choice, key, look) => {
    const hinted = hint?.move.action === choice?.action ? "hinted" : "";
    const options = { key, name: `${choice?.kind}-${key}`, look: `${look} ${hinted}` };
    return choice && button(choice.label, () => act.play(choice), options);
  };
  const isGin = (choice) => choice?.kind === "knock" && choice.leaves === 0;
  const hinted = hint?.move.kind === "knock" && hint.move;
  const knock = lifted ? find("knock", lifted) : hinted || find("knock");
  const gin = find("big_gin") ?? [knock, find("knock")].find(isGin);
  const onlyGin = gin && (knock === gin || (!lifted && !hinted));
  const helps = position.layoffs_save > 0;
  return el(
    "div",
    { class: "offers", role: "group", "aria-label": "Your moves" },
    offer(find("take"), "T", find("pass") ? "row-2" : "row-1"),
    lifted && offer(find("discard", lifted), null, "row-1"),
    helps && button("Lay off all", act.layOffAll, { key: "A", look: "gold row-1" }),
    offer(find("draw"), "D", "row-2"),
    offer(find("pass"), "P", "row-3"),
    !onlyGin && offer(knock, "K", gin ? "row-2" : "gold row-3"),
    offer(gin, `G${onlyGin ? " K" : ""}${find("big_gin") ? " B" : ""}`, "gold row-3"),
    offer(find("done"), "N", helps ? "row-3" : "gold row-3"),
  );
}

function recovery(act) {
  return el(
    "div",
    { class: "offers" },
    button("Try again", act.retryBot, { name: "retry", look: "gold row-1" }),
    button("Let Sharp play on", act.replaceBot, { name: "replace", look: "row-2" }),
  );
}

/** It acts when it is pressed, since the redraw after one click may come in the middle of the next. */
function undoButton(position, act) {
  const onpointerdown = (event) => event.button === 0 && act.undo();
  const onclick = (event) => event.detail === 0 && act.undo(); // From a key.
  const attributes = { class: "quiet", "aria-keyshortcuts": "U", "data-name": "U", disabled: !position.can_undo };
  return el("button", { ...attributes, onpointerdown, onclick }, "Undo");
}

function tools({ position }, act) {
  const tool = (label, action, key, enabled) =>
    button(label, action, { key, look: "quiet", disabled: !enabled });
  return el(
    "nav",
    { class: "tools", "aria-label": "Tools" },
    tool(`Sort: ${position.settings.sort}`, act.sort, "S", true),
    undoButton(position, act),
    tool("Hint", act.hint, "H", !position.bot_to_move),
    position.has_last_game && !position.hands_finished
      ? tool("Last game", act.showLastGame, "L R", true)
      : tool("Review", act.review, "R", position.hands_finished > 0),
  );
}

export function promptOf({ position, lifted }) {
  const throwing = lifted && finder(position)("discard", lifted);
  if (!throwing) return position.prompt;
  const outcome = position.last_turn ? "ends the hand, and nobody scores" : `leaves ${throwing.leaves} deadwood`;
  return `${throwing.label}? That ${outcome}.`;
}

function guide(state, act) {
  const { hint, refusal, failure } = state;
  if (failure ?? refusal) return el("p", { class: "advice objection" }, failure ?? refusal);
  if (hint?.options.length) return pricedAdvice(hint, act);
  return hint ? advice(hint, "suggests") : el("p", { class: "prompt" }, promptOf(state));
}

function terms({ rules, knock_limit, doubled }) {
  return el(
    "div",
    { class: "in-play" },
    el("p", { class: "rules", title: rules }, rules),
    el("p", { class: "limit" }, knock_limit ? `Knock with ${knock_limit} or less` : "Gin only"),
    doubled && el("p", { class: "doubled", title: "The first upcard was a spade" }, "♠ Double"),
  );
}

export function drawTable(state, act) {
  const { position, lifted, hint } = state;
  const find = finder(position);
  const doing = (choice) => choice && (() => act.play(choice));
  const heaps = piles(position.stock, position.pile, {
    onStock: doing(find("draw")),
    onPile: doing(find("take") ?? (lifted && find("discard", lifted))),
    knocked: position.knock,
    hinted: { draw: "stock", take: "pile" }[hint?.move.kind],
  });
  return [
    opponent(position),
    el(
      "section",
      { class: "middle", "aria-label": "The piles" },
      el("div", { class: "talk" }, el("p", { class: "news" }, position.news), terms(position)),
      heaps,
      state.failure ? recovery(act) : offers(state, act),
    ),
    el("div", { class: "guide" }, guide(state, act)),
    person(state, act),
    tools(state, act),
  ];
}
