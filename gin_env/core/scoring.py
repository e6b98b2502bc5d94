"""What a hand scores, and the final count of a game."""

from gin_env.core.cards import SPADES, Card, holds
from gin_env.core.rules import SHUTOUT_BONUS, SHUTOUT_DOUBLES, PackedRules
from gin_env.jit import Ints, kernel

NOBODY = -1

KNOCKED, UNDERCUT, WENT_GIN, WENT_BIG_GIN, WALL, TURN_CAP = range(6)
OUTCOMES = ("knock", "undercut", "gin", "big_gin", "wall", "turn_cap")


@kernel
def score_knock(rules: PackedRules, cards: int, knocker: int, defender: int) -> tuple[int, int]:
    """The outcome and its points, from how many `cards` were laid down and each side's deadwood."""
    if cards == 11:
        return WENT_BIG_GIN, rules.big_gin_bonus + defender
    if knocker == 0:
        return WENT_GIN, rules.gin_bonus + defender
    if defender <= knocker:
        return UNDERCUT, rules.undercut_bonus + knocker - defender
    return KNOCKED, defender - knocker


@kernel
def stakes(rules: PackedRules, first_upcard: Card) -> int:
    """What the points of `score_knock` are multiplied by in this hand."""
    return 2 if rules.spades_double and holds(SPADES, first_upcard) else 1


@kernel
def final_bonuses(rules: PackedRules, scores: Ints, hands_won: Ints, seat: int) -> tuple[int, ...]:
    """A seat's game bonus, line bonus and doubling, once someone has reached the target."""
    line = rules.line_bonus * hands_won[seat]
    if scores[seat] < rules.target:
        return 0, line, 0
    if scores[1 - seat] == 0 and rules.shutout == SHUTOUT_BONUS:
        return rules.shutout_bonus, line, 0
    if scores[1 - seat] == 0 and rules.shutout == SHUTOUT_DOUBLES:
        return rules.game_bonus, line, scores[seat] + rules.game_bonus + line
    return rules.game_bonus, line, 0


@kernel
def game_winner(rules: PackedRules, scores: Ints, hands_won: Ints) -> int:
    """The seat with the higher final count, which may not be the one that reached the target."""
    lead = 0
    for seat in range(2):
        game, line, doubling = final_bonuses(rules, scores, hands_won, seat)
        lead += (scores[seat] + game + line + doubling) * (1 - 2 * seat)
    return NOBODY if lead == 0 else int(lead < 0)
