"""Belief features: guesses about the other hand, from what its player took, threw and passed.

Each card has a mark: unseen, mine, known to be theirs, thrown by them, and so on. The patterns of
marks around a card are rows of a learned embedding; their sum, through one ReLU, gives two guesses:

- for an unseen card: do they hold it, and do they hold it loose?
- for a card that I could throw: would they meld it, and how much deadwood would it save them?

It is trained in torch (`network.BeliefNet`) and read here, where it costs far less.
"""

from typing import Annotated

import numpy as np

from agents.networks.engineered.simd import SIMD_WIDTH, add_up, aligned_copy, larger, load, repeat
from gin_env.core.cards import Cards, any_of, count, first, holds
from gin_env.core.chance import derive
from gin_env.core.engine import STOCK_SIZE
from gin_env.core.melds import deadwood, deadwood_after_throw, loose_cards
from gin_env.core.sight import Sight, is_my_turn, unseen
from gin_env.jit import Floats, Ints, Records, Shorts, kernel, layout

GONE, UNSEEN, MINE, THEIRS, THROWN_EARLY, THROWN_LATELY = range(6)  # Passed, or off the edge: GONE.
MARKS = 6
LATELY = 3  # Their throws.

# The cards lie on a line, suit after suit, with a margin of GONE marks around each suit.
MARGIN = 3
SUIT_SPOTS = 13 + MARGIN
SPOTS = 4 * SUIT_SPOTS
SPOT_OF = np.array([card + MARGIN * (card // 13) for card in range(52)], np.uint16)

_SIZES = [MARKS**4, MARKS**3, MARKS**3, MARKS**3, MARKS * 13, 32 * 8, 13 * 8, 13 * 14, 13 * 14]
_IN_SUIT, _TO_ONE_SIDE, _IN_RANK, _BESIDE, _ITSELF, _COUNTS, _STAGE, _LAST, _BEFORE_LAST, ROWS = (
    int(start) for start in np.cumsum([0, *_SIZES])
)
PATTERNS = 12  # Rows summed for each card.
GUESSES = 4  # Two for unseen cards, then two for mine.


class Patterns:
    """Scratch space. The numbers are unsigned, so Numba does not test them for wrapping round."""

    marks: Annotated[Shorts, 4, SPOTS + 2 * MARGIN]  # Line n has suit s ^ n in place of suit s.
    rows: Annotated[Shorts, PATTERNS, SPOTS]


PATTERN_SPACE = layout(Patterns)


@kernel
def their_throw(sight: Sight, ago: int) -> int:
    """Their latest throw (`ago` = 0) or an earlier one, as its rank plus one; 0 if none."""
    turn = sight.turns - 1 - is_my_turn(sight, sight.turns - 1) - 2 * ago
    return 0 if turn < 0 else sight.throws[turn] % 13 + 1


@kernel
def find_patterns(sight: Sight, patterns: Patterns) -> None:
    """Mark every card, and find the embedding's rows for each. The loops compile to vector code."""
    _mark_cards(sight, patterns)
    last, before_last = their_throw(sight, 0), their_throw(sight, 1)
    counts = sight.stock * 8 + min(count(sight.they_hold), 7)
    stage = (STOCK_SIZE - sight.stock) // 4
    own, a, b, c = patterns.marks[0], patterns.marks[1], patterns.marks[2], patterns.marks[3]
    for spot in range(SPOTS):
        at, rank = MARGIN + spot, spot % SUIT_SPOTS
        rows = (
            _IN_SUIT + _three(own[at - 2], own[at - 1], own[at + 1]) * MARKS + own[at + 2],
            _TO_ONE_SIDE + _three(own[at - 1], own[at - 2], own[at - 3]),
            _TO_ONE_SIDE + _three(own[at + 1], own[at + 2], own[at + 3]),
            _IN_RANK + _three(a[at], b[at], c[at]),
            _BESIDE + _three(a[at - 1], a[at], a[at + 1]),
            _BESIDE + _three(b[at - 1], b[at], b[at + 1]),
            _BESIDE + _three(c[at - 1], c[at], c[at + 1]),
            _ITSELF + own[at] * 13 + rank,
            _COUNTS + counts,
            _STAGE + stage * 13 + rank,
            _LAST + last * 13 + rank,
            _BEFORE_LAST + before_last * 13 + rank,
        )
        for pattern in range(PATTERNS):
            patterns.rows[pattern, spot] = rows[pattern]


@kernel
def _mark_cards(sight: Sight, patterns: Patterns) -> None:
    lately = 0
    for turn in range(max(0, sight.turns - 2 * LATELY), sight.turns):
        lately |= 1 << sight.throws[turn]
    theirs, thrown = sight.they_hold, sight.they_threw & ~sight.they_hold
    hidden, mine = unseen(sight) & ~thrown, sight.hand & ~sight.they_passed & ~thrown
    for suit in range(4):
        for rank in range(13):
            card = 13 * suit + rank
            mark = (
                UNSEEN * holds(hidden, card)
                + MINE * holds(mine, card)
                + THEIRS * holds(theirs, card)
                + THROWN_EARLY * holds(thrown & ~lately, card)
                + THROWN_LATELY * holds(thrown & lately, card)
            )
            for line in range(4):
                patterns.marks[line, MARGIN + (suit ^ line) * SUIT_SPOTS + rank] = mark


@kernel
def _three(a: int, b: int, c: int) -> int:
    return (a * MARKS + b) * MARKS + c


def arrange_weights(embedding: Floats, weight: Floats, bias: Floats) -> tuple[Floats, Floats]:
    """The embedding and the head as `guess` reads them. The head's last columns have its bias."""
    return aligned_copy(embedding), aligned_copy(np.column_stack([aligned_copy(weight), bias]))


@kernel
def guess(
    sight: Sight, mine: Cards, embedding: Floats, head: Floats, patterns: Patterns, guesses: Floats
) -> None:
    """Fill `guesses[0 or 1, card]` for the unseen cards and for `mine`. The rest get 0."""
    cards = asked = unseen(sight) | mine
    width = embedding.shape[1]
    if width > 0:
        find_patterns(sight, patterns)
    while cards:
        card = first(cards)
        cards &= cards - 1
        r = patterns.rows[:, SPOT_OF[card]]
        k = 2 * (mine >> card & 1)
        one, two = load(head, k, width), load(head, k + 1, width)  # The biases.
        for j in range(0, width, SIMD_WIDTH):
            units = load(embedding, r[0], j)
            for pattern in range(1, PATTERNS):
                units = units + load(embedding, r[pattern], j)
            units = larger(units, repeat(0))
            one, two = one + units * load(head, k, j), two + units * load(head, k + 1, j)
        guesses[0, card], guesses[1, card] = add_up(one), add_up(two)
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


# What the belief net is taught at each decision: two cards, and the truth about each.
TARGET = np.dtype(
    [("patterns", np.int16, (2, PATTERNS)), ("answers", np.float32, GUESSES)], align=True
)


@kernel
def write_targets(
    sights: Records, tables: Ints, their_hands: Ints, key: int, scratch: Records, targets: Records
) -> None:
    """Pick one unseen card and one of the mover's, and note the answers to `guess`."""
    patterns = scratch[0]
    for row in range(len(tables)):
        sight, theirs, target = sights[tables[row]], their_hands[row], targets[row]
        own_key = derive(key, 2 * row + 1)
        hidden, own = any_of(unseen(sight), own_key), any_of(sight.hand, own_key >> 20)
        find_patterns(sight, patterns)
        for which, card in enumerate((hidden, own)):
            for place in range(PATTERNS):
                target.patterns[which, place] = patterns.rows[place, SPOT_OF[card]]
        saved = deadwood(theirs) - deadwood_after_throw(theirs | 1 << own)
        wanted = saved > 0 and not holds(loose_cards(theirs | 1 << own), own)
        answers = target.answers
        answers[0], answers[1] = holds(theirs, hidden), holds(loose_cards(theirs), hidden)
        answers[2], answers[3] = wanted, wanted * min(saved, 30) / 30
