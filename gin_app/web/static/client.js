// Requests go one at a time. Whatever the person asks for is carried out, or they are told why not.
import { Refusal, Unreachable, get, send } from "./api.js";
import { clearNotices, notify } from "./notices.js";
import { askPerson, askWhichWay } from "./question.js";

const LOOK_MS = 5000;
const RETRY_MS = 1000;

/** The same text means the same decision, even after the server has been restarted. */
export function moment({ game, opponent, hand_number, phase, stock, pile, opponent_cards, news, choices }) {
  return JSON.stringify([game, opponent, hand_number, phase, stock, pile, opponent_cards, news, choices]);
}

/** `onPosition` gets each position from the server, and `onBusy` whether a request is waiting. */
export function connect({ onPosition, onBusy, onRefusal }) {
  let [position, queue, waiting] = [null, Promise.resolve(), 0];
  let timer, lastMove;
  const changing = new Set();

  function arrive(reply) {
    if (position && reply.game !== position.game) clearNotices();
    reply.notices.forEach((text) => notify(text, { brief: text.startsWith("Resumed") }));
    onPosition((position = reply));
    return reply;
  }

  /** `lost` is what to say if the server cannot be reached. */
  function ask(request, lost) {
    let delay = LOOK_MS;
    onBusy(++waiting > 0);
    queue = queue.then(request).catch((error) => {
      if (error instanceof Refusal) return notify(error.message);
      if (!(error instanceof Unreachable)) return reportError(error);
      delay = RETRY_MS;
      if (lost) notify(lost, { brief: true });
    });
    return (queue = queue.then(() => {
      onBusy(--waiting > 0);
      clearTimeout(timer);
      timer = setTimeout(() => document.hidden || refresh(), delay);
    }));
  }

  const catchUp = async () => arrive(await get("state"));
  const refresh = () => ask(catchUp);

  /** Send a command, and again if the page was behind but `stillApplies`. Null if it does not. */
  async function deliver(command, stillApplies = () => true) {
    while (stillApplies()) {
      const reply = arrive(await send({ ...command, revision: position.revision }));
      if (!reply.stale) return reply;
    }
    return null;
  }

  /** A move is made only in the position in which it was chosen. */
  function move(command, chosenAt = moment(position)) {
    const thisMove = JSON.stringify([command, chosenAt]);
    ask(async () => {
      const reply = await deliver(command, () => moment(position) === chosenAt);
      if (reply?.question) askPerson(reply.question, () => move({ ...command, ask_first: false }, chosenAt));
      else if (reply?.ways) askWhichWay(reply.ways, (way) => move({ ...command, move: way.move, ask_first: false }, chosenAt));
      else if (reply?.refusal) onRefusal(reply.refusal);
      else if (reply) lastMove = thisMove;
      else if (thisMove !== lastMove) notify("The game had moved on, so that move was not made.", { brief: true });
    }, "That move was not made.");
  }

  /** Each press takes back one more move, even if the one before has not been answered yet. */
  function undo() {
    const { game } = position;
    ask(() => deliver({ do: "undo" }, () => position.game === game && position.can_undo), "That move was not taken back.");
  }

  /** Settings and games can be changed in any position. A change that is on its way is not sent twice. */
  function change(command, onDone = () => {}) {
    const thisChange = JSON.stringify(command);
    if (command.do !== "adjust" && changing.has(thisChange)) return queue;
    changing.add(thisChange);
    return ask(async () => {
      const { question } = await deliver(command).finally(() => changing.delete(thisChange));
      if (question) askPerson(question, () => change({ ...command, ask_first: false }, onDone));
      else onDone();
    }, "That change was not made.");
  }

  function letBotMove(onFailure) {
    ask(() =>
      deliver({ do: "bot_move" }, () => position.bot_to_move).catch((error) => {
        if (!(error instanceof Refusal)) throw error;
        onFailure(error.message);
      }),
    );
  }

  document.addEventListener("visibilitychange", () => document.hidden || refresh());
  refresh();
  return { ask, catchUp, move, undo, change, letBotMove };
}
