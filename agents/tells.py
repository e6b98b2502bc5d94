"""Reading the other hand from its tells.

Each card has a mark: unseen, mine, known to be theirs, thrown by them, and so on. The patterns of
marks around a card are rows of a learned table; their sum, through one ReLU, gives two guesses:

- for an unseen card: do they hold it, and do they hold it loose?
- for a card that I could throw: would they meld it, and how much deadwood would it save them?

The table is trained in torch (`network.Reader`) and read here, where it costs far less.
"""

import numpy as np

from gin_env.cards import Card, Cards, count, first
from gin_env.engine import STOCK_SIZE
from gin_env.jit import Floats, Ints, inlined, kernel
from gin_env.sight import Sight, is_my_turn, unseen

GONE, UNSEEN, MINE, THEIRS, THROWN_EARLY, THROWN_LATELY = range(6)  # Passed, or off the edge: GONE.
MARKS = 6
LATELY = 3  # Their throws.

# The marks lie on a grid with a row for each suit, and a margin beyond the ace and the king.
MARGIN = 3
GRID_ROW = 13 + 2 * MARGIN
GRID = 4 * GRID_ROW

_SIZES = [MARKS**4, MARKS**3, MARKS**3, MARKS**3, MARKS * 13, 32 * 8, 13 * 8, 13 * 14, 13 * 14]
_IN_SUIT, _TO_ONE_SIDE, _IN_RANK, _BESIDE, _ITSELF, _COUNTS, _STAGE, _LAST, _BEFORE_LAST, ROWS = (
    int(start) for start in np.cumsum([0, *_SIZES])
)
PATTERNS = 12  # Rows summed for each card.
GUESSES = 4  # Two for unseen cards, then two for mine.


@kernel
def their_throw(sight: Sight, ago: int) -> int:
    """Their latest throw (`ago` = 0) or an earlier one, as its rank plus one; 0 if none."""
    turn = sight.turns - 1 - is_my_turn(sight, sight.turns - 1) - 2 * ago
    return 0 if turn < 0 else sight.throws[turn] % 13 + 1


@kernel
def mark_cards(sight: Sight, grid: Ints) -> None:
    for place in range(GRID):
        grid[place] = GONE
    lately = 0
    for turn in range(max(0, sight.turns - 2 * LATELY), sight.turns):
        lately |= 1 << sight.throws[turn]
    _mark(grid, unseen(sight), UNSEEN)
    _mark(grid, sight.hand & ~sight.they_passed, MINE)
    _mark(grid, sight.they_threw & ~lately, THROWN_EARLY)
    _mark(grid, sight.they_threw & lately, THROWN_LATELY)
    _mark(grid, sight.they_hold, THEIRS)


@kernel
def _mark(grid: Ints, cards: Cards, mark: int) -> None:
    while cards:
        card = first(cards)
        cards &= cards - 1
        grid[card + MARGIN + 2 * MARGIN * (card // 13)] = mark


@kernel
def _three(grid: Ints, a: int, b: int, c: int) -> int:
    # Unsigned, so that Numba does not test each index for wrapping round.
    return int((grid[np.uint64(a)] * MARKS + grid[np.uint64(b)]) * MARKS + grid[np.uint64(c)])


@inlined
def patterns(sight: Sight, grid: Ints, card: Card, last: int, before_last: int) -> tuple[int, ...]:
    """The table's rows for one card. `last` and `before_last` come from `their_throw`."""
    suit, rank = card // 13, card % 13
    at = suit * GRID_ROW + MARGIN + rank
    a = (suit ^ 1) * GRID_ROW + MARGIN + rank  # The same rank in the other three suits.
    b = (suit ^ 2) * GRID_ROW + MARGIN + rank
    c = (suit ^ 3) * GRID_ROW + MARGIN + rank
    return (
        _IN_SUIT + _three(grid, at - 2, at - 1, at + 1) * MARKS + grid[at + 2],
        _TO_ONE_SIDE + _three(grid, at - 1, at - 2, at - 3),
        _TO_ONE_SIDE + _three(grid, at + 1, at + 2, at + 3),
        _IN_RANK + _three(grid, a, b, c),
        _BESIDE + _three(grid, a - 1, a, a + 1),
        _BESIDE + _three(grid, b - 1, b, b + 1),
        _BESIDE + _three(grid, c - 1, c, c + 1),
        _ITSELF + grid[at] * 13 + rank,
        _COUNTS + sight.stock * 8 + min(count(sight.they_hold), 7),
        _STAGE + (STOCK_SIZE - sight.stock) // 4 * 13 + rank,
        _LAST + last * 13 + rank,
        _BEFORE_LAST + before_last * 13 + rank,
    )


@kernel
def guess(
    sight: Sight, mine: Cards, table: Floats, head: Floats, grid: Ints, guesses: Floats
) -> None:
    """Fill `guesses[0 or 1, card]` for the unseen cards and for `mine`. The rest get 0."""
    mark_cards(sight, grid)
    last, before_last = their_throw(sight, 0), their_throw(sight, 1)
    cards = asked = unseen(sight) | mine
    width = table.shape[1]
    while cards:
        card = first(cards)
        cards &= cards - 1
        r = patterns(sight, grid, card, last, before_last)
        k = 2 * (mine >> card & 1)
        one, two = head[k, width], head[k + 1, width]  # The last column is the bias.
        for j in range(width):
            unit = table[r[0], j] + table[r[1], j] + table[r[2], j] + table[r[3], j]
            unit += table[r[4], j] + table[r[5], j] + table[r[6], j] + table[r[7], j]
            unit += table[r[8], j] + table[r[9], j] + table[r[10], j] + table[r[11], j]
            unit = max(unit, np.float32(0))
            one += unit * head[k, j]
            two += unit * head[k + 1, j]
        guesses[0, card], guesses[1, card] = one, two
    for which in range(2):
        for card in range(52):
            chance = sigmoid(guesses[which, card])
            guesses[which, card] = chance if asked >> card & 1 else 0


@kernel
def sigmoid(logit: float) -> float:
    """Good to 1e-6. Unlike a call to `exp`, it lets a loop compile to vector code."""
    x = min(max(-logit, -16.0), 16.0) / 32
    power = 1 + x * (1 + x / 2 * (1 + x / 3 * (1 + x / 4 * (1 + x / 5))))  # exp(x)
    for _ in range(5):
        power *= power
    return 1 / (1 + power)
