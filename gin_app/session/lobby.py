"""Which game to sit down to, and against whom."""

import functools
import os
import random
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from agents.loading import AgentName, built_in_names, find_player, names_a_class
from agents.players import Player
from gin_app.session.bot import Bot
from gin_app.store.folder import Folder, Slot
from gin_app.store.saves import Save, check_seed, seed_dealt_by
from gin_app.store.settings import COMFORTS, Settings
from gin_app.store.shelf import last_finished
from gin_app.store.statistics import Statistics
from gin_app.text.names import BOT, lasting_name, part_from_search, title_of
from gin_app.text.rulebook import idle_notices
from gin_env.common.errors import InputError
from gin_env.common.files import write_atomically
from gin_env.records import Record
from gin_env.records.reading import NewerFormatError

STAND_IN = "sharp"


@dataclass(frozen=True)
class Sitting:
    slot: Slot
    save: Save
    bot: Bot


class Lobby:
    def __init__(
        self, home: Path, seed: int | None, notify: Callable[[str], None], *, reveal: bool
    ) -> None:
        self._seed = None if seed is None else check_seed(seed)
        self._generator = random.SystemRandom() if seed is None else random.Random(self._seed)
        self.folder, self._notify, self._reveal = Folder(home), notify, reveal
        self.statistics = Statistics(self.folder.home, notify)
        self.named: dict[str, AgentName] = {}  # By the caller. Only these may be classes.

    def introduce(self, agent: AgentName) -> str:
        """Let the caller's `agent` play, and give the name by which settings know it."""
        name = lasting_name(agent)
        self.named.setdefault(name, agent if isinstance(agent, type) else name)
        return name

    def open(self, changes: Mapping[str, Any], *, new: bool) -> Sitting:
        """The latest unfinished game that agrees with `changes`, or else a new one."""
        Settings().changed(changes)  # A mistake is found before any save is touched.
        chosen = self.load(changes["opponent"]) if "opponent" in changes else None
        latest: Save | None = None
        for slot, save in self._free_saves():
            self._count(slot, save)  # In case of a kill between the save and the count.
            playable = self._playable(save)
            latest = latest or (save if playable else None)
            if save.game.over:
                slot.put_away(unfinished=False)
            elif not (playable and self._agrees(save, changes)):
                slot.release()
                self._notify(_waiting(save) if playable else _unnamed(save))
            elif new:
                slot.put_away(unfinished=save.under_way)
                break
            else:
                return self._resume(slot, save, changes, chosen)
        settings = latest.settings if latest and self._seed is None else Settings()
        seed = self.seed_after(latest) if self._seed is None else self._seed
        return self.start(settings.changed(changes), seed, chosen)

    def start(
        self, settings: Settings, seed: int, chosen: Player | None, at: Record | None = None
    ) -> Sitting:
        """From the deal, or `at` the end of a record.

        A checkpoint is read afresh for each game, so a run in training plays as it is now.
        """
        name, player = self._find(settings.opponent, chosen)
        begin = Save.start if at is None else functools.partial(Save.from_position, at)
        save = begin(replace(settings, opponent=name), seed, revealed=self._reveal)
        bot = Bot(player, name, save)
        for notice in idle_notices(save.settings.rules):
            self._notify(notice)
        return Sitting(self.folder.new_slot(), save, bot)

    def pick_up(self, name: str, comforts: Mapping[str, Any]) -> Sitting:
        """The unfinished game whose file is called `name`."""
        path = next((path for path in self.folder.unfinished() if path.stem == name), None)
        if path is None or (save := Save.load(path)).game.over:
            raise InputError("That game is not among the unfinished ones.")
        if not self._playable(save):
            raise InputError(_unnamed(save))
        if not (slot := self.folder.claim(self.folder.bring_back(path))):
            raise InputError("That game is open at a table already.")
        return self._resume(slot, Save.load(slot.path), comforts, None)  # It may have moved on.

    def with_stand_in(self, seat: Sitting) -> Sitting:
        seat.save.stand_in = True
        self._notify(f"{title_of(STAND_IN)} takes its seat. The rest of the game is not counted.")
        return replace(seat, bot=Bot(self.load(STAND_IN), STAND_IN, seat.save))

    def store(self, seat: Sitting, *, moved: bool) -> bool:
        """Save the game and count its finished hands. False if the disk refuses the save.

        The file's date is the game's, so only a move changes it.
        """
        saved, save = False, seat.save
        save.name = seat.slot.path.stem
        save.played_at = save.played_at if save.played_at and not moved else time.time()
        try:
            write_atomically(seat.slot.path, save.text().encode())
            os.utime(seat.slot.path, (save.played_at, save.played_at))
            saved = True
            if not seat.save.game.in_hand:
                self._count(seat.slot, seat.save)
        except OSError as error:  # Play can go on, and the next move tries again.
            self._notify(f"The game could not be saved: {error}")
        return saved

    def put_away(self, slot: Slot, save: Save) -> None:
        if save.game.over:
            self.last_game = save
        slot.put_away(unfinished=save.under_way)

    @functools.cached_property
    def last_game(self) -> Save | None:
        """The latest that was finished and put away."""
        return last_finished(self.folder)

    def seed_after(self, previous: Save | None) -> int:
        """The bot deals the very first game, and the first deal alternates from then on."""
        dealer = 1 - previous.game.record.hands[0].dealer if previous else BOT
        return seed_dealt_by(dealer, self._generator)

    def load(self, name: str) -> Player:
        """A name that the caller did not give may be from a file, and so never imports code."""
        if name in self.named:
            return find_player(self.named[name])
        built_in = part_from_search(name)[0] in built_in_names()
        return find_player(name if built_in else Path(name).absolute())

    def _count(self, slot: Slot, save: Save) -> None:
        if save.counts and save.game.results:
            self.statistics.count(slot.path.stem, save.settings.opponent, save.game)

    def _free_saves(self) -> Iterator[tuple[Slot, Save]]:
        """Each sound save that no other table has open, latest first, with its slot locked."""
        for path in self.folder.saves():
            slot = self.folder.claim(path)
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

    def _playable(self, save: Save) -> bool:
        name = save.settings.opponent
        return name in self.named or not names_a_class(name)

    def _agrees(self, save: Save, changes: Mapping[str, Any]) -> bool:
        wanted = (save.settings if self._seed is None else Settings()).changed(changes)
        same_deals = self._seed in (None, save.seed)
        return same_deals and save.revealed == self._reveal and wanted.same_game(save.settings)

    def _resume(
        self, slot: Slot, save: Save, changes: Mapping[str, Any], chosen: Player | None
    ) -> Sitting:
        save.settings = save.settings.changed({k: v for k, v in changes.items() if k in COMFORTS})
        name, player = self._find(save.settings.opponent, chosen)
        save.stand_in |= name != save.settings.opponent
        try:
            bot = Bot(player, name, save)
        except InputError:
            slot.release()
            raise
        self.folder.put_first(slot)
        self._notify(f"Resumed your game against {title_of(save.settings.opponent)}.")
        return Sitting(slot, save, bot)

    def _find(self, name: str, chosen: Player | None) -> tuple[str, Player]:
        """The opponent, or a stand-in for one that has gone since it was chosen."""
        try:
            return name, chosen or self.load(name)
        except (InputError, OSError) as error:
            self._notify(f"{error} {title_of(STAND_IN)} takes its seat.")
            return STAND_IN, self.load(STAND_IN)


def _waiting(save: Save) -> str:
    return (
        f"Your unfinished game against {title_of(save.settings.opponent)} is kept. "
        "To pick it up, open the menu or, in a terminal, type 'games'."
    )


def _unnamed(save: Save) -> str:
    return f"A game against {save.settings.opponent} is saved. To resume it, name it with --vs."
