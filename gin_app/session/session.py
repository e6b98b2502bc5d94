"""The play session: all that a table does, apart from showing it."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from agents.loading import AgentName, built_in_names
from gin_app.coach.grid import Grid, Whereabouts
from gin_app.coach.hints import Hint
from gin_app.coach.judges import best_layoff
from gin_app.coach.practice import Practice
from gin_app.coach.review import Review, Step
from gin_app.coach.situations import Situation
from gin_app.coach.study import Study
from gin_app.coach.tutor import Line, Tutor
from gin_app.coach.worlds import playable
from gin_app.session import questions
from gin_app.session.bot import BotError
from gin_app.session.lobby import Lobby, Sitting
from gin_app.session.questions import Question, Ways, ways_to
from gin_app.session.rehearsal import rehearse
from gin_app.store.folder import default_home
from gin_app.store.position import Position, can_undo, position_of
from gin_app.store.saves import Save
from gin_app.store.settings import COMFORTS, Settings
from gin_app.store.shelf import Unfinished, unfinished_games
from gin_app.store.statistics import Standing
from gin_app.text.choices import choice_for
from gin_app.text.lessons import Lesson, lessons
from gin_app.text.names import BOT, PERSON, YOU, title_of
from gin_app.text.typed import meant_move
from gin_app.text.words import pretty_refusals
from gin_env.common.errors import IllegalActionError, InputError
from gin_env.core.actions import PASS
from gin_env.records.game import RecordedGame


class Session:
    """A person's seat at a table. It resumes the latest saved game that agrees with the arguments.

    `settings` are fields of `Settings`. Those left out are as in the last game or, with a `seed`,
    at their defaults, so that a seed always means the same game.
    """

    saved: bool  # False while the disk refuses the latest move.

    def __init__(
        self,
        opponent: AgentName | None = None,
        *,
        seed: int | None = None,
        reveal: bool = False,
        new: bool = False,
        adviser: AgentName | None = None,
        home: str | os.PathLike[str] | None = None,
        **settings: Any,
    ) -> None:
        self._notices: list[str] = []
        self._lobby = Lobby(Path(home or default_home()), seed, self._notify, reveal=reveal)
        self.home = self._lobby.folder.home
        self.tutor = Tutor(self.home, self._notify, adviser)
        self.practice = Practice(self.tutor.history)
        if opponent is not None:
            settings["opponent"] = self._lobby.introduce(opponent)
        self._seat, self._closed = self._lobby.open(settings, new=new), False
        self._store(moved=False)
        self._lobby.statistics.gather()

    # Moves. A refused one raises an `InputError` that says why, and changes nothing.

    def play(self, move: int | str) -> None:
        """Make a move: an action of the env, or text such as "d", "7h" or "knock 10s".

        A refused one raises `InputError` and changes nothing.
        """
        self._require_move_of(PERSON)
        with pretty_refusals():
            self._game.play(*meant_move(move, self._game.view(PERSON)))
        self._store()

    def question_before(self, move: int | str) -> Question | None:
        """What to ask the person before `play(move)`, if that looks like a slip."""
        self._require_move_of(PERSON)
        view = self._game.view(PERSON)
        with pretty_refusals():
            meant, _, onto = meant_move(move, view)
        if not (legal := choice_for(view, meant)):
            return None
        return questions.before_move(view, legal, self.tutor.hinted, on_set=onto == "set")

    def ways_to(self, move: int | str) -> Ways | None:
        """The melds to pick from, if `move` leaves a real choice. `play(move)` takes the first."""
        self._require_move_of(PERSON)
        view = self._game.view(PERSON)
        with pretty_refusals():
            meant, melds, onto = meant_move(move, view)
        legal = None if melds or onto else choice_for(view, meant)
        return ways_to(view, legal) if legal else None

    def lay_off_all(self) -> None:
        """Make the layoffs that leave the least deadwood. They can be undone until "done"."""
        self._require_move_of(PERSON)
        if not self._game.laying_off:
            raise IllegalActionError("Cards are laid off only after your opponent knocks.")
        if best_layoff(self._game.observe(PERSON)) == PASS:
            raise IllegalActionError("No layoff would lower your deadwood.")
        while (action := best_layoff(self._game.observe(PERSON))) != PASS:
            self.play(action)

    def undo(self) -> None:
        """Take back a pickup from the pile, or a layoff."""
        if not can_undo(self._game):
            raise IllegalActionError(
                "Nothing to undo. Only a pickup from the pile or a layoff can be taken back."
            )
        self._game.take_back()
        if self.tutor.helped:  # What it showed bears on the move before.
            self.tutor.note_help(self._seat.save)
        self._store()

    @property
    def bot_to_move(self) -> bool:
        return self._game.mover == BOT

    def bot_move(self) -> None:
        """Let the bot make one move, at once. A front end waits `settings.pace` before each.

        A faulty bot raises `BotError`.
        """
        self._require_move_of(BOT)
        self._game.play(self._seat.bot.choose(self._game))
        self._store()

    def replace_bot(self) -> None:
        """Seat a stand-in for a bot that fails. The rest of the game is not counted."""
        self._require_move_of(BOT)
        failing, self._seat = self._seat.bot, self._lobby.with_stand_in(self._seat)
        self._tell_bot(failing.leave)
        self._store()

    def next_hand(self) -> None:
        """Deal the next hand or, when the game is over, start the next game."""
        if self._game.over:
            self.new_game()
        else:
            self._seat.save.deal()
            self._store()

    # Games and settings.

    def new_game(self, opponent: AgentName | None = None, **settings: Any) -> None:
        """Put this game away, finished or not, and start another with these changes."""
        self._require_open()
        chosen = None
        if opponent is not None:
            known = opponent in self.opponents
            settings["opponent"] = opponent if known else self._lobby.introduce(opponent)
            chosen = self._lobby.load(settings["opponent"])
        changed, seed = self.settings.changed(settings), self._lobby.seed_after(self._seat.save)
        self._move_to(self._lobby.start(changed, seed, chosen))

    def question_before_new_game(self) -> Question | None:
        return questions.before_new_game(self._seat.save, self.names[BOT])

    def unfinished_games(self) -> list[Unfinished]:
        """The other games that can go on."""
        return unfinished_games(self._lobby.folder, but=self._seat.slot.path)

    def resume(self, name: str) -> None:
        """Put this game away, and go on with one of `unfinished_games()`."""
        self._require_open()
        comforts = {each: getattr(self.settings, each) for each in COMFORTS}
        self._move_to(self._lobby.pick_up(name, comforts))

    def play_from(self, situation: Situation) -> None:
        """Put this game away, and play on from a position against the same bot, for no count."""
        old = self._save()
        seed = self._lobby.seed_after(old)
        self._move_to(self._lobby.start(self.settings, seed, None, playable(situation, seed)))
        kept = " Your own game is kept, to be picked up again." * old.under_way
        self._notify(f"Playing from that position. It does not count in your statistics.{kept}")

    def adjust(self, **settings: Any) -> None:
        """Change the `pace` or the `sort`, which need no new game."""
        self._require_open()
        if fixed := settings.keys() - set(COMFORTS):
            raise InputError(f"Only pace and sort can change during a game, not {min(fixed)!r}.")
        self._seat.save.settings = self.settings.changed(settings)
        self.saved = self._lobby.store(self._seat, moved=False)

    # What there is to see.

    @property
    def settings(self) -> Settings:
        return self._seat.save.settings

    @property
    def names(self) -> tuple[str, str]:
        return YOU, self._seat.bot.title

    @property
    def adviser(self) -> str:
        return self.tutor.judge.title

    @property
    def prices_moves(self) -> bool:
        """Whether hints and reviews are the coach's, and not those of an `adviser`."""
        return self.tutor.judge.prices_moves

    @property
    def opponents(self) -> list[str]:
        """The built-in agents, any that the caller has named, and this game's."""
        return list(dict.fromkeys([*built_in_names(), *self._lobby.named, self.settings.opponent]))

    def position(self) -> Position:
        """All that the person may see."""
        self._require_open()
        return position_of(self._seat.save, self.names[BOT], self._seat.bot.decisions)

    def last_game(self) -> Position | None:
        """How the latest finished game before this one ended."""
        save = self._lobby.last_game
        return position_of(save, title_of(save.settings.opponent)) if save else None

    def hint(self, *, longer: bool = False) -> Hint:
        self._require_move_of(PERSON)
        return self.tutor.hint(self._seat.save, longer=longer)

    def grid(self) -> Grid:
        """Where each card is or is likely to be. It counts as a hint."""
        self._require_move_of(PERSON)
        return self.tutor.grid(self._seat.save)

    def cards(self) -> tuple[Whereabouts, ...]:
        return self.grid().cards

    def verdict(self) -> Line | None:
        """After a hand, the coach's line on the score card. It never waits for prices."""
        return self.tutor.line(self._save())

    def study(self, *, last_game: bool = False, advised: bool = False) -> Study:
        """This game or the last, as the coach prices it or, if `advised`, as an adviser has it."""
        return (self.tutor.advised if advised else self.tutor.study_of)(self._save(last_game))

    def review(self, hand: int | None = None) -> tuple[Step, ...]:
        """The steps of a finished hand of this game, counted from 1: by default the latest."""
        return self.review_hand(hand).steps

    def review_hand(self, hand: int | None = None, *, last_game: bool = False) -> Review:
        """As `review`, with the hand's result. It may be a hand of the last game."""
        return self.study(last_game=last_game, advised=True).review(hand, self.settings.sort)

    def lessons(self) -> list[Lesson]:
        """The rules of this game, for a beginner."""
        return lessons(self._game.record.rules, single_hand=self._game.record.single_hand)

    def statistics(self) -> list[Standing]:
        return self._lobby.statistics.standings()

    def statistics_remark(self) -> str | None:
        """Why the statistics are empty, or not whole."""
        return self._lobby.statistics.remark()

    def notices(self) -> list[str]:
        """What the person should be told, such as that a save was damaged. Each is given once."""
        notices, self._notices = self._notices, []
        return notices

    # Arriving and leaving.

    def warm_up(self) -> None:
        """Load now whatever would later hold up a move or a score card."""
        rehearse(self._seat.bot.player, self.tutor.judge)
        self.last_game()

    def think_ahead(self) -> None:
        """From now on, have the moves priced in the background as they are made."""
        self.tutor.think_ahead(self._save())

    def close(self) -> None:
        """Leave the game for another table to resume. Every move is saved already."""
        self._seat.slot.release()
        if not self._closed:
            self._closed = True
            self.tutor.close()
            self._lobby.statistics.gather()
            self._tell_bot(self._seat.bot.leave)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def _game(self) -> RecordedGame:
        self._require_open()
        return self._seat.save.game

    def _save(self, last_game: bool = False) -> Save:
        self._require_open()
        if not (save := self._lobby.last_game if last_game else self._seat.save):
            raise InputError("No earlier game was finished.")
        return save

    def _require_open(self) -> None:
        if self._closed:
            raise InputError("This session is closed.")

    def _require_move_of(self, seat: int) -> None:
        if self._game.mover is None:
            raise IllegalActionError("The hand is over.")
        if self._game.mover != seat:
            mover = f"{self.names[BOT]}'s" if self.bot_to_move else "your"
            raise IllegalActionError(f"It is {mover} move.")

    def _notify(self, notice: str) -> None:
        if notice not in self._notices:
            self._notices.append(notice)

    def _move_to(self, seat: Sitting) -> None:
        old, self._seat = self._seat, seat
        self._store(moved=False)
        self._lobby.put_away(old.slot, old.save)
        self.tutor.keep_only(self._lobby.last_game)  # Its review stays within reach.
        self._tell_bot(old.bot.leave)

    def _store(self, *, moved: bool = True) -> None:
        self.saved = self._lobby.store(self._seat, moved=moved)
        self.tutor.moved(self._seat.save)
        self._tell_bot(lambda: self._seat.bot.hear_results(self._game))

    def _tell_bot(self, telling: Callable[[], None]) -> None:
        """Nothing waits on the answer, so a failure is only reported."""
        try:
            telling()
        except BotError as error:
            self._notify(str(error))
