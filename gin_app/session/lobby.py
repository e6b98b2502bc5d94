"""Which game to sit down to, and against whom."""

import random
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from agents.loading import AgentName, built_in_names, find_player, names_a_class
from agents.players import Player
from gin_app.display.position import BOT
from gin_app.session.bot import Bot
from gin_app.store.folder import Folder, Slot
from gin_app.store.saves import Save, check_seed, seed_dealt_by
from gin_app.store.settings import COMFORTS, Settings, lasting_name, title_of
from gin_app.store.statistics import Statistics
from gin_env.errors import InputError
from gin_env.records.reading import NewerFormatError

STAND_IN = "sharp"


@dataclass(frozen=True)
class Seat:
    slot: Slot
    save: Save
    bot: Bot


class Lobby:
    def __init__(
        self, home: Path, seed: int | None, notify: Callable[[str], None], *, reveal: bool
    ) -> None:
        self._seed = None if seed is None else check_seed(seed)
        self._luck = random.SystemRandom() if seed is None else random.Random(self._seed)
        self._folder, self._notify, self._reveal = Folder(home), notify, reveal
        self.statistics = Statistics(self._folder.home, notify)
        self.named: dict[str, AgentName] = {}  # By the caller. Only these may be classes.

    def introduce(self, agent: AgentName) -> str:
        """Let the caller's `agent` play, and give the name by which settings know it."""
        name = lasting_name(agent)
        self.named.setdefault(name, agent if isinstance(agent, type) else name)
        return name

    def open(self, changes: Mapping[str, Any], *, new: bool) -> Seat:
        """The latest unfinished game that agrees with `changes`, or else a new one."""
        Settings().changed(changes)  # A mistake is found before any save is touched.
        chosen = self.load(changes["opponent"]) if "opponent" in changes else None
        latest: Save | None = None
        for slot, save in self._free_saves():
            self.count(slot, save)  # In case of a kill between the save and the count.
            playable = self._playable(save, tell=chosen is None)
            latest = latest or (save if playable else None)
            if save.game.over:
                slot.retire("games")
            elif not (playable and self._agrees(save, changes)):
                slot.release()
            elif new:
                slot.retire("games")
                break
            else:
                return self._resume(slot, save, changes, chosen)
        settings = latest.settings if latest and self._seed is None else Settings()
        seed = self.seed_after(latest) if self._seed is None else self._seed
        return self.start(settings.changed(changes), seed, chosen)

    def start(self, settings: Settings, seed: int, chosen: Player | None) -> Seat:
        """A checkpoint is read afresh for each game, so a run in training plays as it is now."""
        name, player = self._find(settings.opponent, chosen)
        save = Save.start(replace(settings, opponent=name), seed, revealed=self._reveal)
        bot = Bot(player, name, save)
        return Seat(self._folder.new_slot(), save, bot)

    def seed_after(self, previous: Save | None) -> int:
        """The bot deals the very first game, and the first deal alternates from then on."""
        dealer = 1 - previous.game.record.hands[0].dealer if previous else BOT
        return seed_dealt_by(dealer, self._luck)

    def load(self, name: str) -> Player:
        """A name that the caller did not give may be from a file, and so never imports code."""
        if name in self.named:
            return find_player(self.named[name])
        return find_player(name if name in built_in_names() else Path(name).absolute())

    def count(self, slot: Slot, save: Save) -> None:
        if save.counts and save.game.results:
            self.statistics.count(slot.path.stem, save.settings.opponent, save.game)

    def _free_saves(self) -> Iterator[tuple[Slot, Save]]:
        """Each sound save that no other table has open, latest first, with its slot locked."""
        for path in self._folder.saves():
            slot = self._folder.claim(path)
            if slot is None:
                self._notify("A saved game is open at another table, and stays there.")
                continue
            try:
                save = Save.load(path)
            except NewerFormatError as error:
                slot.release()
                self._notify(f"{error} It is left as it is.")
            except InputError as error:
                self._notify(f"A damaged save was set aside as {slot.retire('damaged')}. {error}")
            else:
                yield slot, save

    def _playable(self, save: Save, *, tell: bool) -> bool:
        name = save.settings.opponent
        if name in self.named or not names_a_class(name):
            return True
        if tell and not save.game.over:
            self._notify(f"A game against {name} is saved. To resume it, name it with --vs.")
        return False

    def _agrees(self, save: Save, changes: Mapping[str, Any]) -> bool:
        wanted = (save.settings if self._seed is None else Settings()).changed(changes)
        same_deals = self._seed in (None, save.seed)
        return same_deals and save.revealed == self._reveal and wanted.same_game(save.settings)

    def _resume(
        self, slot: Slot, save: Save, changes: Mapping[str, Any], chosen: Player | None
    ) -> Seat:
        save.settings = save.settings.changed({k: v for k, v in changes.items() if k in COMFORTS})
        name, player = self._find(save.settings.opponent, chosen)
        save.stand_in |= name != save.settings.opponent
        self._notify(f"Resumed your game against {title_of(save.settings.opponent)}.")
        return Seat(slot, save, Bot(player, name, save))

    def _find(self, name: str, chosen: Player | None) -> tuple[str, Player]:
        """The opponent, or a stand-in for one that has gone since it was chosen."""
        try:
            return name, chosen or self.load(name)
        except (InputError, OSError) as error:
            self._notify(f"{error} {title_of(STAND_IN)} takes its seat.")
            return STAND_IN, self.load(STAND_IN)
