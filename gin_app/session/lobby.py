"""Which game to sit down to, and against whom."""

import random
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from agents.loading import AgentName, built_in_names, find_player, names_a_class, without_search
from agents.players import Player
from gin_app.session.bot import Bot
from gin_app.session.folder import DataFolder, SaveFile
from gin_app.session.saves import Save, check_seed, seed_dealt_by
from gin_app.session.settings import DISPLAY_SETTINGS, Settings
from gin_app.text.names import BOT, lasting_name, title_of
from gin_app.text.rulebook import idle_notices
from gin_env.common.errors import InputError
from gin_env.records import Record
from gin_env.records.reading import NewerFormatError

STAND_IN = "sharp"  # It plays for an opponent that fails, or whose file has gone.


@dataclass
class OpenGame:
    """A game at this table. Its `notices` are for the person, and are dropped with the game."""

    file: SaveFile
    save: Save
    bot: Bot
    notices: list[str] = field(default_factory=list)


class Lobby:
    def __init__(self, folder: DataFolder, seed: int | None, *, reveal: bool) -> None:
        self._folder, self._reveal = folder, reveal
        self._seed = None if seed is None else check_seed(seed)
        self._generator = random.SystemRandom() if seed is None else random.Random(self._seed)
        self.named: dict[str, AgentName] = {}  # By the caller. Only these may run code.

    # Opponents.

    def introduce(self, agent: AgentName) -> str:
        """Let the caller's `agent` play, and give the name by which settings know it."""
        name = lasting_name(agent)
        self.named.setdefault(name, agent if isinstance(agent, type) else name)
        return name

    def load(self, name: str) -> Player:
        """A name that the caller did not give may come from a file, so it never runs code."""
        if name in self.named:
            return find_player(self.named[name])
        return find_player(
            name if without_search(name) in built_in_names() else Path(name).absolute()
        )

    def seat_stand_in(self, game: OpenGame) -> None:
        game.bot = Bot(self.load(STAND_IN), STAND_IN, game.save)
        game.save.stand_in = True
        game.notices.append(
            f"{game.bot.title} takes its seat. The rest of the game is not counted."
        )

    def _load_or_stand_in(self, name: str, notices: list[str]) -> tuple[str, Player]:
        try:
            return name, self.load(name)
        except (InputError, OSError) as error:
            notices.append(f"{error} {title_of(STAND_IN)} takes its seat.")
            return STAND_IN, self.load(STAND_IN)

    def _may_load(self, name: str) -> bool:
        return name in self.named or not names_a_class(name)

    # The first game.

    def open(self, changes: Mapping[str, Any], *, new: bool) -> OpenGame:
        """The latest unfinished game that agrees with the `changes` of settings, or a new one."""
        Settings().changed(changes)  # A mistake is found before any save is touched.
        chosen = self.load(changes["opponent"]) if "opponent" in changes else None
        latest: Save | None = None
        for file, save in self._free_saves():
            self._folder.count(save)  # In case a table was killed between the save and the count.
            playable = self._may_load(save.settings.opponent)
            if playable and latest is None:
                latest = save
            if save.game.over:
                self._folder.put_away(file, save, unfinished=False)
            elif not (playable and self._agrees(save, changes)):
                file.release()
                self._folder.notify(_waiting(save) if playable else _needs_naming(save))
            elif new:
                self._folder.put_away(file, save, unfinished=save.under_way)
                break
            else:
                return self._resume(file, save, changes, chosen)
        if self._seed is not None:
            return self.start(Settings().changed(changes), self._seed, chosen)
        settings = self.own_settings(latest) if latest else Settings()
        return self.start(settings.changed(changes), self.seed_after(latest), chosen)

    def _free_saves(self) -> Iterator[tuple[SaveFile, Save]]:
        """Each readable save that no other table has open, the latest first, locked."""
        notify = self._folder.notify
        for path in self._folder.saves():
            file = self._folder.claim(path)
            if file is None:
                notify("A saved game is open at another table, and stays there.")
                continue
            try:
                save = Save.load(path)
            except NewerFormatError as error:
                file.release()
                notify(f"{error} It is left as it is.")
            except InputError as error:
                notify(f"A damaged save was set aside as {self._folder.set_aside(file)}. {error}")
            else:
                yield file, save

    def _agrees(self, save: Save, changes: Mapping[str, Any]) -> bool:
        wanted = (save.settings if self._seed is None else Settings()).changed(changes)
        same_deals = self._seed in (None, save.seed)
        return same_deals and save.revealed == self._reveal and wanted.same_game(save.settings)

    # New games.

    def own_settings(self, save: Save) -> Settings:
        """The settings for a game after `save`.

        A game from a chosen position borrows its rules and opponent, so after one they are those of
        the person's latest own game.
        """
        if not save.set_up:
            return save.settings
        for other in self._folder.recently_used():
            if not other.set_up and self._may_load(other.settings.opponent):
                return other.settings.changed(save.settings.display)
        return Settings().changed(save.settings.display)

    def seed_after(self, previous: Save | None) -> int:
        """The bot deals the very first game, and the first deal alternates from then on."""
        dealer = 1 - previous.game.record.hands[0].dealer if previous else BOT
        return seed_dealt_by(dealer, self._generator)

    def start(
        self, settings: Settings, seed: int, chosen: Player | None, at: Record | None = None
    ) -> OpenGame:
        """A game from the deal, or from the position `at` the end of a record.

        The opponent is loaded, unless it is already `chosen`. A checkpoint is read afresh for each
        game, so a run that is still training plays as it is now.
        """
        name, notices = settings.opponent, list[str]()
        if chosen is None:
            name, chosen = self._load_or_stand_in(name, notices)
        settings = replace(settings, opponent=name)
        if at is None:
            save = Save.start(settings, seed, revealed=self._reveal)
        else:
            save = Save.from_position(at, settings, seed, revealed=self._reveal)
        bot, file = Bot(chosen, name, save), self._folder.new_file()
        save.name = file.path.stem
        return OpenGame(file, save, bot, notices + idle_notices(save.settings.rules))

    def start_at(
        self, position: Record, opponent: str | None, settings: Settings, seed: int
    ) -> OpenGame:
        """A game from a position, against its own `opponent` if that is an agent that we can load.

        A record may name a person instead, and then the opponent of `settings` plays.
        """
        if opponent is not None and self._may_load(opponent):
            try:
                name = opponent if opponent in self.named else lasting_name(opponent)
                chosen = self.load(name)
            except (InputError, OSError):
                pass
            else:
                return self.start(replace(settings, opponent=name), seed, chosen, position)
        return self.start(settings, seed, None, position)

    # Unfinished games.

    def pick_up(self, name: str, display: Mapping[str, Any]) -> OpenGame:
        path = self._unfinished(name)
        if not self._may_load((save := Save.load(path)).settings.opponent):
            raise InputError(_needs_naming(save))
        file = self._claim(path)
        return self._resume(file, Save.load(file.path), display, None)  # It may have moved on.

    def remove(self, name: str) -> None:
        file = self._claim(self._unfinished(name))
        self._folder.put_away(file, Save.load(file.path), unfinished=False)

    def _unfinished(self, name: str) -> Path:
        for game in self._folder.unfinished_games():
            if game.name == name:
                return Path(game.path)
        raise InputError("That game is not among the unfinished ones.")

    def _claim(self, path: Path) -> SaveFile:
        if file := self._folder.claim(path):
            return file
        raise InputError("That game is open at a table already.")

    def _resume(
        self, file: SaveFile, save: Save, changes: Mapping[str, Any], chosen: Player | None
    ) -> OpenGame:
        display = {name: value for name, value in changes.items() if name in DISPLAY_SETTINGS}
        save.settings = save.settings.changed(display)
        name, notices = save.settings.opponent, list[str]()
        if chosen is None:
            name, chosen = self._load_or_stand_in(name, notices)
        save.stand_in |= name != save.settings.opponent
        try:
            bot = Bot(chosen, name, save)
        except InputError:
            file.release()
            raise
        self._folder.note_resumed(file)
        notices.append(f"Resumed your game against {title_of(save.settings.opponent)}.")
        return OpenGame(file, save, bot, notices)


def _waiting(save: Save) -> str:
    return (
        f"Your unfinished game against {title_of(save.settings.opponent)} is kept. "
        "To pick it up, open the menu or, in a terminal, type 'games'."
    )


def _needs_naming(save: Save) -> str:
    return f"A game against {save.settings.opponent} is saved. To resume it, name it with --vs."
