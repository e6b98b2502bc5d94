// Cards, drawn as SVG on a face of 100 by 140, and hands laid out on mats.
import { classes, el, svg } from "./dom.js";

const SUITS = {
  s: ["spades", "M0-50C14-28 44-14 44 12C44 34 16 40 5 22C6 36 10 44 18 50H-18C-10 44-6 36-5 22C-16 40-44 34-44 12C-44-14-14-28 0-50Z"],
  c: ["clubs", "M-13-7A23 23 0 1 1 13-7A23 23 0 1 1 4 21C5 35 9 44 18 50H-18C-9 44-5 35-4 21A23 23 0 1 1-13-7Z"],
  d: ["diamonds", "M0-50Q17-22 39 0Q17 22 0 50Q-17 22-39 0Q-17-22 0-50Z"],
  h: ["hearts", "M0 48C-12 26-46 6-46-20C-46-50-8-54 0-24C8-54 46-50 46-20C46 6 12 26 0 48Z"],
};
const RANK_NAMES = { A: "ace", T: "10", J: "jack", Q: "queen", K: "king" };

// For each number, the heights of the pips in the side columns and in the middle, from -1 to 1.
const PIPS = {
  2: [[], [-1, 1]],
  3: [[], [-1, 0, 1]],
  4: [[-1, 1], []],
  5: [[-1, 1], [0]],
  6: [[-1, 0, 1], []],
  7: [[-1, 0, 1], [-0.5]],
  8: [[-1, 0, 1], [-0.5, 0.5]],
  9: [[-1, -1 / 3, 1 / 3, 1], [0]],
  T: [[-1, -1 / 3, 1 / 3, 1], [-2 / 3, 2 / 3]],
};
const HEADWEAR = {
  J: "M35 64C33 50 44 45 54 48C58 41 63 38 68 38C67 45 65 50 62 53C65 56 66 60 65 64Z",
  Q: "M37 64L32 49Q39 56 41 45Q46 54 50 39Q54 54 59 45Q61 56 68 49L63 64Z",
  K: "M35 64L33 47L42 54L48 46V43H45V39H48V36H52V39H55V43H52V46L58 54L67 47L65 64Z",
};

function pip(suit, x, y, size, upsideDown = false) {
  const transform = `translate(${x} ${y}) scale(${size / 100}) rotate(${upsideDown ? 180 : 0})`;
  return svg("path", { d: SUITS[suit][1], transform });
}

function centre(rank, suit) {
  if (rank === "A") return pip(suit, 50, 70, 46);
  if (rank in HEADWEAR) {
    return [
      svg("rect", { class: "panel", x: 29, y: 27, width: 42, height: 86, rx: 5 }),
      svg("path", { class: "gilt", d: HEADWEAR[rank] }),
      svg("rect", { x: 35, y: 66, width: 30, height: 4, rx: 2 }),
      pip(suit, 50, 91, 27),
    ];
  }
  const [sides, middle] = PIPS[rank];
  const column = (x, heights) => heights.map((at) => pip(suit, x, 70 + 40 * at, 16, at > 0));
  return [column(37, sides), column(50, middle), column(63, sides)];
}

function face([rank, suit]) {
  const squeezed = rank === "T" ? { textLength: 23, lengthAdjust: "spacingAndGlyphs" } : {};
  const corner = (transform) =>
    svg(
      "g",
      { transform },
      svg("text", { x: 15, y: 28, ...squeezed }, rank === "T" ? "10" : rank),
      pip(suit, 15, 41, 14.5),
    );
  return svg(
    "svg",
    { viewBox: "0 0 100 140", "aria-hidden": "true" },
    svg("g", { class: "index" }, corner()),
    svg("g", { class: "detail" }, corner("rotate(180 50 70)"), centre(rank, suit)),
    svg("g", { class: "bold" }, pip(suit, 62, 100, 54)),
  );
}

export function spoken([rank, suit]) {
  return `${RANK_NAMES[rank] ?? rank} of ${SUITS[suit][0]}`;
}

/** A card face up. With `onclick` it is a button. `marks` are both its classes and its labels. */
export function card(name, { marks = {}, onclick, ...attributes } = {}) {
  if (name === "?") return el("div", { class: "card back", role: "img", "aria-label": "an unknown card" });
  const remarks = classes(marks).split(" ").filter(Boolean);
  return el(
    onclick ? "button" : "div",
    {
      class: `card ${"dh".includes(name[1]) ? "red" : "black"} ${classes(marks)}`,
      role: onclick ? null : "img",
      "aria-label": [spoken(name), ...remarks].join(", ").replaceAll("-", " "),
      "data-card": name,
      onclick,
      ...attributes,
    },
    face(name),
  );
}

export const back = () => el("div", { class: "card back" });

export function mat(cards, look, label, ...extras) {
  const places = cards.map((each) => el("div", { class: "place" }, each));
  return el("div", { class: `mat ${look}`, role: "group", "aria-label": label }, places, extras);
}

/** Each meld on its own mat, then the loose cards with their count. */
export function mats({ melds, loose, deadwood }, label, draw = (name) => card(name)) {
  const kind = (meld) => (meld[0][0] === meld[1][0] ? "Set" : "Run");
  const badge = !loose.includes("?") && el("span", { class: "badge" }, `Deadwood ${deadwood}`);
  return el(
    "div",
    { class: "mats", role: "group", "aria-label": label },
    melds.map((meld, at) => {
      const last = !loose.length && at === melds.length - 1;
      return mat(meld.map(draw), "meld", kind(meld), last && badge);
    }),
    loose.length > 0 && mat(loose.map(draw), "loose", "Loose cards", badge),
  );
}
