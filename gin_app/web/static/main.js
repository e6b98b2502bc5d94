// The page keeps no game of its own: it shows the server's position, and sends back what was chosen.
import { Refusal, get, send } from "./api.js";
import { button, el } from "./dom.js";
import { listenForKeys } from "./keys.js";
import { openMenu } from "./menu.js";
import { withMotion } from "./motion.js";
import { drawReview, verdictOf } from "./review.js";
import { drawScoreCard } from "./scorecard.js";
import { drawTable, promptOf } from "./table.js";

const RETRY_MS = 2000;
const NOTICE_MS = 4000;
const [table, scores, notices, speech] = ["table", "scores", "notices", "speech"].map((id) =>
  document.getElementById(id),
);

const state = { position: null, lifted: null, hint: null, review: null };
let queue = Promise.resolve();
let waiting = 0;
let timer;

function notify(text, { brief = false } = {}) {
  if ([...notices.children].some((shown) => shown.firstChild.textContent === text)) return;
  const notice = el("p", {}, text, button("OK", () => notice.remove(), { look: "plain" }));
  notices.append(notice);
  if (brief) setTimeout(() => notice.remove(), NOTICE_MS);
}

function drawScores({ settings, opponent, scores: [mine, theirs], hand_number, counts }) {
  const side = (name, points) =>
    el("span", { class: "side" }, el("span", { class: "name" }, name), el("b", {}, points));
  const terms = settings.single_hands ? "Single hand" : `Hand ${hand_number} · to ${settings.target}`;
  const centre = el("span", { class: "terms" }, terms, !counts && el("i", {}, "not counted"));
  scores.replaceChildren(side("You", mine), centre, side(opponent, theirs));
}

function spoken() {
  const { position, hint, review } = state;
  if (review) return verdictOf(review);
  if (hint) return `${hint.move.label}. ${hint.reason}`;
  if (!position.score_card) return `${position.news} ${promptOf(state)}`;
  return `${position.news} ${position.score_card.total.join(": ")}. ${position.game_card?.title ?? ""}`;
}

function show(changes) {
  const { position, review } = Object.assign(state, changes);
  const focused = document.activeElement?.dataset.name;
  const draw = review ? drawReview : position.score_card ? drawScoreCard : drawTable;
  withMotion(table, () => {
    table.dataset.phase = review ? "review" : position.phase;
    table.dataset.turn = position.bot_to_move ? "bot" : "person";
    table.replaceChildren(...[draw(state, act)].flat());
  });
  drawScores(position);
  speech.textContent = spoken();
  const controls = [...table.querySelectorAll("[data-name]")];
  controls.find((control) => control.dataset.name === focused)?.focus({ preventScroll: true });
}

function arrive(position, { keep = false } = {}) {
  position.notices.forEach((text) => notify(text, { brief: text.startsWith("Resumed") }));
  if (position.revision !== state.position?.revision) {
    show(keep ? { position } : { position, lifted: null, hint: null });
  }
  clearTimeout(timer);
  if (position.bot_to_move) timer = setTimeout(letBotMove, 1000 * position.settings.pace);
}

/** Talk to the server, one request at a time. */
function ask(request, { brief = true } = {}) {
  table.ariaBusy = "true";
  waiting += 1;
  queue = queue.then(request).catch((error) => {
    if (error instanceof Refusal) return notify(error.message, { brief });
    console.warn(error);
    notify("The table cannot be reached. Your game is saved: run gin play --web again.", { brief });
    clearTimeout(timer);
    timer = setTimeout(refresh, RETRY_MS);
  });
  queue = queue.then(() => (table.ariaBusy = String((waiting -= 1) > 0)));
}

/** A move names the position in which it was chosen, so a repeat of it does nothing. */
function move(name, details = {}, options = {}) {
  const { revision } = state.position;
  ask(async () => {
    if (revision !== state.position.revision) return;
    arrive(await send({ do: name, revision, ...details }));
  }, options);
}

/** Settings make sense in any position, so they go with whichever is the latest. */
function change(name, settings, options) {
  ask(async () => arrive(await send({ do: name, revision: state.position.revision, ...settings }), options));
}

const refresh = () => ask(async () => arrive(await get("state")));
const letBotMove = () => move("bot_move", {}, { brief: false });

const act = {
  play: (choice) => move("play", { action: choice.action }),
  layOffAll: () => move("lay_off_all"),
  undo: () => move("undo"),
  nextHand: () => move("next_hand"),
  lift: (lifted) => show({ lifted }),
  adjust: (settings) => change("adjust", settings, { keep: true }),
  sort() {
    const { pace, sort } = state.position.settings;
    act.adjust({ pace, sort: sort === "runs" ? "sets" : "runs" });
  },
  newGame(settings) {
    state.review = null;
    change("new_game", settings);
  },
  hint() {
    if (state.hint) return show({ hint: null });
    ask(async () => {
      const { revision, hint } = await get("hint");
      if (revision !== state.position.revision) return refresh();
      // Lifting the card makes the Knock button name it.
      show({ hint, lifted: hint.move.kind === "knock" ? hint.move.card : null });
    });
  },
  review(hand = state.position.hands_finished) {
    ask(async () => show({ review: { ...(await get(`review/${hand}`)), hand, at: 0 } }));
  },
  stepTo: (at) => show({ review: { ...state.review, at } }),
  closeReview: () => show({ review: null }),
};

document.getElementById("open-menu").onclick = () => ask(() => openMenu(state.position.settings, act));
document.addEventListener("visibilitychange", () => document.hidden || refresh());
listenForKeys(() => show({ lifted: null, hint: null }));
refresh();
