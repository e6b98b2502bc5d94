"""The critic of a hand's reward. It sees both hands and the stock, which the policy never does.

Two things are drawn from the whole state:

- its privileged features;
- the luck of the next draw from the stock. Its mean is exactly zero whatever the players do, so
  the critic may take any multiple of it out of the advantages without biasing them.
"""

from torch import Tensor, nn

from agents.networks.engineered.options.features import write
from agents.networks.engineered.options.outlook import Outlook, holding, outlook, total_by_rank
from agents.networks.model import mlp
from gin_env.core.cards import DECK, Cards, count, first, holds
from gin_env.core.engine import DISCARDING, DRAWING, OFFERING, Game
from gin_env.core.melds import (
    best_layoffs,
    completing,
    deadwood,
    deadwood_after_throw,
    loose_cards,
)
from gin_env.core.scoring import UNDERCUT, score_knock, stakes
from gin_env.jit import Floats, Ints, kernel

PRIVILEGED_FEATURES = 30
LUCKS = 4
_SIDE = 12  # Of the features, those about one hand.


class Critic(nn.Module):
    """Predicts the hand's reward, and what each kind of luck would add to it."""

    def __init__(self, other_features: int, widths: list[int]) -> None:
        super().__init__()
        self.size = other_features + PRIVILEGED_FEATURES
        self.body = mlp(self.size, *widths)
        self.head = nn.Linear(widths[-1], 1 + LUCKS)

    def forward(self, features: Tensor, luck: Tensor) -> tuple[Tensor, Tensor]:
        out = self.head(self.body(features))
        return out[:, 0], (out[:, 1:] * luck).sum(1)


@kernel
def estimate_advantages(
    rewards: Floats, values: Floats, lucks: Floats, following: Ints, lam: float, out: Floats
) -> None:
    """GAE (eqs. 11 and 12 of the PPO paper), with no discount and each draw's luck taken out.

    `following` is the row of the same seat's next decision. Where it is -1, `rewards` is paid.
    """
    for row in range(len(values) - 1, -1, -1):
        after = following[row]
        ahead = rewards[row] if after < 0 else values[after] + lam * out[after]
        out[row] = ahead - values[row] - lucks[row]


@kernel
def describe_privileged(game: Game, chances: Floats, features: Floats, luck: Floats) -> None:
    held, theirs = game.hands[game.mover], game.hands[1 - game.mover]
    stock = _weigh_stock(game, chances)
    eleven = held if game.phase == DISCARDING else held | 1 << game.upcard
    mine = _best_ten(held) if game.phase == DISCARDING else held
    my_outlook = _describe_side(game, mine, theirs, stock, chances, features)
    their_outlook = _describe_side(game, theirs, held, stock, chances, features[_SIDE:])
    best, on_offer = deadwood_after_throw(eleven), eleven & ~mine
    # fmt: off
    write(features, 2 * _SIDE, (
        best / 20 - 1, (deadwood(mine) - best) / 10, 1.0 * (best == 0),
        1.0 * (best <= game.knock_limit), count(loose_cards(eleven)) / 3 - 1,
        1.0 * (on_offer & completing(theirs) != 0),
    ))
    # fmt: on
    if game.phase == DISCARDING:
        _measure_luck(game, theirs, their_outlook, luck)
    elif game.phase == DRAWING:
        _measure_luck(game, mine, my_outlook, luck)
    else:  # During the first offer, either seat may be the next to draw.
        write(luck, 0, (0.0, 0.0, 0.0, 0.0))


@kernel
def describe_luck(game: Game, chances: Floats, luck: Floats) -> None:
    """The luck that `describe_privileged` gives, for less work."""
    if game.phase == OFFERING:
        write(luck, 0, (0.0, 0.0, 0.0, 0.0))
        return
    hand = game.hands[game.mover if game.phase == DRAWING else 1 - game.mover]
    ahead = outlook(holding(hand), _weigh_stock(game, chances), chances, game.knock_limit)
    _measure_luck(game, hand, ahead, luck)


@kernel
def _weigh_stock(game: Game, chances: Floats) -> Cards:
    stock: Cards = DECK & ~(game.hands[0] | game.hands[1] | game.pile)
    for card in range(52):
        chances[card] = (stock >> card & 1) / game.stock
    total_by_rank(chances)
    return stock


@kernel
def _best_ten(eleven: Cards) -> Cards:
    least, cards = deadwood_after_throw(eleven), eleven
    while deadwood(eleven ^ cards & -cards) != least:
        cards &= cards - 1
    return eleven ^ cards & -cards


@kernel
def _describe_side(
    game: Game, hand: Cards, other: Cards, stock: Cards, chances: Floats, row: Floats
) -> Outlook:
    ten = holding(hand)
    ahead, points = outlook(ten, stock, chances, game.knock_limit), ten.deadwood
    may_be_thrown = loose_cards(other) & completing(hand)
    gifts, gin_gifts = count(may_be_thrown), 0
    while may_be_thrown:
        gin_gifts += deadwood_after_throw(hand | 1 << first(may_be_thrown)) == 0
        may_be_thrown &= may_be_thrown - 1
    knock_gains = 0
    if 0 < points <= game.knock_limit:
        left = deadwood(other & ~best_layoffs(other, ten.runs, ten.sets))
        outcome, knock_gains = score_knock(game.rules, 10, points, left)
        knock_gains *= stakes(game.rules, game.deck[20]) * (-1 if outcome == UNDERCUT else 1)
    # fmt: off
    write(row, 0, (
        points / 20 - 1, min(points, 12) / 4 - 2, count(ten.loose) / 3 - 1,
        ahead.deadwood / 20 - 1, ahead.loose / 3 - 1, 2 * ahead.knock, 8 * ahead.gin,
        4 * ahead.meld, 20 * ahead.gin_later, gifts / 1, gin_gifts / 1, knock_gains / 20,
    ))
    # fmt: on
    return ahead


@kernel
def _measure_luck(game: Game, hand: Cards, ahead: Outlook, luck: Floats) -> None:
    """What the top of the stock would do for `hand`, less what was to be expected."""
    card = game.deck[52 - game.stock]
    after = deadwood_after_throw(hand | 1 << card)
    luck[0] = (ahead.deadwood - after) / 10
    luck[1] = (after <= game.knock_limit) - ahead.knock
    luck[2] = holds(ahead.gin_outs, card) - ahead.gin
    luck[3] = holds(ahead.outs, card) - ahead.meld
