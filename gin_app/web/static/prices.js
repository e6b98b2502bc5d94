// Prices and chances, and the grid of the 52 cards.
import { spoken } from "./cards.js";
import { button, el, percent } from "./dom.js";
import { openDialog } from "./notices.js";

const SYMBOLS = { s: "♠", c: "♣", d: "♦", h: "♥" };

export const DECK = [..."scdh"].flatMap((suit) => [..."A23456789TJQK"].map((rank) => rank + suit));
export const pretty = ([rank, suit]) => rank.replace("T", "10") + SYMBOLS[suit];
export const amount = (value, inPoints) => (inPoints ? `${value.toFixed(1)} points` : `${(100 * value).toFixed(1)}%`);
export const gradeTag = (grade) => el("span", { class: `grade ${grade}` }, grade);

/** A button that reads as a link, for what is offered only on request. */
export const link = (label, act, key) => button(label, act, { key, look: "link" });

/** Each move with its chance of winning or, in a single hand, its points. */
export function optionList(options, inPoints, played) {
  const line = ({ action, label, win_chance, points, price, error }) =>
    el(
      "li",
      {
        class: action === played ? "played" : null,
        title: price ? `Costs ${amount(price, inPoints)} ± ${amount(error, inPoints)}${inPoints ? "" : " in win chance"}` : "The best",
      },
      el("span", {}, label),
      el("progress", { value: win_chance, "aria-hidden": "true" }),
      el("b", {}, inPoints ? `${points < 0 ? "−" : "+"}${Math.abs(points).toFixed(1)}` : amount(win_chance)),
    );
  return labelled(inPoints ? "Points from this hand" : "Win chance", options.map(line));
}

export const labelled = (label, lines) =>
  el("div", { class: "odds" }, el("p", { class: "legend" }, label), el("ul", { "aria-label": label }, lines));

/** One square of the grid. With `onclick` it is a button. */
export function square(name, look, caption, attributes = {}) {
  return el(
    attributes.onclick ? "button" : "div",
    {
      class: `square ${"dh".includes(name[1]) ? "red" : "black"} ${look}`,
      role: attributes.onclick ? null : "img",
      "aria-label": [spoken(name), caption].filter(Boolean).join(", "),
      "data-name": attributes.onclick && name,
      ...attributes,
    },
    el("b", {}, pretty(name)),
    el("small", {}, caption),
  );
}

export function cardGrid({ cards, note, captions = { hand: "yours", pile: "pile", opponent: "theirs" } }) {
  const draw = ({ card, place, opponent_holds }) => {
    const drawn = square(card, captions[place] ? place : "", captions[place] ?? percent(opponent_holds));
    drawn.style.setProperty("--held", opponent_holds);
    return drawn;
  };
  return [
    el("div", { class: "squares", role: "group", "aria-label": "The 52 cards" }, cards.map(draw)),
    el("p", { class: "note" }, note),
  ];
}

export function showCards(grid) {
  const dialog = document.getElementById("cards");
  const close = button("Close", () => dialog.close(), { key: "W", look: "plain" });
  dialog.replaceChildren(el("div", { class: "heading" }, el("h2", {}, "Where the cards are"), close), ...cardGrid(grid));
  openDialog(dialog);
}
