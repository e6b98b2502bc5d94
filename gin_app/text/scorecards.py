"""A hand's sum line by line, and a game's final count."""

from collections.abc import Sequence
from dataclasses import dataclass

from gin_app.text.names import whose
from gin_app.text.words import called, counted, pretty
from gin_env.core.results import HandResult, ShownHand, deadwood
from gin_env.core.rules import MAX_HANDS, MAX_TURNS, Rules
from gin_env.records.game import RecordedGame
from gin_env.records.model import UNCOUNTED, UNKNOWN

_DRAWS = {
    "wall": "A draw: only two cards are left in the stock",
    "turn_cap": f"A draw: the hand ran to {MAX_TURNS} turns",
}
_FEATS = {"knock": "knocked", "gin": "went gin", "big_gin": "went big gin"}


@dataclass(frozen=True)
class ScoreCard:
    title: str
    winner: int | None
    names: tuple[str, ...]
    hands: tuple[ShownHand, ShownHand]
    lines: tuple[tuple[str, int], ...]  # They add up to `total`.
    total: tuple[str, int]


@dataclass(frozen=True)
class GameCard:
    title: str
    winner: int | None
    names: tuple[str, ...]
    lines: tuple[tuple[str, tuple[int, ...]], ...]  # By seat. They add up to `totals`.
    totals: tuple[int, ...]


def score_card(result: HandResult, rules: Rules, names: Sequence[str]) -> ScoreCard:
    winner, knocker = result.winner, result.knocker
    if winner is None or knocker is None:
        title, lines, total = _DRAWS[result.outcome], [], "Nobody scores"
    else:
        feat = _FEATS.get(result.outcome, "undercut the knock")
        title, total = f"{called(names[winner])} {feat}", f"{whose(names[winner])} points"
        lines = _deadwood_lines(names[1 - winner], result.hands[1 - winner], sign=1)
        if result.outcome in ("knock", "undercut"):
            lines += _deadwood_lines(names[winner], result.hands[winner], sign=-1)
        if result.outcome != "knock":
            bonus = f"{result.outcome}_bonus"
            lines.append((bonus.replace("_", " ").capitalize(), getattr(rules, bonus)))
        if doubled := result.points - sum(amount for _, amount in lines):
            lines.append(("Doubled: the first upcard was a spade", doubled))
        if any(hand.deadwood == UNCOUNTED for hand in result.hands):
            lines = [("As recorded", result.points)]
    return ScoreCard(
        title, winner, tuple(names), result.hands, tuple(lines), (total, result.points)
    )


def _deadwood_lines(name: str, hand: ShownHand, sign: int) -> list[tuple[str, int]]:
    if not hand.layoffs or UNKNOWN in hand.cards:
        after = pretty(f" after laying off {' '.join(hand.layoffs)}") if hand.layoffs else ""
        return [(f"{whose(name)} deadwood{after}", sign * hand.deadwood)]
    before = deadwood(hand.cards)
    return [
        (f"{whose(name)} deadwood before layoffs", sign * before),
        (pretty(f"Laid off {' '.join(hand.layoffs)}"), sign * (hand.deadwood - before)),
    ]


def game_card(game: RecordedGame, names: Sequence[str]) -> GameCard | None:
    """The final count, once a game of several hands is over."""
    if not game.over or game.record.single_hand:
        return None
    scores, count, rules = tuple(game.scores), game.final_count, game.record.rules
    lines = [("Points from hands", scores)]
    if count is None:
        title = f"No winner: the game ran to {counted(MAX_HANDS, 'hand')}"
        return GameCard(title, None, tuple(names), tuple(lines), scores)
    shutout = rules.shutout == "bonus" and 0 in scores
    bonuses = [
        ("Shutout bonus" if shutout else "Game bonus", count.game_bonuses),
        (f"Line bonus, {rules.line_bonus} a hand won", count.line_bonuses),
        ("Doubled for a shutout", count.doublings),
    ]
    lines += [(label, amounts) for label, amounts in bonuses if any(amounts)]
    winner = count.winner
    title = "The game is tied" if winner is None else f"{called(names[winner])} won the game"
    return GameCard(title, winner, tuple(names), tuple(lines), count.totals)
