"""What `cards` reads: a row for the position, and a row for each of the eleven cards in play.

While drawing, the upcard is the eleventh card. A card's row has what throwing it would leave, as
`options` describes that, how `champion-2` likes the throw, and what lies around the card in the
deck. The other suits are summed, so no suit is special.

Checkpoints have learned these columns, so none may change.
"""

import functools

import numpy as np

from agents.networks.checkpoint import Checkpoint
from agents.networks.engineered.options.features import (
    MAX_OPTIONS,
    OPTION_FEATURES,
    WORKING_SPACE,
    Workings,
    describe_option,
    eleven_cards,
    write,
)
from agents.networks.engineered.options.foresight import shown_by_me
from agents.networks.engineered.options.player import OptionsPolicy
from agents.networks.engineered.options.versions import FEATURES
from agents.shipped import shipped
from gin_env.core.actions import KNOCK
from gin_env.core.cards import Card, Cards, count, first, holds
from gin_env.core.engine import DISCARDING, UPCARD
from gin_env.core.melds import arrange, deadwood
from gin_env.core.sight import Sight, is_my_turn, unseen
from gin_env.jit import Floats, Ints, Records, inlined, kernel

CARDS = 11

_MARKS = 8  # Of each card in the deck: see `_mark_deck`.
_EDGE = 2  # Blank ranks at each end of a suit.
_THROWS = 6  # The opponent's latest.
_OLD_POSITION, _OLD_OPTION = FEATURES[2].position_size, FEATURES[2].option_size
_AROUND = _OLD_OPTION + 16  # Where a card's neighbours begin in its row.
_BY_RANK = _OLD_POSITION + 8 + 2 * _THROWS

CARD_FEATURES = _AROUND + 7 * _MARKS
POSITION_FEATURES = _BY_RANK + 4 * 13
# A whole row: each card's id, the position, and the cards.
POSITION, BY_CARD = slice(CARDS, CARDS + POSITION_FEATURES), slice(CARDS + POSITION_FEATURES, None)
_POSITION_AT, _CARDS_AT = POSITION.start, BY_CARD.start
SIZE = _CARDS_AT + CARDS * CARD_FEATURES
# Columns of a card's row that the network's last step reads.
IS_UPCARD, IS_GIN, LIKING, KNOCK_LIKING = range(_OLD_OPTION, _OLD_OPTION + 4)

_UNLIKELY = -12.0  # A log-probability. Below it, all moves are alike.
_BATCH = 256  # Decisions whose workings stay in the cache.


def describe(sights: Records, tables: Ints) -> Floats:
    """[tables, SIZE]. None may be laying off."""
    network, rows = _champion_2(), np.zeros((len(tables), SIZE), np.float32)
    workings = np.zeros(min(len(tables), _BATCH), WORKING_SPACE)
    deck = np.zeros((5, 13 + 2 * _EDGE, _MARKS), np.float32)
    for start in range(0, len(tables), _BATCH):
        some = tables[start : start + _BATCH]
        old = network.describe(sights, some, workings)
        _describe(sights, some, workings, *old, network.log_probs(old), deck, rows[start:])
    return rows


@functools.cache
def _champion_2() -> OptionsPolicy:
    """`cards` reads its guesses about the other hand, and its opinion of each move."""
    path = shipped("checkpoints", ".safetensors")["champion-2"]
    return OptionsPolicy("champion-2", Checkpoint.read(path))


@kernel
def _describe(
    sights: Records,
    tables: Ints,
    workings: Records,
    positions: Floats,
    options: Floats,
    counts: Ints,
    actions: Ints,
    log_probs: Floats,
    deck: Floats,
    rows: Floats,
) -> None:
    for index in range(len(tables)):
        sight, work, row = sights[tables[index]], workings[index], rows[index]
        eleven, listed = eleven_cards(sight), 0
        may_knock = sight.phase == DISCARDING and actions[index, 0] >= KNOCK
        knocking = max(log_probs[index, 0], _UNLIKELY) if may_knock else _UNLIKELY
        _mark_deck(sight, eleven, work, deck)
        _copy(positions[index], row[_POSITION_AT:], _OLD_POSITION)
        _describe_position(sight, options[0], knocking, deck, row[_POSITION_AT:])

        for option in range(may_knock, counts[index]):
            card = work.thrown[option]
            listed |= 1 << card
            own = row[_start_of(card, eleven) :]
            _copy(options[option], own, _OLD_OPTION)
            choice = option if sight.phase == DISCARDING else min(option, 1)
            own[LIKING] = max(log_probs[index, choice] - _UNLIKELY, 0) / 4
        cards = eleven
        for place in range(CARDS):
            row[place] = card = first(cards)
            cards &= cards - 1
            own = row[_start_of(card, eleven) :]
            if not holds(listed, card):
                describe_option(sight, eleven, card, work, MAX_OPTIONS - 1, own)
            _describe_card(sight, eleven, card, holds(listed, card), knocking, deck, own)
        options = options[counts[index] :]


@inlined
def _start_of(card: Card, eleven: Cards) -> int:
    return _CARDS_AT + count(eleven & (1 << card) - 1) * CARD_FEATURES


@inlined
def _copy(source: Floats, target: Floats, size: int) -> None:
    for column in range(size):
        target[column] = source[column]


@kernel
def _mark_deck(sight: Sight, eleven: Cards, work: Workings, deck: Floats) -> None:
    """Fill `deck[suit, _EDGE + rank]`. The fifth suit is the sum of the four."""
    (runs, sets), hidden, threw = arrange(eleven), unseen(sight) & ~eleven, shown_by_me(sight)[0]
    for card in range(52):
        held, loose = work.guesses[0, card] * holds(hidden, card), work.guesses[1, card]
        # fmt: off
        write(deck[card // 13, _EDGE + card % 13], 0, (
            holds(hidden, card) - 1.0 * held, 1.0 * held + holds(sight.they_hold, card),
            3.0 * loose * holds(hidden, card), 0.0,  # Their throws are marked below.
            1.0 * holds(eleven ^ runs ^ sets, card), 1.0 * holds(runs | sets, card),
            1.0 * holds(sight.they_passed, card), 1.0 * holds(threw, card),
        ))
        # fmt: on
    for turn in range(is_my_turn(sight, 0), sight.turns, 2):
        card = sight.throws[turn]
        deck[card // 13, _EDGE + card % 13, 3] = 0.5 + 3 / (sight.turns - turn + 2)
    for rank in range(_EDGE, _EDGE + 13):
        for mark in range(_MARKS):
            black, red = deck[0, rank, mark] + deck[1, rank, mark], deck[2, rank, mark]
            deck[4, rank, mark] = black + red + deck[3, rank, mark]


@kernel
def _describe_position(
    sight: Sight, first_option: Floats, knocking: float, deck: Floats, row: Floats
) -> None:
    may_knock = sight.knockable != 0
    # fmt: off
    at = write(row, _OLD_POSITION, (
        1.0 * may_knock, (knocking - _UNLIKELY) / 4, 2.0 * np.exp(knocking),
        # A knock's deadwood, and what they might lay off on it.
        1.0 * first_option[OPTION_FEATURES - 3], 1.0 * first_option[OPTION_FEATURES - 2],
        1.0 * first_option[OPTION_FEATURES - 1], 1.0 * sight.single_hand, sight.stock % 2 - 0.5,
    ))
    # fmt: on
    for ago in range(min(_THROWS, (sight.turns + 1) // 2)):
        turn = sight.turns - 1 - 2 * ago
        row[at + 2 * ago] = (min(sight.throws[turn] % 13, 9) - 9.5) / 4
        row[at + 2 * ago + 1] = sight.draws[turn] == UPCARD
    for rank in range(13):
        for mark in range(4):
            row[_BY_RANK + 4 * rank + mark] = deck[4, _EDGE + rank, mark] / 2


@kernel
def _describe_card(
    sight: Sight,
    eleven: Cards,
    card: Card,
    is_listed: bool,
    knocking: float,
    deck: Floats,
    row: Floats,
) -> None:
    (runs, sets), left = arrange(eleven), deadwood(eleven ^ 1 << card)
    suit, rank, may_knock = card // 13, card % 13, holds(sight.knockable, card)
    liking = 1.0 * row[LIKING]
    # fmt: off
    write(row, IS_UPCARD, (
        1.0 * (not holds(sight.hand, card)), 1.0 * (may_knock and left == 0), liking,
        may_knock * (knocking - _UNLIKELY) / 4, 2 * np.exp(4 * liking + _UNLIKELY),
        1.0 * is_listed, 1.0 * may_knock, min(max(left - deadwood(eleven), -10), 30) / 10,
        1.0 * holds(runs, card), 1.0 * holds(sets, card), 1.0 * holds(shown_by_me(sight)[1], card),
        rank / 4 - 1.5, 1.0 * (rank == 0), 1.0 * (rank == 1),
        1.0 * (rank == 11), 1.0 * (rank == 12),
    ))
    # fmt: on
    for place, step in enumerate((-2, -1, 1, 2)):
        _copy(deck[suit, _EDGE + rank + step], row[_AROUND + place * _MARKS :], _MARKS)
    for place in range(3):  # In the other suits: the rank below, its own, and the rank above.
        for mark in range(_MARKS):
            at = _EDGE + rank + place - 1
            row[_AROUND + (4 + place) * _MARKS + mark] = deck[4, at, mark] - deck[suit, at, mark]
