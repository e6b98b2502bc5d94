// A key presses whichever button names it in aria-keyshortcuts, so keys offer only what is on view.

const STEPS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };

function moveAlongHand(step) {
  const cards = [...document.querySelectorAll(".mine button.card")];
  const at = cards.indexOf(document.activeElement);
  cards.at(at < 0 ? Math.min(step, 0) : (at + step) % cards.length)?.focus();
}

export function listenForKeys(onEscape) {
  document.addEventListener("keydown", (event) => {
    const typing = document.querySelector("dialog[open]") || event.target.matches("select, input");
    if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
    // A key held down must not play on into the next position.
    if (event.repeat && !(event.key in STEPS) && event.key !== "Tab") return event.preventDefault();
    const key = event.key.length === 1 ? event.key.toUpperCase() : event.key;
    const named = [...document.querySelectorAll("[aria-keyshortcuts]")].find((button) =>
      button.getAttribute("aria-keyshortcuts").split(" ").includes(key),
    );
    if (named) named.click();
    else if (key in STEPS) moveAlongHand(STEPS[key]);
    else if (key === "Escape") onEscape();
    else return;
    event.preventDefault();
  });
}
