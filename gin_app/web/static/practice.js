// One of the person's mistakes, dealt again at the table.
import { button, el } from "./dom.js";
import { glossary } from "./glossary.js";
import { optionList } from "./prices.js";
import { drawTable } from "./table.js";

function guide({ seen, answer, refusal }, prompt) {
  if (refusal) return el("p", { class: "advice objection" }, refusal);
  if (!answer) return el("div", {}, prompt, el("p", { class: "seen" }, seen));
  return el(
    "aside",
    { class: `advice ${answer.right ? "right" : "mistake"}`, "aria-label": "Your answer" },
    el("p", {}, el("b", {}, `${answer.verdict} `), answer.reason, glossary(answer.reason)),
    optionList(answer.options, answer.in_points, answer.action),
  );
}

export function drawPractice({ page: puzzle }, act) {
  const attempt = (move) => puzzle.answer || act.answer(puzzle, move);
  const lift = (lifted) => act.turnPage({ ...puzzle, lifted, refusal: null });
  const position = { ...puzzle.position, layoffs_save: 0, ...(puzzle.answer && { choices: [] }) };
  const parts = drawTable({ position, lifted: puzzle.lifted }, { attempt, lift, play: ({ action }) => attempt(action) });
  const [theirs, middle, prompt, mine] = parts;
  return [
    theirs,
    middle,
    el("div", { class: "guide" }, guide(puzzle, prompt.firstChild)),
    mine,
    el(
      "nav",
      { class: "tools", "aria-label": "Practice" },
      button("Leave", act.closePage, { key: "Escape", look: "quiet" }),
      button("Play from here", () => act.playFrom({ mistake: puzzle.number }), { name: "play-from", look: "quiet" }),
      button("Next mistake", act.practise, { key: "N", look: "quiet", disabled: !puzzle.answer }),
    ),
  ];
}
