// After a hand: both hands, the sum line by line, and at a game's end the final count.
import { card, mat, mats } from "./cards.js";
import { button, el, grid } from "./dom.js";

const signed = (amount) => String(amount).replace("-", "−");

function shownHand(name, hand) {
  const cards = mats(hand, `${name}: cards`);
  const laid = hand.layoffs.map((each) => card(each, { marks: { "laid-off": true } }));
  if (laid.length) cards.append(mat(laid, "laid", "Laid off", el("span", { class: "badge" }, "Laid off")));
  return el("div", { class: "shown" }, el("h3", {}, name), cards);
}

function finalCount({ title, winner, names, lines, totals }) {
  const rows = lines.map(([label, amounts]) => [label, ...amounts]);
  return el(
    "div",
    { class: "final" },
    el("h2", { class: winner === 0 ? "won" : null }, title),
    grid(["", ...names], rows, ["Final count", ...totals]),
  );
}

export function drawScoreCard({ position }, act) {
  const { title, winner, names, hands, lines, total } = position.score_card;
  const hand = el(
    "div",
    { class: "tally" },
    el("h2", { class: winner === 0 ? "won" : null }, title),
    [1, 0].map((seat) => shownHand(names[seat], hands[seat])),
    grid(null, lines.map(([label, amount]) => [label, signed(amount)]), total),
  );
  const onward = position.game_card ? "New game" : "Next hand";
  return el(
    "section",
    { class: "sheet score-card", "aria-label": "Score card" },
    el("div", { class: "counts" }, hand, position.game_card && finalCount(position.game_card)),
    position.repeat && el("p", { class: "repeat" }, "The same deals again: ", el("code", {}, position.repeat)),
    el(
      "div",
      { class: "choices" },
      button("Review the hand", act.review, { key: "R", look: "plain" }),
      button(onward, act.nextHand, { key: "N", look: "gold" }),
    ),
  );
}
