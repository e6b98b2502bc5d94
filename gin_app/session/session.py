"""The play session: all that a table does, apart from showing it."""

import os
import shlex
from pathlib import Path
from typing import Any, Self

from agents.files import write_atomically
from agents.loading import AgentName, built_in_names
from gin_app.coach.hints import Adviser, Hint, best_layoff
from gin_app.coach.review import Step, review
from gin_app.display.position import (
    BOT,
    PERSON,
    Position,
    Revealed,
    arranged,
    choices,
    knock_of,
    news_of,
    prompt_of,
)
from gin_app.display.scorecards import game_card, score_card
from gin_app.display.words import YOU, pretty
from gin_app.session.lobby import Lobby
from gin_app.session.rehearsal import rehearse
from gin_app.session.typed import typed_move
from gin_app.store.folder import default_home
from gin_app.store.settings import COMFORTS, Settings
from gin_app.store.statistics import Standing
from gin_env.core.actions import ACTIONS, PASS
from gin_env.errors import IllegalActionError, InputError, whole_number
from gin_env.records import Move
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
        self._adviser = Adviser(adviser)
        self._lobby = Lobby(Path(home or default_home()), seed, self._notify, reveal=reveal)
        if opponent is not None:
            settings["opponent"] = self._lobby.introduce(opponent)
        self._seat, self._closed = self._lobby.open(settings, new=new), False
        self._store()

    # Moves. A refused one raises an `InputError` that says why, and changes nothing.

    def play(self, move: int | str) -> None:
        """Make a move: an action of the env, or text such as "d", "7h" or "knock 10s"."""
        self._require_move_of(PERSON)
        try:
            if isinstance(move, str):
                self._game.play(typed_move(move, self._game.view(PERSON)))
            else:
                action = whole_number("An action", move, 0, ACTIONS - 1)
                self._game.play(Move.of(PERSON, action, laying_off=self._game.laying_off))
        except IllegalActionError as error:
            raise IllegalActionError(pretty(str(error))) from None
        self._store()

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
        if not self._can_undo:
            raise IllegalActionError(
                "Nothing to undo. Only a pickup from the pile or a layoff can be taken back."
            )
        self._game.take_back()
        self._store()

    @property
    def bot_to_move(self) -> bool:
        return self._game.mover == BOT

    def bot_move(self) -> None:
        """Let the bot make one move, at once. A front end waits `settings.pace` before each."""
        self._require_move_of(BOT)
        self._game.play(self._seat.bot.choose(self._game))
        self._store()

    def next_hand(self) -> None:
        """Deal the next hand or, when the game is over, start the next game."""
        if self._game.over:
            self.new_game()
        else:
            self._seat.save.deal()
            self._store()

    def new_game(self, opponent: AgentName | None = None, **settings: Any) -> None:
        """Put this game away, finished or not, and start another with these changes."""
        self._require_open()
        chosen, old = None, self._seat
        if opponent is not None:
            known = opponent in self.opponents
            settings["opponent"] = opponent if known else self._lobby.introduce(opponent)
            chosen = self._lobby.load(settings["opponent"])
        changed = self.settings.changed(settings)
        self._seat = self._lobby.start(changed, self._lobby.seed_after(old.save), chosen)
        self._store()
        old.slot.retire("games")

    def adjust(self, **settings: Any) -> None:
        """Change the `pace` or the `sort`, which need no new game."""
        self._require_open()
        if fixed := settings.keys() - set(COMFORTS):
            raise InputError(f"Only pace and sort can change during a game, not {min(fixed)!r}.")
        self._seat.save.settings = self.settings.changed(settings)
        self._store()

    # What there is to see.

    @property
    def settings(self) -> Settings:
        return self._seat.save.settings

    @property
    def names(self) -> tuple[str, str]:
        return YOU, self._seat.bot.title

    @property
    def adviser(self) -> str:
        return self._adviser.title

    @property
    def opponents(self) -> list[str]:
        """The built-in agents, any that the caller has named, and this game's."""
        return list(dict.fromkeys([*built_in_names(), *self._lobby.named, self.settings.opponent]))

    def position(self) -> Position:
        game = self._game
        return Position(
            settings=self.settings,
            opponent=self.names[BOT],
            hand_number=len(game.record.hands),
            hands_finished=len(game.results),
            scores=tuple(game.scores),
            i_dealt=game.hand.dealer == PERSON,
            counts=self._seat.save.counts,
            **(self._during_hand() if game.in_hand else self._after_hand()),
        )

    def hint(self) -> Hint:
        self._require_move_of(PERSON)
        return self._adviser.hint(self._game.observe(PERSON))

    def review(self, hand: int | None = None) -> tuple[Step, ...]:
        """A finished hand of this game, counted from 1: by default the latest."""
        finished = len(self._game.results)
        if not finished:
            raise InputError("A hand can be reviewed once it is over.")
        number = whole_number("The hand", finished if hand is None else hand, 1, finished)
        return review(self._game.record, number - 1, self.names, self._adviser, self.settings.sort)

    def statistics(self) -> list[Standing]:
        return self._lobby.statistics.standings()

    def notices(self) -> list[str]:
        """What the person should be told, such as that a save was damaged. Each is given once."""
        notices, self._notices = self._notices, []
        return notices

    # Arriving and leaving.

    def warm_up(self) -> None:
        """Load now whatever would later hold up a move, a hint or a score card."""
        rehearse(self._seat.bot.player, self._adviser)

    def close(self) -> None:
        """Leave the game for another table to resume. Every move is saved already."""
        self._seat.slot.release()
        self._closed = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def _game(self) -> RecordedGame:
        self._require_open()
        return self._seat.save.game

    @property
    def _can_undo(self) -> bool:
        latest = self._game.hand.moves[-1:]
        return any(move.seat == PERSON and move.kind in ("take", "layoff") for move in latest)

    def _during_hand(self) -> dict[str, Any]:
        """All from the person's own view, unless the game is revealed."""
        view, bot, sort = self._game.view(PERSON), self._seat.bot, self.settings.sort
        revealed = None
        if self._seat.save.revealed:
            has_moved = any(not event.mine for event in view.events)
            decisions = tuple(bot.decisions) if has_moved else ()
            revealed = Revealed(arranged(self._game.view(BOT).hand, sort), decisions)
        return {
            "phase": view.phase,
            "hand": arranged(view.hand, sort),
            "news": news_of(view, bot.title),
            "prompt": prompt_of(view, bot.title),
            "bot_to_move": not view.my_move,
            "choices": choices(view),
            "can_undo": self._can_undo,
            "drawn": view.drawn,
            "pile": view.pile,
            "stock": view.stock,
            "knock_limit": view.knock_limit,
            "opponent_cards": len(self._game.view(BOT).hand),
            "knock": knock_of(view),
            "revealed": revealed,
        }

    def _after_hand(self) -> dict[str, Any]:
        game, result = self._game, self._game.results[-1]
        card = score_card(result, game.record.rules, self.names)
        command = (
            f"gin play --seed {self._seat.save.seed} --vs {shlex.quote(self.settings.opponent)}"
        )
        return {
            "phase": "game_over" if game.over else "hand_over",
            "hand": arranged(result.hands[PERSON].cards, self.settings.sort),
            "news": f"{card.title}.",
            "prompt": "The game is over." if game.final_count else "The hand is over.",
            "score_card": card,
            "game_card": game_card(game, self.names),
            "repeat": f"{command} {self.settings.options()}".strip() if game.over else None,
        }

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

    def _store(self) -> None:
        slot, save = self._seat.slot, self._seat.save
        self.saved = False
        try:
            write_atomically(slot.path, save.text().encode())
            self.saved = True
            if not save.game.in_hand:
                self._lobby.count(slot, save)
        except OSError as error:  # Play can go on, and the next move tries again.
            self._notify(f"The game could not be saved: {error}")
