"""What a seat can still make of the hand: how many turns are left, and what layoffs would save."""

from gin_app.display.hands import runs_and_sets
from gin_env.core.engine import WALL_SIZE, new_games
from gin_env.core.melds import best_layoffs, deadwood
from gin_env.core.notation import parse_card, parse_cards
from gin_env.core.rules import MAX_TURNS
from gin_env.core.scoring import stakes
from gin_env.view import View


def turns_left(view: View) -> int:
    """The most turns that can follow this one, both seats' together."""
    if view.stock == WALL_SIZE:
        return 0
    return MAX_TURNS - 1 - sum(event.move == "discard" for event in view.events)


def one_draw_left(view: View) -> bool:
    """Whether the next player to draw from the stock has the hand's last turn."""
    return view.stock == WALL_SIZE + 1


def least_after_layoffs(view: View) -> int:
    """The least deadwood that the defender can still reach."""
    hand = parse_cards(view.hand)
    return deadwood(hand & ~best_layoffs(hand, *runs_and_sets(view)))


def layoffs_save(view: View) -> int:
    """The deadwood that this seat can shed by laying off now."""
    defending = view.phase == "layoff" and view.my_move
    return view.deadwood - least_after_layoffs(view) if defending else 0


def stakes_of(view: View) -> int:
    """What this hand's points are multiplied by."""
    rules = new_games(1, view.rules)[0].rules
    return stakes(rules, parse_card(str(view.first_upcard)))
