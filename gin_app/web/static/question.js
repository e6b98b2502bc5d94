// The session's questions: before a step that looks like a slip, and about melds. Enter and Escape both go back.
import { card, mat } from "./cards.js";
import { button, el } from "./dom.js";
import { openDialog } from "./notices.js";

const dialog = document.getElementById("question");

const FINGER_PX = 30;
let finger = null;
document.addEventListener("pointerdown", ({ clientX: x, clientY: y }) => (finger = { x, y }), { capture: true });

/** Place the dialog so that one more tap on the same spot, however late, does not go ahead. */
function avoidFinger(answers) {
  const underFinger = (answer) => {
    const { left, right, top, bottom } = answer.getBoundingClientRect();
    return Math.max(left - finger.x, finger.x - right, top - finger.y, finger.y - bottom) < FINGER_PX;
  };
  const isClear = (place) => {
    dialog.dataset.place = place;
    return !finger || !answers.some(underFinger);
  };
  dialog.dataset.place = ["middle", "high", "low"].find(isClear) ?? "middle";
}

const closing = (then) => () => {
  dialog.close();
  then();
};

function ask(text, { ways = [], answers = [] }) {
  const goBack = button("Go back", () => dialog.close(), { name: "go-back", look: "gold" });
  dialog.querySelector("#question-text").textContent = text;
  dialog.querySelector(".ways").replaceChildren(...ways);
  dialog.querySelector(".choices").replaceChildren(...answers, goBack);
  openDialog(dialog);
  avoidFinger([...ways, ...answers]);
  goBack.focus();
}

export function askPerson({ text, yes }, onYes) {
  ask(text, { answers: [button(yes, closing(onYes), { key: "Y", look: "plain" })] });
}

export function askWhichWay({ text, card: moved, ways }, onWay) {
  const draw = (name) => card(name, { marks: { "laid-off": name === moved } });
  const offer = (way, at) => {
    const cards = el(
      "div",
      { class: "mats" },
      way.melds.map((meld) => mat(meld.map(draw), "meld", "Meld")),
      way.loose.length > 0 && mat(way.loose.map(draw), "loose", "Loose cards"),
    );
    const label = el("span", {}, el("kbd", {}, at + 1), " ", way.label);
    return button([label, cards], closing(() => onWay(way)), { key: String(at + 1), look: "way" });
  };
  ask(text, { ways: ways.map(offer) });
}
