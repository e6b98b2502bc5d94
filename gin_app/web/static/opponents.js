// @ts-check
// The menu's opponents: the usual ones at once, and the other names behind "More".
import { el } from "./dom.js";

/** @typedef {{name: string, title: string, rating: number | null, words: string, offered: boolean}} Opponent */

const MORE = "";

/** @param {Opponent} opponent */
const option = ({ name, title, rating }) => el("option", { value: name }, rating ? `${title} (${rating})` : title);

/**
 * @param {HTMLSelectElement} select
 * @param {HTMLElement} description Says a few words of whoever is chosen.
 * @param {Record<string, Opponent>} about By name, in order of rating.
 * @param {string} chosen
 */
export function offerOpponents(select, description, about, chosen, more = false) {
  const all = Object.values(about);
  const others = all.filter(({ offered }) => !offered);
  select.replaceChildren(
    ...all.filter(({ offered, name }) => offered || (name === chosen && !more)).map(option),
    more ? el("optgroup", { label: "More" }, others.map(option)) : el("option", { value: MORE }, "More…"),
  );
  select.value = chosen;
  description.textContent = `${about[chosen].title}: ${about[chosen].words}.`;
  // oxlint-disable-next-line prefer-add-event-listener -- It must replace the last one.
  select.onchange = () => {
    const opening = select.value === MORE;
    offerOpponents(select, description, about, opening ? chosen : select.value, more || opening);
    if (opening) description.textContent = "The other names are now in the list.";
  };
}
