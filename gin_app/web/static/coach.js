// What can be asked of the coach. A `page` is shown in place of the table, and a review over that.
import { get, post, upload } from "./api.js";
import { drawGames } from "./games.js";
import { closeMenu } from "./menu.js";
import { notify } from "./notices.js";
import { drawPractice } from "./practice.js";
import { showCards } from "./prices.js";
import { drawSetUp, emptySetUp, question } from "./set-up.js";
import { drawSummary } from "./summary.js";

const MAX_RECORD = 1_000_000;
const VERDICT = { ms: 400, tries: 40 };

export function coachActions(state, show, client) {
  let wish = 0; // Each request for a review cancels the one before.
  let lastSetUp = { draw: drawSetUp, ...emptySetUp() };
  const of = (game) => `?game=${encodeURIComponent(game)}`;
  const gameShown = () => state.review?.game ?? (state.lastGame ? "last" : "");
  const turnPage = (page) => {
    closeMenu();
    wish++;
    if (page?.draw === drawSetUp) lastSetUp = page;
    show({ page, review: null, waiting: null });
  };

  /**
   * Ask until the server has priced enough to answer, and show how far it has come. Each reply has a
   * `game` key that keeps its meaning when another tab starts a new game, so `pathTo` is given that.
   */
  function priced(pathTo, onReady, mine = ++wish, game = undefined) {
    client.ask(async () => {
      const reply = await get(pathTo(game)).catch((error) => {
        if (state.waiting !== null) show({ waiting: null });
        throw error;
      });
      if (mine !== wish) return;
      if (reply.progress === undefined) return onReady(reply);
      show({ waiting: reply.progress });
      priced(pathTo, onReady, mine, reply.game);
    });
  }

  function openGames(title, games) {
    turnPage(games.length > 1 ? { draw: drawGames, title, games } : null);
    if (games.length === 1) act.summary(games[0].game);
  }

  const act = {
    turnPage,
    closePage: () => turnPage(state.page?.from ?? null),
    stopWaiting: () => (wish++, show({ waiting: null })),
    /** A hand opens on the person's worst move in it, unless a move's `number` is given. */
    review(hand = (state.lastGame ?? state.position).hands_finished, game = gameShown(), number) {
      priced((key = game) => `review/${hand}${of(key)}`, (review) => {
        const at = number === undefined ? (review.worst[0] ?? 0) : review.steps.findIndex((step) => step.number === number);
        show({ waiting: null, review: { ...review, at } });
      });
    },
    summary(game = gameShown()) {
      const from = state.page?.draw === drawGames ? state.page : state.page?.from;
      priced((key = game) => `summary${of(key)}`, (summary) => turnPage({ draw: drawSummary, ...summary, from }));
    },
    cards() {
      const { hand, at, steps, game } = state.review ?? {};
      client.ask(async () => showCards(await get(state.review ? `cards/${hand}/${steps[at]?.number}${of(game)}` : "cards")));
    },
    pastGames: (shown = []) =>
      client.ask(async () => {
        const games = [...shown, ...(await get(`past-games?skip=${shown.length}`))];
        turnPage({ draw: drawGames, title: "Past games", games });
      }),
    openRecord(file) {
      if (file.size > MAX_RECORD) return notify("The page opens records of up to 1 MB. For a longer one, use gin replay.");
      client.ask(async () => openGames(file.name, await upload("record", await file.arrayBuffer())));
    },
    /** The games of `gin replay --web`, if there are any. */
    openGiven: () =>
      client.ask(async () => {
        const games = await get("given");
        if (games.length) openGames("The games in the file", games);
      }),
    /** An answer belongs to the rules that it was found under, so it goes when they change. */
    setUp: () =>
      client.ask(async () => {
        const { terms, single_hands } = await get("set-up");
        turnPage({ ...lastSetUp, terms, single_hands, found: terms === lastSetUp.terms ? lastSetUp.found : null });
      }),
    analyse: (setUp) =>
      client.ask(async () => {
        const asked = JSON.stringify(question(setUp));
        const [terms, found] = [await get("set-up"), await post("analyse", question(setUp))];
        if (state.page !== setUp || asked !== JSON.stringify(question(setUp))) return;
        turnPage({ ...setUp, ...terms, found });
        document.querySelector(".set-up > :last-child").scrollIntoView({ block: "nearest" });
      }),
    practise: () =>
      client.ask(async () => {
        const puzzle = await get("practice");
        if (puzzle.nothing) notify(puzzle.nothing, { brief: true });
        turnPage(puzzle.nothing ? null : { draw: drawPractice, ...puzzle });
      }),
    answer: (puzzle, move) =>
      client.ask(async () => {
        if (state.page !== puzzle) return; // A second tap.
        const { refusal, ...answer } = await post("answer", { number: puzzle.number, move });
        if (state.page === puzzle) turnPage({ ...puzzle, lifted: null, refusal, answer: !refusal && answer });
      }),
    /** The score card's line is filled in as soon as the hand's last moves are priced. */
    async awaitVerdict() {
      const { revision } = state.position;
      for (let tries = VERDICT.tries; tries && state.position.verdict?.ready === false; tries--) {
        await new Promise((resolve) => setTimeout(resolve, VERDICT.ms));
        if (state.position.revision !== revision) return;
        const verdict = await get("verdict").catch(() => null);
        if (!verdict?.ready || state.position.revision !== revision) continue;
        state.position.verdict = verdict;
        document.querySelector(".verdict")?.replaceChildren(verdict.text);
      }
    },
  };
  return act;
}
