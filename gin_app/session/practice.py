"""Practice: the positions in which the person made their worst moves, dealt again."""

import math
import time
from dataclasses import dataclass, replace
from typing import NamedTuple

from gin_app.coach.prices import PricedMove, Search, Verdict, remark_on
from gin_app.coach.reasons import reason
from gin_app.coach.situations import Situation, key_of
from gin_app.session.position import Position, position_of
from gin_app.session.saves import Save
from gin_app.session.tutor import Tutor, stored_verdicts
from gin_app.text.choices import choice_for, meant_move
from gin_app.text.names import PERSON, title_of
from gin_app.text.words import pretty, pretty_refusals
from gin_env.common.errors import InputError, whole_number
from gin_env.records import Move, parse
from gin_env.records.game import RecordedGame

AFTER_A_MISS, AFTER_A_SUCCESS = 120, 7 * 24 * 60 * 60  # Seconds before a position comes back.
NOTHING_DUE = "No mistake is waiting. Those marked in your games come here, once they are priced."


@dataclass(frozen=True)
class Puzzle:
    number: int
    waiting: int  # How many are due, this one included.
    position: Position
    seen: str  # What the person had to remember: the pile, and the opponent's pickups.


@dataclass(frozen=True, kw_only=True)
class Answer:
    right: bool
    verdict: str
    reason: str
    action: int
    options: tuple[PricedMove, ...]  # The leading moves, this one, and the one in the game.
    in_points: bool


class _Mistake(NamedTuple):
    game: str
    hand: int
    action: int
    save: Save  # The game as it stood.


class Practice:
    def __init__(self, tutor: Tutor) -> None:
        self._database = tutor.folder.database

    def next(self) -> Puzzle | None:
        """Those that have come round again go first, then new ones, then those just missed."""
        rows = self._database.read(
            "SELECT rowid FROM mistakes WHERE due <= ?1 OR streak = 0"
            " ORDER BY due > ?1, due = 0, due, chance_lost DESC",
            time.time(),
        )
        for passed, (number,) in enumerate(rows):
            try:
                save = self._mistake(number).save
            except InputError as error:
                self._update(number, "due = ?, streak = 1", math.inf)
                self._database.notify(f"A damaged position is left out of practice. {error}")
                continue
            view, opponent = save.game.view(PERSON), title_of(save.settings.opponent)
            seen = f"The pile: {' '.join(view.pile) or 'empty'}."
            if view.opponent_holds:
                seen += f" They took {' '.join(view.opponent_holds)}."
            return Puzzle(number, len(rows) - passed, position_of(save, opponent), pretty(seen))
        return None

    def situation(self, number: int) -> Situation:
        return Situation.of(self._mistake(number).save.game, PERSON)

    def answer(self, number: int, move: int | str) -> Answer:
        """Any move that a review would not mark is right. A position that is missed comes back."""
        mistake = self._mistake(number)
        game = mistake.save.game
        situation = Situation.of(game, PERSON)
        view, in_points = situation.view, situation.view.single_hand
        with pretty_refusals():
            meant = meant_move(move, view)
            game.with_hand(game.hand).play(*meant)  # This refuses an illegal move, and says why.
        played = choice_for(view, meant.move)
        assert played

        verdict = _with_price_of(played.action, self._verdict_on(mistake, situation), situation)
        tried, before = verdict.option(played.action), verdict.option(mistake.action)
        words = f"{tried.label}. {remark_on(tried, verdict.options[0], in_points)}"
        if right := tried.grade is None:
            words += f" In the game you chose: {before.label}."
            # Each success in a row puts the position away for longer.
            later = f"due = ? + {AFTER_A_SUCCESS} * (streak + 1) * (streak + 1)"
            self._update(number, f"{later}, streak = streak + 1", time.time())
        else:
            words += " This position will come back."
            self._update(number, "due = ?, streak = 0", time.time() + AFTER_A_MISS)
        rival = before if right else tried
        return Answer(
            right=right,
            verdict=words,
            reason=reason(view, verdict, None if rival.action == verdict.best else rival.action),
            action=tried.action,
            options=verdict.leading(tried.action, before.action),
            in_points=in_points,
        )

    def _verdict_on(self, mistake: _Mistake, situation: Situation) -> Verdict:
        """The review's own verdict, so that the move in the game has one price everywhere."""
        game = mistake.save.game
        game.play(Move.of(PERSON, mistake.action, laying_off=game.laying_off))  # To name its card.
        stored = stored_verdicts(self._database, mistake.game).get((mistake.hand, PERSON), {})
        verdict = stored.get(key_of(situation, game.hand.moves[-1]))
        if verdict and verdict.options and not verdict.lacks(mistake.action):
            return verdict
        return Search().weigh(situation, mistake.action)

    def _mistake(self, number: int) -> _Mistake:
        query = "SELECT game, hand, action, save FROM mistakes WHERE rowid = ?"
        rows = self._database.read(query, whole_number("A mistake's number", number, 1, 2**62))
        if not rows:
            raise InputError("That mistake is not among those to practise.")
        game, hand, action, text = rows[0]
        save = Save.of(RecordedGame(next(parse(str(text)))), "Its game")
        if save.game.mover != PERSON or action not in save.game.view(PERSON).legal_actions:
            raise InputError("Its move does not fit its game.")
        return _Mistake(game, hand, int(action), save)

    def _update(self, number: int, change: str, due: float) -> None:
        self._database.write((f"UPDATE mistakes SET {change} WHERE rowid = ?", [(due, number)]))


def _with_price_of(action: int, verdict: Verdict, situation: Situation) -> Verdict:
    """Search again for a move that the verdict leaves out or in doubt. No other price changes."""
    in_points, known = situation.view.single_hand, {each.action: each for each in verdict.options}
    if (move := known.pop(action, None)) and (move.trails(in_points) or move.is_close(in_points)):
        return verdict
    own = Search().weigh(situation, action)
    best, own_best, move = verdict.options[0], own.options[0], own.option(action)
    move = replace(
        move,
        win_chance=min(max(best.win_chance - (own_best.win_chance - move.win_chance), 0), 1),
        points=best.points - (own_best.points - move.points),
    )
    options = sorted([*known.values(), move], key=lambda each: each.price)
    return replace(verdict, options=tuple(options))
