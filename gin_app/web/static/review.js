// A finished hand, move by move, with both hands open.
import { card, mats } from "./cards.js";
import { button, classes, el } from "./dom.js";
import { glossary } from "./glossary.js";
import { gradeTag, link, optionList } from "./prices.js";
import { drawScoreCard } from "./scorecard.js";
import { advice, knockedHand, piles, seat } from "./table.js";

function handOf(step, at, names) {
  const label = `${names[at]}: cards`;
  if (step.knock && step.move.seat !== at) return knockedHand(step.knock, label);
  return mats(step.hands[at], label, (name) => {
    const played = name === step.move.card;
    const hinted = !played && name === step.instead?.move.card;
    return card(name, { marks: { "just-drawn": name === step.drawn, lifted: played, hinted } });
  });
}

function timeline({ steps, at, names, priced, worst }, act) {
  const mark = (step, place) =>
    el("span", {
      class: classes({
        now: place === at,
        own: step.move.seat === 0,
        differs: step.instead && !priced,
        [step.price?.grade]: worst.includes(place),
      }),
      title: `${place + 1}. ${names[step.move.seat]}`,
      onclick: () => act.stepTo(place),
    });
  return el("div", { class: "timeline", "aria-hidden": "true" }, steps.map(mark));
}

const resultOf = ({ title, total, winner }) => (winner === null ? title : `${title}, for\u00a0${total[1]}`);

function remarkOn({ number, remark, price, instead, judged }, { in_points, game, hand }, act) {
  const playOn = link("Play from here", () => act.playFrom({ move: [game, hand, number] }), "P");
  const links = el("p", { class: "chance" }, judged && link("Where the cards are", act.cards, "W"), playOn);
  if (instead && !price) return advice(instead, "would have played", links);
  return el(
    "aside",
    { class: `advice ${price?.grade ?? "right"}`, "aria-label": "The price" },
    el("p", {}, price?.grade && [gradeTag(price.grade), " "], el("b", {}, `${remark} `), price?.reason, glossary(price?.reason)),
    price && optionList(price.options, in_points, price.action),
    links,
  );
}

export function verdictOf({ steps, at, score_card }) {
  if (at === steps.length) return `${resultOf(score_card)}.`;
  const { text, remark, instead, price } = steps[at];
  return [text, price?.grade, remark, instead?.reason].filter(Boolean).join(" ");
}

export function drawReview({ review }, act) {
  const { steps, at, names, hand, score_card, priced, worst } = review;
  const go = (label, place, key, look = "quiet") =>
    button(label, () => act.stepTo(place), { key, look, repeats: true, disabled: place < 0 });
  const close = button("Close review", act.closeReview, { key: "Escape R" });
  // The score card is the page after the last move.
  if (at === steps.length) return drawScoreCard({ score_card }, go("Back", at - 1, "ArrowLeft", "plain"), close);
  const step = steps[at];
  const nextWorst = worst[(worst.indexOf(at) + 1) % worst.length] ?? -1;
  const jump = priced ? nextWorst : steps.findIndex((each, place) => place > at && each.instead);
  const hands = Array.from({ length: review.hands_finished }, (_, index) =>
    el("option", { value: index + 1, selected: index + 1 === hand }, `Hand ${index + 1}`),
  );
  const onchange = (event) => act.review(Number(event.target.value));
  const active = (side) => (step.move.seat === side ? "active" : "");
  return [
    seat(`theirs open ${active(1)}`, names[1], [], handOf(step, 1, names)),
    el(
      "section",
      { class: "middle" },
      el(
        "div",
        { class: "talk" },
        el("p", { class: "news" }, step.text),
        el("p", { class: "limit" }, `Move ${at + 1} of ${steps.length}. Result: ${resultOf(score_card)}.`),
      ),
      piles(step.stock, step.upcard ? [step.upcard] : []),
      el(
        "div",
        { class: "offers" },
        hands.length > 1 && el("select", { "aria-label": "Hand to review", "data-name": "hand", onchange }, hands),
        button("Score card", () => act.stepTo(steps.length), { key: "End" }),
        close,
      ),
    ),
    el("div", { class: "guide" }, remarkOn(step, review, act)),
    el("section", { class: `seat mine ${active(0)}` }, handOf(step, 0, names)),
    el(
      "nav",
      { class: "tools", "aria-label": "Review" },
      timeline(review, act),
      go("Back", at - 1, "ArrowLeft"),
      go("Forward", at + 1, "ArrowRight"),
      go(priced ? "Next worst" : "Next difference", jump === at ? -1 : jump, "J"),
      priced && button("Summary", () => act.summary(), { key: "S", look: "quiet" }),
    ),
  ];
}
