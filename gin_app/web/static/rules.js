// The rules page. Its words and examples come from the server, for the rules in play.
import { get } from "./api.js";
import { card, mats } from "./cards.js";
import { el, grid } from "./dom.js";
import { tally } from "./scorecard.js";

function drawLesson({ title, paragraphs, hand, laid_off, score_card }) {
  const draw = (name) => card(name, { marks: { "laid-off": laid_off.includes(name) } });
  return el(
    "section",
    {},
    el("h2", {}, title),
    paragraphs.map((text) => el("p", {}, text)),
    hand && el("figure", { class: "shown" }, mats(hand, "An example", draw)),
    score_card && el("figure", {}, tally(score_card, "h3")),
  );
}

const { in_play, lessons, presets, comparison } = await get("rules");
const intro = el("p", {}, "Your game is played by ", el("b", {}, in_play), ".");
document.getElementById("lessons").append(intro, ...lessons.map(drawLesson));
document.getElementById("presets").append(grid(["Rules", ...presets], comparison));
