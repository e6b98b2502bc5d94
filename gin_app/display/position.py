"""What a front end may show. Nothing in a `Position` is hidden from the person."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

from gin_app.display.scorecards import GameCard, ScoreCard
from gin_app.display.words import YOU, deeds, order, pretty
from gin_app.store.settings import Settings
from gin_env.core.melds import arrange, deadwood
from gin_env.core.notation import meld_names, names, parse_card, parse_cards
from gin_env.records import Move
from gin_env.view import View

PERSON, BOT = 0, 1


@dataclass(frozen=True)
class Hand:
    """Cards arranged for the least deadwood."""

    melds: tuple[tuple[str, ...], ...]
    loose: tuple[str, ...]
    deadwood: int


@dataclass(frozen=True)
class Choice:
    """A legal move."""

    action: int
    kind: str  # As in `gin_env.records.Move`.
    card: str | None
    label: str
    leaves: int | None  # The deadwood after a throw.


@dataclass(frozen=True)
class Odds:
    label: str
    probability: float


@dataclass(frozen=True)
class Knock:
    """The knocker's cards, face up while the other seat lays off."""

    mine: bool
    hand: Hand
    laid_off: tuple[str, ...]


@dataclass(frozen=True)
class Revealed:
    """For testing a bot: its hand, and its odds at each decision of its latest turn."""

    hand: Hand
    decisions: tuple[tuple[Odds, ...], ...]


@dataclass(frozen=True, kw_only=True)
class Position:
    """Pairs are (the person's, the bot's). docs/play.md describes each field."""

    settings: Settings
    opponent: str
    phase: str  # "offer", "draw", "discard", "layoff", "hand_over" or "game_over".
    hand_number: int
    hands_finished: int
    scores: tuple[int, ...]
    i_dealt: bool
    hand: Hand
    news: str
    prompt: str
    counts: bool
    # During a hand.
    bot_to_move: bool = False
    choices: tuple[Choice, ...] = ()
    can_undo: bool = False
    drawn: str | None = None
    pile: tuple[str, ...] = ()
    stock: int = 0
    knock_limit: int = 0
    opponent_cards: int = 0
    knock: Knock | None = None
    revealed: Revealed | None = None
    # After it.
    score_card: ScoreCard | None = None
    game_card: GameCard | None = None
    repeat: str | None = None  # The command that deals this game again. It holds the seed.


def arranged(cards: Iterable[str], sort: str = "runs") -> Hand:
    """With runs first and the loose cards by suit, or sets first and the loose cards by rank."""
    hand = parse_cards(cards)
    runs, sets = arrange(hand)
    melds, loose = meld_names(runs, sets), names(hand & ~(runs | sets))
    if sort == "sets":
        melds = meld_names(0, sets) + meld_names(runs, 0)
        loose = tuple(sorted(loose, key=lambda card: parse_card(card) % 13))
    return Hand(melds, loose, deadwood(hand))


def choice(view: View, action: int) -> Choice:
    move = Move.of(PERSON, action, laying_off=view.phase == "layoff")
    if move.kind == "take":
        move = move._replace(card=view.upcard)
    leaves = view.deadwood_if_thrown(str(move.card)) if move.kind in ("discard", "knock") else None
    return Choice(action, move.kind, move.card, order(move, gin=leaves == 0), leaves)


def choices(view: View) -> tuple[Choice, ...]:
    """The legal moves. The knocks come last, the one that leaves least first."""
    found = [choice(view, action) for action in view.legal_actions]
    return tuple(sorted(found, key=lambda c: (c.leaves or 0) if c.kind == "knock" else -1))


def knock_of(view: View) -> Knock | None:
    if view.phase != "layoff":
        return None
    laid_off = tuple(str(event.card) for event in view.events if event.move == "layoff")
    shown = Hand(view.knock_melds, view.knock_loose, deadwood(parse_cards(view.knock_loose)))
    return Knock(not view.my_move, shown, laid_off)


def news_of(view: View, opponent: str) -> str:
    """What the opponent last did, as the person saw it."""
    turns = [list(turn) for mine, turn in groupby(view.events, lambda e: e.mine) if not mine]
    if view.phase == "layoff" and view.events[-1][:2] == (True, "knock"):
        return f"{YOU} knocked with {view.deadwood}."
    if not turns:
        return f"{YOU if view.i_dealt else opponent} dealt."
    return deeds(opponent, [Move(BOT, event.move, event.card) for event in turns[-1]])


def prompt_of(view: View, opponent: str) -> str:
    """What is awaited."""
    if not view.my_move:
        return f"{opponent} is {'laying off' if view.phase == 'layoff' else 'thinking'}."
    kinds = {each.kind for each in choices(view)}
    if view.phase == "offer":
        return pretty(f"Take the {view.upcard}, or pass.")
    if view.phase == "draw" and "take" in kinds:
        return pretty(f"Draw from the stock, or take the {view.upcard}.")
    if view.phase == "draw":
        return "You both passed, so draw from the stock."
    if view.phase == "layoff":
        return "You may lay off the marked cards." if "layoff" in kinds else "You have no layoffs."
    came = f"You {'took' if view.events[-1].move == 'take' else 'drew'} the {view.drawn}."
    return pretty(f"{came} Throw a card{', or knock' * ('knock' in kinds)}.")
