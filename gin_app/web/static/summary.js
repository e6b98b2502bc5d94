// A game's summary: the worst moves, the graph of the chance of winning, and play beside luck.
import { button, el, grid, svg } from "./dom.js";
import { glossary } from "./glossary.js";
import { amount, gradeTag } from "./prices.js";

const WORST_SHOWN = 5;

/** A page on paper, in place of the table. */
export function page(look, title, onClose, ...contents) {
  const close = button("Close", onClose, { key: "Escape", look: "plain" });
  const heading = el("div", { class: "heading" }, el("h2", {}, title), close);
  return el("section", { class: `sheet page ${look}`, "aria-label": title }, heading, contents);
}

function graph({ graph: points, worst, whose_chance }, open) {
  const across = (at) => (100 * at) / Math.max(points.length - 1, 1);
  const down = ({ win_chance }) => 100 * (1 - win_chance);
  const line = points.map((point, at) => `${across(at)},${down(point)}`).join(" ");
  const ends = points.flatMap(({ number }, at) => (number === null ? [at] : []));
  const placed = (node, left, top) => (Object.assign(node.style, { left: `${left}%`, top: `${top}%` }), node);
  const mark = (move) => {
    const at = points.findIndex(({ hand, number }) => hand === move.hand && number === move.number);
    const dot = el("span", { class: `dot ${move.grade}`, title: move.label, onclick: () => open(move) });
    return at >= 0 && placed(dot, across(at), down(points[at]));
  };
  const handNumber = (end, hand) => placed(el("span", { class: "tick" }, hand + 1), across((ends[hand] + end) / 2), 100);
  const every = Math.ceil(ends.length / 14);
  return el(
    "figure",
    {},
    el("figcaption", {}, `${whose_chance} chance of winning, hand by hand`),
    el(
      "div",
      { class: "graph", role: "img", "aria-label": `It ends at ${amount(points.at(-1).win_chance)}.` },
      svg(
        "svg",
        { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
        ends.map((at) => svg("path", { class: "rule", d: `M${across(at)} 0V100` })),
        svg("path", { class: "rule", d: "M0 0H100M0 50H100M0 100H100" }),
        svg("polygon", { points: `0,50 ${line} 100,50` }),
        svg("polyline", { points: line }),
      ),
      [100, 50, 0].map((share) => placed(el("span", { class: "axis" }, `${share}%`), 0, 100 - share)),
      ends.slice(1).map((end, hand) => hand % every === 0 && handNumber(end, hand)),
      worst.toReversed().map(mark),
    ),
  );
}

function worstMoves({ worst, whose }, open) {
  const line = (move) =>
    button(
      [
        el("span", {}, gradeTag(move.grade), ` Hand ${move.hand}: `, el("b", {}, move.label), `. ${move.remark}`),
        el("small", {}, move.reason),
      ],
      () => open(move),
      { name: `worst-${move.hand}-${move.number}`, look: "worst" },
    );
  return el(
    "div",
    { class: "worst-moves" },
    el("h3", {}, `${whose} worst moves`),
    glossary(...worst.map((move) => move.reason)),
    worst.length ? worst.slice(0, WORST_SHOWN).map(line) : el("p", {}, "No move was marked."),
    worst.length > WORST_SHOWN &&
      el("details", {}, el("summary", {}, `${worst.length - WORST_SHOWN} more that cost less`), el("div", { class: "worst-moves" }, worst.slice(WORST_SHOWN).map(line))),
  );
}

export function drawSummary({ page: summary }, act) {
  const { names, answer, notes, rows, game, hands_finished } = summary;
  const open = ({ hand, number }) => act.review(hand, game, number);
  const hands = Array.from({ length: hands_finished }, (_, at) =>
    button(String(at + 1), () => act.review(at + 1, game), { name: `hand-${at + 1}`, look: "plain" }),
  );
  return page(
    "summary",
    `${names[0]} and ${names[1]}`,
    act.closePage,
    el("p", { class: "answer" }, answer),
    notes.map((note) => el("p", { class: "note" }, note)),
    el(
      "div",
      { class: "columns" },
      worstMoves(summary, open),
      el("div", {}, graph(summary, open), rows.length > 0 && grid(rows[0], rows.slice(1))),
    ),
    el("div", { class: "by-hand" }, el("h3", {}, "Step through a hand"), hands),
  );
}

export function drawProgress({ waiting }, act) {
  return page("progress", "Pricing the moves", act.stopWaiting, el("progress", { value: waiting, "aria-label": "Done" }));
}
