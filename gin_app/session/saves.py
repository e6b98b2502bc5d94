"""A game at the table, and its save: a record whose notes hold what the rules do not."""

import random
import re
import time
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np

from agents.loading import canonical_name
from gin_app.session.migrations import made_up_moves_of_old_save
from gin_app.session.settings import DISPLAY_SETTINGS, Settings
from gin_app.text.names import BOT, MADE_UP_NOTE, PERSON, YOU, made_up_moves, title_of
from gin_app.text.rulebook import rules_title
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
    made_up: int = 0  # How many moves of its first hand lead to that position.
    name: str = ""  # Of its file, without the suffix.
    played_at: float = 0.0  # The time of its latest move.

    @staticmethod
    def start(settings: Settings, seed: int, *, revealed: bool) -> "Save":
        players = (YOU, settings.opponent)
        record = Record(players=players, rules=settings.rules, single_hand=settings.single_hands)
        save = Save(RecordedGame(record), settings, seed, revealed)
        save.deal()
        return save

    @staticmethod
    def from_position(record: Record, settings: Settings, seed: int, *, revealed: bool) -> "Save":
        """The rules are the record's, and the opponent and the display are from `settings`."""
        game = RecordedGame(replace(record, players=(YOU, settings.opponent)))
        settings = settings.changed({"preset": record.rules, "single_hands": record.single_hand})
        return Save(game, settings, seed, revealed, set_up=True, made_up=len(game.hand.moves))

    @staticmethod
    def load(path: Path) -> "Save":
        game, *others = islice(read_games(path), 2)
        if others:
            raise InputError(f"{path} holds more than one game.")
        return replace(Save.of(game, path), name=path.stem, played_at=path.stat().st_mtime)

    @staticmethod
    def of(game: RecordedGame, path: object) -> "Save":
        """The save that a game's record stands for. An error names it as `path`."""
        record, opponent = game.record, game.record.players[BOT]
        if not game.is_whole:
            raise InputError(f"{path} leaves cards unknown, so it is for gin replay, not for play.")
        notes = {name: text.lower() for name, text in record.notes.items()}
        settings = Settings(
            opponent=canonical_name(opponent),
            preset=str(record.rules),
            target=record.rules.target,
            single_hands=record.single_hand,
            big_gin=record.rules.big_gin,
        ).changed({name: notes[name] for name in DISPLAY_SETTINGS if name in notes})
        if not re.fullmatch(r"[0-9]{1,19}", notes.get("seed", "")):
            raise InputError(f"{path} has no 'note seed' with a whole number.")
        revealed, stand_in, set_up = (
            one_of(f"value of {name}", notes.get(name, "no"), ("yes", "no")) == "yes"
            for name in ("revealed", "stand-in", "set-up")
        )
        save = Save(game, settings, check_seed(int(notes["seed"])), revealed, stand_in, set_up)
        if set_up:
            noted = MADE_UP_NOTE in notes
            save.made_up = made_up_moves(record) if noted else made_up_moves_of_old_save(record)
        return save

    @property
    def counts(self) -> bool:
        """Whether the game goes into the statistics."""
        return not (self.revealed or self.stand_in or self.set_up)

    @property
    def under_way(self) -> bool:
        """Whether the person has begun the game, and not finished it."""
        first, *later = self.game.record.hands
        moves = [*first.moves[self.made_up :], *(move for hand in later for move in hand.moves)]
        return not self.game.over and any(move.seat == PERSON for move in moves)

    @property
    def made_up_in_this_hand(self) -> int:
        return self.made_up if len(self.game.record.hands) == 1 else 0

    @property
    def can_undo(self) -> bool:
        """Only a pickup from the pile or a layoff can be taken back, since it shows no new card."""
        moves = self.game.hand.moves[self.made_up_in_this_hand :]
        return bool(moves) and moves[-1].seat == PERSON and moves[-1].kind in ("take", "layoff")

    @property
    def outcome(self) -> str:
        outcomes = {PERSON: "Won", BOT: "Lost", None: "Drawn"}
        return outcomes[self.game.winner] if self.game.over else "Unfinished"

    @property
    def label(self) -> str:
        """One line for a list of games: the score, the rules and the date."""
        settings, (mine, theirs) = self.settings, self.game.scores
        opponent, rules = title_of(settings.opponent), rules_title(settings.rules)
        score = f"{YOU} {mine}, {opponent} {theirs}, to {settings.target}"
        facts = [
            f"A single hand against {opponent}" if settings.single_hands else score,
            f"{rules}, revealed" if self.revealed else rules,
        ]
        if self.set_up:
            facts.append("from a chosen position")
        return "; ".join([*facts, time.strftime("%d %b %H:%M", time.localtime(self.played_at))])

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
        notes = {"seed": self.seed, **self.settings.display}
        flags = {"revealed": self.revealed, "stand-in": self.stand_in, "set-up": self.set_up}
        notes |= {name: "yes" for name, raised in flags.items() if raised}
        if self.set_up:
            notes[MADE_UP_NOTE] = self.made_up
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
