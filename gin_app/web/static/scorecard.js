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

export function tally({ title, winner, names, hands, lines, total }, heading = "h2") {
  return el(
    "div",
    { class: "tally" },
    el(heading, { class: `outcome ${winner === 0 ? "won" : ""}` }, title),
    el("div", { class: "hands" }, [1, 0].map((seat) => shownHand(names[seat], hands[seat]))),
    grid(null, lines.map(([label, amount]) => [label, signed(amount)]), total),
  );
}

export function drawScoreCard({ score_card, game_card, repeat, verdict }, ...buttons) {
  return el(
    "section",
    { class: "sheet score-card", "aria-label": "Score card" },
    el("div", { class: "counts" }, tally(score_card), game_card && finalCount(game_card)),
    verdict && el("p", { class: "verdict" }, verdict.text),
    repeat && el("p", { class: "repeat" }, "The same deals again: ", el("code", {}, repeat)),
    el("div", { class: "choices" }, buttons),
  );
}

/** The end of this hand, or of the last game. */
export function drawEnding({ position, lastGame }, act) {
  const onward = lastGame
    ? button("Back to the table", act.closeLastGame, { key: "Escape L", look: "gold" })
    : button(position.game_card ? "New game" : "Next hand", act.nextHand, { key: "N", look: "gold" });
  const wholeGame = position.prices_moves && (lastGame ?? position).game_card;
  const [label, review] = wholeGame ? ["Review the game", act.summary] : ["Review the hand", act.review];
  return drawScoreCard(lastGame ?? position, button(label, review, { key: "R", look: "plain" }), onward);
}
