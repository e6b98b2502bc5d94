// @ts-check
// A list of games to review: the person's past ones, or those of a record.
import { button, el } from "./dom.js";
import { page } from "./summary.js";

/**
 * `game` is null for one that cannot be read. The last has `more` if earlier ones follow.
 * @typedef {{game: string | null, label: string, more?: boolean}} Listed
 * @typedef {{summary: (game: string) => void, pastGames: (shown: Listed[]) => void, closePage: () => void}} Actions
 */

/** @type {(label: string, name: string, action: () => void) => HTMLElement} */
const plain = (label, name, action) => button(label, action, /** @type {object} */ ({ name, look: "plain" }));

/**
 * @param {{page: {title: string, games: Listed[]}}} state
 * @param {Actions} act
 * @returns {HTMLElement}
 */
export function drawGames({ page: { title, games } }, act) {
  /** @param {Listed} listed */
  const line = ({ game, label }) => el("li", {}, el("span", {}, label), game && plain("Review", game, () => act.summary(game)));
  return page(
    "games",
    title,
    act.closePage,
    games.length ? el("ul", {}, games.map(line)) : el("p", {}, "No game has a finished hand yet."),
    games.at(-1)?.more && plain("Earlier games", "earlier", () => act.pastGames(games)),
  );
}
