// Cards glide from where they were to where a redraw has put them.

const GLIDE = { duration: 260, easing: "cubic-bezier(.2, .7, .3, 1)" };
const still = matchMedia("(prefers-reduced-motion: reduce)");

function glide(node, from, delay = 0) {
  const to = node.getBoundingClientRect();
  const [dx, dy] = [from.left - to.left, from.top - to.top];
  if (!to.width || Math.hypot(dx, dy) < 1) return;
  const start = `translate(${dx}px, ${dy}px) scale(${from.width / to.width})`;
  node.animate({ transform: [start, "none"] }, { ...GLIDE, delay, fill: "backwards" });
}

/** Call `redraw`, and move each card from its old place. A card not seen before comes from the
 * stock if it is in the person's hand, and otherwise from the opponent's. */
export function withMotion(table, redraw) {
  const where = (selector) => table.querySelector(selector)?.getBoundingClientRect();
  const all = (selector) => [...table.querySelectorAll(selector)];
  const before = new Map(all("[data-card]").map((n) => [n.dataset.card, n.getBoundingClientRect()]));
  const [theirCount, theirs] = [all(".theirs .back").length, where(".theirs .place:last-child .card")];
  const [upcard, wasPlaying] = [all(".pile [data-card]").at(-1)?.dataset.card, where(".stock")];
  redraw();
  const stock = where(".stock");
  if (still.matches || !stock) return;
  if (!wasPlaying) {
    all(".place .card").forEach((node, at) => glide(node, stock, 15 * at));
    return;
  }
  for (const node of all("[data-card]:not(.buried)")) {
    const from = before.get(node.dataset.card) ?? (node.closest(".mine") ? stock : theirs);
    if (from) glide(node, from);
  }
  const backs = all(".theirs .back");
  if (theirCount && backs.length > theirCount) {
    const taken = upcard && !where(`[data-card="${upcard}"]`);
    glide(backs.at(-1), taken ? before.get(upcard) : stock);
  }
}
