// @ts-check
// The two card players' words that the coach uses, explained beneath any text that has them.
import { el } from "./dom.js";

/** @type {[RegExp, string][]} */
const TERMS = [
  [/\b(outs|(an|its|one|1) out)\b/, "An out is an unseen card that would make a meld."],
  [/\bdead\b/, "A dead card is in the discard pile."],
];

/**
 * A line that explains the terms in `texts`, or false if they use none. It is always in view,
 * since a touch screen shows no tooltip.
 * @param {...(string | null | undefined)} texts
 */
export function glossary(...texts) {
  const meanings = TERMS.filter(([term]) => term.test(texts.join(" "))).map(([, meaning]) => meaning);
  return meanings.length > 0 && el("small", { class: "glossary" }, meanings.join(" "));
}
