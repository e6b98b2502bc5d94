// Keys, taps and focus.

const STEPS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };
const SECOND_TAP = { ms: 700, px: 24 };
const SECOND_N_MS = 1000;

const ownCards = () => [...document.querySelectorAll(".mine button.card")];

function moveAlongHand(step) {
  const cards = ownCards();
  const at = cards.indexOf(document.activeElement);
  cards.at(at < 0 ? Math.min(step, 0) : (at + step) % cards.length)?.focus();
}

/** A key presses whichever button names it in aria-keyshortcuts, or else calls its `fallbacks`. */
export function listenForKeys(fallbacks) {
  // N ends the layoffs, and then leaves the score card, which a double press would skip.
  let lastN = null;
  const press = (button, key, at) => {
    const { name } = button.dataset;
    if (key === "N" && lastN && lastN.name !== name && at - lastN.at < SECOND_N_MS) return;
    lastN = key === "N" ? { name, at } : null;
    button.click();
  };
  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const dialog = [...document.querySelectorAll("dialog[open]")].at(-1);
    // A key held down must not play on into the next position, nor answer its question.
    const mayRepeat = event.key in STEPS || event.key === "Tab" || (event.target.matches("input") && event.key !== "Enter");
    if (event.repeat && !mayRepeat) return event.preventDefault();
    if (event.target.matches("select, input")) return;
    const key = event.key.length === 1 ? event.key.toUpperCase() : event.key;
    const named = [...(dialog ?? document).querySelectorAll("[aria-keyshortcuts]")].find(
      (button) => button.getAttribute("aria-keyshortcuts").split(" ").includes(key) && button.getClientRects().length > 0,
    );
    if (named) press(named, key, event.timeStamp);
    else if (dialog) return;
    else if (key in STEPS) moveAlongHand(STEPS[key]);
    else if (key in fallbacks) fallbacks[key]();
    else return;
    event.preventDefault();
  });
}

/** The second of two quick taps on one spot does nothing to a button that has only just come there. */
export function ignoreStrayTaps() {
  let last = null;
  const onClick = (event) => {
    if (!event.detail) return; // From a key.
    const control = event.target.closest("button");
    const tap = { x: event.clientX, y: event.clientY, at: event.timeStamp, name: control?.dataset.name };
    const second = last && tap.at - last.at < SECOND_TAP.ms && Math.hypot(tap.x - last.x, tap.y - last.y) < SECOND_TAP.px;
    // What a first tap does to a card, or in the first row of moves, can be undone.
    if (second && control && tap.name !== last.name && !control.matches(".card, .row-1")) {
      event.preventDefault();
      event.stopPropagation();
    } else last = tap;
  };
  document.addEventListener("click", onClick, { capture: true });
  document.addEventListener("keydown", () => (last = null));
}

/** Call `redraw`. Focus stays on its control or, if that has gone, moves to the nearest card. */
export function keepingFocus(table, redraw) {
  const focused = table.contains(document.activeElement) ? document.activeElement : null;
  const place = ownCards().indexOf(focused);
  redraw();
  if (!focused) return;
  const same = [...table.querySelectorAll("[data-name]:not(:disabled)")].find(
    (control) => control.dataset.name === focused.dataset.name,
  );
  const cards = ownCards();
  const nearest = place < 0 ? table.querySelector(".mine button.just-drawn") : cards[place];
  // Never a button that makes a move: Enter may be pressed once too often.
  (same ?? nearest ?? cards.at(-1) ?? table).focus({ preventScroll: true });
}
