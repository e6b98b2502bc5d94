// The page keeps no game of its own: it shows the server's position, and sends back what was chosen.
import { get } from "./api.js";
import { connect, moment } from "./client.js";
import { coachActions } from "./coach.js";
import { el } from "./dom.js";
import { keepingFocus, listenForKeys, ignoreStrayTaps } from "./input.js";
import { followHistory, keepingPlaces } from "./layers.js";
import { openMenu, showDisplaySettings } from "./menu.js";
import { withMotion } from "./motion.js";
import { drawReview, verdictOf } from "./review.js";
import { drawEnding } from "./scorecard.js";
import { drawProgress } from "./summary.js";
import { drawTable, promptOf } from "./table.js";

const [table, scores, speech] = ["table", "scores", "speech"].map((id) => document.getElementById(id));

// What belongs to one decision, and goes with it. `failure` is the bot's.
const FLEETING = { lifted: null, hint: null, refusal: null, failure: null };
const state = { position: null, lastGame: null, review: null, page: null, waiting: null, ...FLEETING };
const matchHistory = followHistory(state, (closer) => act[closer]());
const keepingPlace = keepingPlaces(table, state);
let botTimer = null;

function drawScores({ position, lastGame, review, page }) {
  const { settings, opponent, counts, ...now } = page?.position ?? lastGame ?? position;
  const [mine, theirs] = (review ?? now).scores;
  const [me, them] = review?.names ?? ["You", opponent];
  const side = (name, points) =>
    el("span", { class: "side" }, el("span", { class: "name" }, name), el("b", {}, points));
  const single = review?.priced ? review.in_points : settings.single_hands;
  const terms = single ? "Single hand" : review ? `Hand ${review.hand}` : `Hand ${now.hand_number} · to ${settings.target}`;
  const remark = page?.position ? "practice" : lastGame ? "last game" : review ? "review" : !counts && "not counted";
  const centre = el("span", { class: "terms" }, terms, remark && el("i", {}, remark));
  const onPaper = page && !page.position && !review;
  scores.replaceChildren(...(onPaper ? [] : [side(me, mine), centre, side(them, theirs)]));
}

function spoken() {
  const { lastGame, hint, review, refusal, failure } = state;
  const { news, score_card, game_card } = lastGame ?? state.position;
  if (review) return verdictOf(review);
  if (state.page) return state.page.answer?.verdict ?? table.querySelector(".answer, .prompt, h2")?.textContent;
  if (score_card) return `${news} ${score_card.total.join(": ")}. ${game_card?.title ?? ""}`;
  return failure ?? refusal ?? (hint ? `${hint.move.label}. ${hint.reason}` : `${news} ${promptOf(state)}`);
}

function show(changes) {
  const { position, lastGame, review, page, waiting } = Object.assign(state, changes);
  const atTable = (lastGame ?? position).score_card ? drawEnding : drawTable;
  const draw = waiting !== null ? drawProgress : review ? drawReview : (page?.draw ?? atTable);
  const redraw = () => {
    table.dataset.phase = review ? "review" : page ? "page" : lastGame ? "last_game" : position.phase;
    table.dataset.turn = position.bot_to_move ? "bot" : "person";
    table.replaceChildren(...[draw(state, act)].flat());
  };
  keepingPlace(() => keepingFocus(table, () => withMotion(table, redraw)));
  matchHistory();
  drawScores(state);
  speech.textContent = spoken();
}

function letBotMove() {
  botTimer = null;
  if (!state.failure) client.letBotMove((failure) => show({ failure }));
}

function onPosition(position) {
  const before = state.position;
  if (position.revision !== before?.revision) {
    const sameDecision = before && moment(before) === moment(position);
    show(sameDecision ? { position, failure: null } : { position, ...FLEETING });
    showDisplaySettings(position.settings);
    act.awaitVerdict();
    clearTimeout(botTimer);
    botTimer = null;
  }
  if (position.bot_to_move) botTimer ??= setTimeout(letBotMove, 1000 * position.settings.pace);
}

const client = connect({
  onPosition,
  onBusy: (busy) => (table.ariaBusy = String(busy)),
  onRefusal: (refusal) => show({ refusal }),
});

function sitDown() {
  act.turnPage(null);
  show({ lastGame: null, ...FLEETING });
}

function askHint(path) {
  client.ask(async () => {
    const { revision, hint } = await get(path);
    if (revision !== state.position.revision) await client.catchUp();
    if (revision === state.position.revision) show({ ...FLEETING, hint });
  });
}

const act = {
  ...coachActions(state, show, client),
  /** An action, or text as in the terminal. The session plays it, refuses it or asks first. */
  attempt: (move) => client.move({ do: "attempt", move, ask_first: true }),
  play: (choice) => act.attempt(choice.action),
  layOffAll: () => client.move({ do: "lay_off_all" }),
  undo: () => client.undo(),
  nextHand: () => client.move({ do: "next_hand" }),
  replaceBot: () => client.move({ do: "replace_bot" }),
  retryBot() {
    show({ failure: null });
    letBotMove();
  },
  lift: (lifted) => show({ lifted, refusal: null }),
  async adjust(settings) {
    await client.change({ do: "adjust", ...settings });
    showDisplaySettings(state.position.settings);
  },
  sort: () => act.adjust({ sort: state.position.settings.sort === "runs" ? "sets" : "runs" }),
  newGame: (settings) => client.change({ do: "new_game", ...settings, ask_first: true }, sitDown),
  resume: (name) => client.change({ do: "resume", name }, sitDown),
  removeGame: (name) => client.change({ do: "remove_game", name, ask_first: true }, showMenu),
  playFrom: (source) => client.change({ do: "play_from", ...source }, sitDown),
  hint: () => (state.hint ? show({ hint: null }) : askHint("hint")),
  thinkLonger() {
    show({ hint: { ...state.hint, reason: "Thinking longer…" } });
    askHint("hint?longer");
  },
  stepTo: (at) => show({ review: { ...state.review, at } }),
  closeReview: () => show({ review: null }),
  showLastGame() {
    act.turnPage(null);
    client.ask(async () => show({ lastGame: await get("last-game") }));
  },
  closeLastGame: () => show({ lastGame: null }),
};

function showMenu() {
  client.ask(async () => {
    const menu = await get("menu");
    openMenu(await client.catchUp(), menu, act);
  });
}

document.getElementById("open-menu").onclick = showMenu;

document.addEventListener("click", ({ target }) => {
  const onFelt = target.isConnected && !target.closest("button, dialog");
  if (onFelt && (state.lifted || state.refusal)) act.lift(null);
});

/** With no button for them, these keys still get an answer: the reason why not. */
function knockKey(text) {
  if (!state.page && table.querySelector(".mine button") && !state.position.bot_to_move) act.attempt(text);
}

listenForKeys({
  Escape: () => state.position && show({ lifted: null, hint: null, refusal: null }),
  G: () => knockKey("gin"),
  K: () => knockKey(`knock ${state.lifted ?? ""}`),
});
ignoreStrayTaps();
act.openGiven();
