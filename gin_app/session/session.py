"""The play session: all that a table does, apart from showing it."""

import functools
import os
import time
from collections.abc import Callable
from typing import Any, Self

from agents.loading import AgentName, built_in_names
from gin_app.coach.hidden_cards import Whereabouts
from gin_app.coach.hints import Hint, best_layoff
from gin_app.coach.positions import playable
from gin_app.coach.reviews import Step, Study
from gin_app.coach.situations import Situation
from gin_app.session.bot import Bot, BotError
from gin_app.session.folder import DataFolder, ListedGame, Standing
from gin_app.session.lobby import Lobby, OpenGame
from gin_app.session.position import Position, position_of
from gin_app.session.practice import Practice
from gin_app.session.saves import Save
from gin_app.session.settings import DISPLAY_SETTINGS, Settings
from gin_app.session.tutor import Line, Tutor
from gin_app.text.choices import choice_for, meant_move
from gin_app.text.names import BOT, PERSON, title_of
from gin_app.text.prompts import Question, Ways, before_move, ways_to
from gin_app.text.words import pretty_refusals
from gin_env.common.errors import IllegalActionError, InputError
from gin_env.core.actions import PASS


class Session:
    """A person's seat at a table. It resumes the latest saved game that agrees with the arguments.

    `settings` are fields of `Settings`. Those that are left out are as in the last game. With a
    `seed` they are at their defaults instead, so that a seed always means the same game.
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
        self.folder = DataFolder(home, self._notify)
        self._lobby = Lobby(self.folder, seed, reveal=reveal)
        self.tutor = Tutor(self.folder, self._notify, adviser)
        self.practice = Practice(self.tutor)
        if opponent is not None:
            settings["opponent"] = self._lobby.introduce(opponent)
        self._open, self._closed = self._lobby.open(settings, new=new), False
        self._store(moved=False)

    # What there is to see.

    def position(self) -> Position:
        """All that the person may see."""
        return position_of(self.save, self.bot.title, self.bot.decisions)

    def last_game(self) -> Position | None:
        """How the latest finished game before this one ended."""
        save = self._last_save
        return position_of(save, title_of(save.settings.opponent)) if save else None

    def statistics(self) -> list[Standing]:
        """The person's totals against each opponent."""
        return self.folder.standings()

    def notices(self) -> list[str]:
        """What the person should be told, such as that a save was damaged. Each is given once."""
        notices = [*self._notices, *self._open.notices]
        self._notices, self._open.notices = [], []
        return notices

    @property
    def settings(self) -> Settings:
        """The settings of this game."""
        return self._open.save.settings

    @property
    def own_settings(self) -> Settings:
        """The next game's settings: this one's, unless it began at a chosen position."""
        return self._lobby.own_settings(self.save)

    @property
    def opponents(self) -> list[str]:
        """The built-in agents, any that the caller has named, and those of `settings`."""
        current = self.settings.opponent, self.own_settings.opponent
        return list(dict.fromkeys([*built_in_names(), *self._lobby.named, *current]))

    @property
    def save(self) -> Save:
        """The whole game, with the cards that the person may not see."""
        self._require_open()
        return self._open.save

    @property
    def bot(self) -> Bot:
        return self._open.bot

    # Moves. A refused one raises an `InputError` that says why, and changes nothing.

    def play(self, move: int | str) -> None:
        """Make a move: an action of the env, or text such as "d", "7h" or "knock 10s".

        A refused one raises `InputError` and changes nothing.
        """
        self._require_move_of(PERSON)
        with pretty_refusals():
            self.save.game.play(*meant_move(move, self.save.game.view(PERSON)))
        self._store()

    def question_before(self, move: int | str) -> Question | None:
        """What to ask the person before `play(move)`, if that looks like a slip."""
        self._require_move_of(PERSON)
        view = self.save.game.view(PERSON)
        with pretty_refusals():
            meant, _, onto = meant_move(move, view)
        if not (legal := choice_for(view, meant)):
            return None
        return before_move(view, legal, self.tutor.hinted, on_set=onto == "set")

    def ways_to(self, move: int | str) -> Ways | None:
        """The melds to pick from, if `move` leaves a real choice. `play(move)` takes the first."""
        self._require_move_of(PERSON)
        view = self.save.game.view(PERSON)
        with pretty_refusals():
            meant, melds, onto = meant_move(move, view)
        legal = None if melds or onto else choice_for(view, meant)
        return ways_to(view, legal) if legal else None

    def lay_off_all(self) -> None:
        """Make the layoffs that leave the least deadwood. They can be undone until "done"."""
        self._require_move_of(PERSON)
        if not self.save.game.laying_off:
            raise IllegalActionError("Cards are laid off only after your opponent knocks.")
        if best_layoff(self.save.game.observe(PERSON)) == PASS:
            raise IllegalActionError("No layoff would lower your deadwood.")
        while (action := best_layoff(self.save.game.observe(PERSON))) != PASS:
            self.play(action)

    def undo(self) -> None:
        """Take back a pickup from the pile, or a layoff."""
        if not self.save.can_undo:
            raise IllegalActionError(
                "Nothing to undo. Only a pickup from the pile or a layoff can be taken back."
            )
        self.save.game.take_back()
        if self.tutor.helped:  # Help after the move was also help with the move that is made again.
            self.tutor.note_help(self.save)
        self._store()

    @property
    def bot_to_move(self) -> bool:
        """Whether the game waits for `bot_move()`."""
        return self.save.game.mover == BOT

    def bot_move(self) -> None:
        """Let the bot make one move, at once. A front end waits `settings.pace` before each.

        A faulty bot raises `BotError`.
        """
        self._require_move_of(BOT)
        self.save.game.play(self.bot.choose(self.save.game))
        self._store()

    def replace_bot(self) -> None:
        """Seat a stand-in for a bot that fails. The rest of the game is not counted."""
        self._require_move_of(BOT)
        failing = self.bot
        self._lobby.seat_stand_in(self._open)
        self._tell_bot(failing.close)
        self._store()

    def next_hand(self) -> None:
        """Deal the next hand or, when the game is over, start the next game."""
        if self.save.game.over:
            self.new_game()
        else:
            self.save.deal()
            self._store()

    # Games and settings.

    def new_game(self, opponent: AgentName | None = None, **settings: Any) -> None:
        """Put this game away, finished or not, and start another with these changes."""
        changed, chosen = self.own_settings.changed(settings), None
        if opponent is not None:
            name = str(opponent) if opponent in self.opponents else self._lobby.introduce(opponent)
            changed, chosen = changed.changed({"opponent": name}), self._lobby.load(name)
        self._move_to(self._lobby.start(changed, self._lobby.seed_after(self.save), chosen))

    def question_before_new_game(self) -> Question | None:
        """What to ask the person before `new_game()`, if this game is under way."""
        if not self.save.under_way:
            return None
        kept = "It will be kept, and you can pick it up again."
        return Question(
            f"Your game against {self.bot.title} is not over. {kept}", "Start a new game"
        )

    def unfinished_games(self) -> list[ListedGame]:
        """The other games that can go on, the latest first. Each has a `name` and a `label`."""
        return [game for game in self.folder.unfinished_games() if game.name != self.save.name]

    def resume(self, name: str) -> None:
        """Put this game away, and go on with one of `unfinished_games()`."""
        self._move_to(self._lobby.pick_up(name, self.save.settings.display))

    def remove_game(self, name: str) -> None:
        """Give up one of `unfinished_games()`. Its finished hands still count."""
        self._require_open()
        self._lobby.remove(name)

    def play_from(self, situation: Situation) -> None:
        """Put this game away, and play on from a position, in a game that does not count.

        That game has the position's own rules and opponent. The game after it has the person's.
        """
        old, seed = self.save, self._lobby.seed_after(self.save)
        record = playable(situation, seed)
        game = self._lobby.start_at(record, situation.opponent, self.own_settings, seed)
        notice = "Playing from that position. It does not count in your statistics."
        if old.under_way:
            notice += " Your last game is kept, to be picked up again."
        game.notices.append(notice)
        self._move_to(game)

    def adjust(self, **settings: Any) -> None:
        """Change the `pace` or the `sort`, which need no new game."""
        if fixed := settings.keys() - set(DISPLAY_SETTINGS):
            raise InputError(f"Only pace and sort can change during a game, not {min(fixed)!r}.")
        self.save.settings = self.settings.changed(settings)
        self.saved = self.folder.write(self._open.file, self.save)

    def close(self) -> None:
        """Leave the game for another table to resume. Every move is saved already."""
        if not self._closed:
            self._closed = True
            self._open.file.release()
            self.tutor.close()
            self._tell_bot(self.bot.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # Coaching.

    def hint(self, *, longer: bool = False) -> Hint:
        """The coach's or the adviser's move, with its reason. `longer` asks for a longer search."""
        self._require_move_of(PERSON)
        return self.tutor.hint(self.save, longer=longer)

    def cards(self) -> tuple[Whereabouts, ...]:
        """Where each card is, or is likely to be. It counts as a hint."""
        self._require_move_of(PERSON)
        return self.tutor.grid(self.save).cards

    def review(self, hand: int | None = None) -> tuple[Step, ...]:
        """The steps of a finished hand of this game, counted from 1: by default the latest."""
        return self.study(advised=True).review(hand, self.settings.sort).steps

    def study(self, *, last_game: bool = False, advised: bool = False) -> Study:
        """This game or the last, as the coach prices it or, if `advised`, as an adviser has it."""
        self._require_open()
        save = self._last_save if last_game else self.save
        if save is None:
            raise InputError("No earlier game was finished.")
        return self.tutor.advised(save) if advised else self.tutor.study_of(save)

    def verdict(self) -> Line | None:
        """After a hand, the coach's line on the score card. It never waits for prices."""
        return self.tutor.line(self.save)

    def think_ahead(self) -> None:
        """From now on, have the moves priced in the background as they are made."""
        self.tutor.think_ahead(self.save)

    @functools.cached_property
    def _last_save(self) -> Save | None:
        return self.folder.last_finished()

    def _require_open(self) -> None:
        if self._closed:
            raise InputError("This session is closed.")

    def _require_move_of(self, seat: int) -> None:
        mover = self.save.game.mover
        if mover is None:
            raise IllegalActionError("The hand is over.")
        if mover != seat:
            whose = f"{self.bot.title}'s" if mover == BOT else "your"
            raise IllegalActionError(f"It is {whose} move.")

    def _notify(self, notice: str) -> None:
        if notice not in self._notices:
            self._notices.append(notice)

    def _move_to(self, game: OpenGame) -> None:
        old, self._open = self._open, game
        self._store(moved=False)
        if old.save.game.over:
            self._last_save = old.save
        self.tutor.keep_only(self._last_save)  # Its review stays within reach.
        self._tell_bot(old.bot.close)
        self.folder.put_away(old.file, old.save, unfinished=old.save.under_way)

    def _store(self, *, moved: bool = True) -> None:
        save = self.save
        if moved or not save.played_at:
            save.played_at = time.time()
        self.saved = self.folder.write(self._open.file, save)
        self.tutor.moved(save)
        self._tell_bot(lambda: self.bot.hear_results(save.game))

    def _tell_bot(self, telling: Callable[[], None]) -> None:
        """Nothing waits on the answer, so a failure is only reported."""
        try:
            telling()
        except BotError as error:
            self._notify(str(error))
