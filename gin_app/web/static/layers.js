// @ts-check
// Reviews and pages lie over the table in layers. The browser's Back closes the top one, and a
// page that is uncovered is found as it was left.

/**
 * @typedef {{from?: Page}} Page
 * @typedef {{lastGame: object | null, page: Page | null, review: object | null, waiting: number | null}} State
 * @typedef {{stopWaiting: () => void, closeReview: () => void, closePage: () => void, closeLastGame: () => void}} Actions
 */

/**
 * The action that closes each open layer, the top one first.
 * @param {State} state
 */
function layers({ waiting, review, page, lastGame }) {
  /** @type {(keyof Actions)[]} */
  const closers = [];
  if (waiting !== null) closers.push("stopWaiting");
  if (review) closers.push("closeReview");
  for (let each = page ?? undefined; each; each = each.from) closers.push("closePage");
  if (lastGame) closers.push("closeLastGame");
  return closers;
}

/**
 * Keep one entry in the browser's history for each layer. Call the result after every change.
 * @param {State} state
 * @param {(action: keyof Actions) => void} close
 */
export function followHistory(state, close) {
  let entries = 0;
  let travelling = false; // history.go() answers later, with a popstate event.

  function match() {
    const depth = layers(state).length;
    if (travelling) return;
    if (entries > depth) {
      travelling = true;
      history.go(depth - entries);
    }
    for (; entries < depth; entries++) history.pushState({ depth: entries + 1 }, "");
  }

  history.scrollRestoration = "manual";
  history.replaceState({ depth: 0 }, "");
  addEventListener("popstate", (event) => {
    const byThePerson = !travelling;
    entries = event.state?.depth ?? 0;
    travelling = true;
    if (byThePerson) layers(state).slice(0, Math.max(layers(state).length - entries, 0)).forEach(close);
    travelling = false;
    match();
  });
  return match;
}

/**
 * The result stands in for each redraw of `table`. It puts back a covered page, with its scroll,
 * its focus and whatever was unfolded, instead of drawing it again.
 * @param {HTMLElement} table
 * @param {State} state
 */
export function keepingPlaces(table, state) {
  /** @type {WeakMap<Page, {nodes: Node[], top: number, focus: Element | null}>} */
  const covered = new WeakMap();
  /** @type {Page | null} */
  let shown = null;
  let depth = 0;

  return (/** @type {() => void} */ redraw) => {
    const [before, deeper] = [shown, layers(state).length - depth];
    shown = state.review || state.waiting !== null ? null : state.page;
    depth += deeper;
    if (before && deeper > 0) covered.set(before, { nodes: [...table.childNodes], top: scrollY, focus: document.activeElement });
    redraw();
    const place = shown && deeper < 0 && covered.get(shown);
    if (place) {
      table.replaceChildren(...place.nodes);
      if (place.focus instanceof HTMLElement) place.focus.focus({ preventScroll: true });
    }
    if (deeper) scrollTo(0, place ? place.top : 0);
  };
}
