"""A game at the table, and its save: a record whose notes hold what the rules do not."""

import random
import re
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np

from agents.loading import built_in_names
from gin_app.store.settings import Settings
from gin_app.text.names import BOT, PERSON, YOU
from gin_env.common.errors import InputError, one_of, whole_number
from gin_env.core.chance import Purpose, derive, shuffle, stream
from gin_env.core.engine import new_games, start_game
from gin_env.core.notation import NAMES
from gin_env.core.rules import Rules
from gin_env.records import Record, to_text
from gin_env.records.game import RecordedGame
from gin_env.records.reading import read_games

MAX_SEED = 2**63 - 1


@dataclass
class Save:
    game: RecordedGame
    settings: Settings
    seed: int
    revealed: bool = False
    stand_in: bool = False  # Whether another bot has ever played in the opponent's place.
    set_up: bool = False  # Whether it began at a position that the person chose.
    name: str = ""  # Of its file.
    played_at: float = 0.0

    @staticmethod
    def start(settings: Settings, seed: int, *, revealed: bool) -> "Save":
        players = (YOU, settings.opponent)
        record = Record(players=players, rules=settings.rules, single_hand=settings.single_hands)
        save = Save(RecordedGame(record), settings, seed, revealed)
        save.deal()
        return save

    @staticmethod
    def from_position(record: Record, settings: Settings, seed: int, *, revealed: bool) -> "Save":
        """The rules are the record's, and the opponent and the comforts are from `settings`."""
        game = RecordedGame(replace(record, players=(YOU, settings.opponent)))
        settings = settings.changed({"preset": record.rules, "single_hands": record.single_hand})
        return Save(game, settings, seed, revealed, set_up=True)

    @staticmethod
    def load(path: Path) -> "Save":
        game, *others = islice(read_games(path), 2)
        if others:
            raise InputError(f"{path} holds more than one game.")
        return replace(Save.of(game, path), name=path.stem, played_at=path.stat().st_mtime)

    @staticmethod
    def of(game: RecordedGame, path: object) -> "Save":
        record, opponent = game.record, game.record.players[BOT]
        if not game.is_whole:
            raise InputError(f"{path} leaves cards unknown, so it is for gin replay, not for play.")
        notes = {name: text.lower() for name, text in record.notes.items()}
        settings = Settings(
            opponent=opponent.lower() if opponent.lower() in built_in_names() else opponent,
            preset=str(record.rules),
            target=record.rules.target,
            single_hands=record.single_hand,
            big_gin=record.rules.big_gin,
        ).changed({name: notes[name] for name in ("pace", "sort") if name in notes})
        if not re.fullmatch(r"[0-9]{1,19}", notes.get("seed", "")):
            raise InputError(f"{path} has no 'note seed' with a whole number.")
        revealed, stand_in, set_up = (
            one_of(f"value of {name}", notes.get(name, "no"), ("yes", "no")) == "yes"
            for name in ("revealed", "stand-in", "set-up")
        )
        return Save(game, settings, check_seed(int(notes["seed"])), revealed, stand_in, set_up)

    @property
    def counts(self) -> bool:
        """Whether the game goes into the statistics."""
        return not (self.revealed or self.stand_in or self.set_up)

    @property
    def under_way(self) -> bool:
        """Whether the person has begun the game, and not finished it."""
        moves = (move for hand in self.game.record.hands for move in hand.moves)
        return not self.game.over and any(move.seat == PERSON for move in moves)

    @property
    def bot_seed(self) -> int:
        """Drawn from the seed in a way that does not give the deals away."""
        return stream(Purpose.AGENT, self.seed) % 2**32

    def deal(self) -> None:
        """Deal the next hand as the env would after `reset(seed=self.seed)`."""
        deck, hands = np.zeros(52, np.int64), len(self.game.results)
        shuffle(deck, derive(derive(stream(Purpose.PLAY, self.seed), 0), hands))
        dealer = first_dealer(self.seed) if self.game.next_dealer is None else self.game.next_dealer
        self.game.deal([NAMES[card] for card in deck], dealer)

    def text(self) -> str:
        return to_text(self.record)

    @property
    def record(self) -> Record:
        notes = {"seed": self.seed, "pace": self.settings.pace, "sort": self.settings.sort}
        flags = {"revealed": self.revealed, "stand-in": self.stand_in, "set-up": self.set_up}
        notes |= {name: "yes" for name, raised in flags.items() if raised}
        return replace(self.game.record, notes={k: str(v) for k, v in notes.items()})


def check_seed(seed: object) -> int:
    return whole_number("seed", seed, 0, MAX_SEED)


def first_dealer(seed: int) -> int:
    games = new_games(1, Rules())
    games["stream"] = stream(Purpose.PLAY, seed)
    start_game(games[0], 0)
    return int(games["dealer"][0])


def seed_dealt_by(dealer: int, generator: random.Random) -> int:
    """A new seed under which `dealer` deals first: the deal alternates, yet a seed is a game."""
    while first_dealer(seed := generator.randint(0, MAX_SEED)) != dealer:
        pass
    return seed
