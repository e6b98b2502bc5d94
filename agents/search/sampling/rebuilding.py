"""A whole game from a seat's sight and a guess at the other hand.

Nothing is set by hand that the engine can work out. A deck is found that would have given this
position, and the hand's moves are played again from its deal. The seat that saw is seat 0.
"""

import numpy as np

from agents.search.sampling.clues import laid_off, offered_at
from gin_env.common.errors import InputError
from gin_env.core.actions import DRAW, KNOCK, PASS, TAKE
from gin_env.core.cards import DECK, NO_CARD, Card, Cards, any_of, count, first, holds
from gin_env.core.chance import derive
from gin_env.core.earlier import EARLIER, ROW
from gin_env.core.engine import (
    GAME,
    LAYING_OFF,
    STOCK_SIZE,
    UPCARD,
    Game,
    deal,
    knock_with,
    lay_off_on_set,
    play,
)
from gin_env.core.scoring import NOBODY
from gin_env.core.sight import HIDDEN, SIGHT, Sight, is_legal, is_my_turn, look
from gin_env.envs.layout import LATEST, SIZES
from gin_env.envs.observation import Vector, encode
from gin_env.jit import Ints, Records, kernel

_DEALT = 52 - STOCK_SIZE


def checked_rebuild(sights: Records, hand: Cards) -> Records:
    """One game, or an error if the sight's moves do not lead to it. `rebuild` relies on that."""
    games, seen, vectors = (
        np.zeros(1, GAME),
        np.zeros(1, SIGHT),
        np.zeros((2, SIZES[LATEST]), np.int16),
    )
    if not _replays(sights, hand, games, seen, vectors) or (vectors[0] != vectors[1]).any():
        raise InputError("No game reaches that position: its cards and its moves do not agree.")
    return games


def rebuild(sights: Records, hands: Ints, key: int, start: int = 0) -> Records:
    """A game for each of their `hands`, as worlds `start` and on. Each has a stock of its own."""
    games = np.zeros(len(hands), GAME)
    _rebuild_all(sights, hands, key, start, games, np.zeros(1, SIGHT))
    return games


@kernel
def _replays(sights: Records, hand: Cards, games: Records, seen: Records, vectors: Vector) -> bool:
    if not _rebuild(sights[0], hand, 0, games[0], seen[0], True):
        return False
    look(games[0], 0, seen[0])
    encode(sights[0], vectors[0])
    encode(seen[0], vectors[1])
    return True


@kernel
def _rebuild_all(
    sights: Records, hands: Ints, key: int, start: int, games: Records, seen: Records
) -> None:
    for row in range(len(hands)):
        _rebuild(sights[0], hands[row], derive(key, start + row), games[row], seen[0], False)


@kernel
def _rebuild(sight: Sight, hand: Cards, key: int, game: Game, seen: Sight, wary: bool) -> bool:
    """False if the moves cannot have been made. Unless `wary`, they are taken to be legal."""
    game.rules, game.single_hand, game.stream = sight.rules, sight.single_hand, key
    game.dealer, game.winner = 1 - sight.i_dealt, NOBODY
    game.manual_layoffs[0] = sight.phase == LAYING_OFF and sight.my_move
    game.manual_layoffs[1] = sight.phase == LAYING_OFF and not sight.my_move
    for seat in range(2):
        game.scores[seat], game.hands_won[seat] = sight.scores[seat], sight.hands_won[seat]
    _recall_earlier_hands(sight, game)
    if wary and not _names_its_cards(sight):
        return False
    face_down = _knock_card(sight, hand, key)
    if not _find_deck(sight, hand, face_down, key, game.deck):
        return False
    deal(game)

    for _ in range(sight.passes):
        if not _move(game, PASS, seen, wary):
            return False
    for turn in range(sight.draw_count):
        if not _move(game, TAKE if sight.draws[turn] == UPCARD else DRAW, seen, wary):
            return False
        thrown = face_down if sight.throws[turn] == HIDDEN else int(sight.throws[turn])
        if sight.phase == LAYING_OFF and turn == sight.turns - 1:
            return _replay_knock(sight, KNOCK + thrown, game, seen, wary)
        if turn < sight.turns and not _move(game, thrown, seen, wary):
            return False
    return True


@kernel
def _replay_knock(sight: Sight, action: int, game: Game, seen: Sight, wary: bool) -> bool:
    """The players may have chosen the melds, and where each layoff went."""
    if not _may(game, action, seen, wary):
        return False
    knock_with(game, action, sight.runs & ~laid_off(sight), sight.sets & ~laid_off(sight), 0)
    for card in sight.layoffs[: sight.layoff_count]:
        if not _may(game, card, seen, wary):
            return False
        if holds(sight.sets, card):
            lay_off_on_set(game, card)
        else:
            play(game, card)
    return True


@kernel
def _may(game: Game, action: int, seen: Sight, wary: bool) -> bool:
    if wary:
        look(game, game.mover, seen)
    return not wary or is_legal(seen, action)


@kernel
def _move(game: Game, action: int, seen: Sight, wary: bool) -> bool:
    legal = _may(game, action, seen, wary)
    if legal:
        play(game, action)
    return legal


@kernel
def _recall_earlier_hands(sight: Sight, game: Game) -> None:
    for at in range(0, EARLIER, ROW):
        for place in range(at, at + ROW):
            game.earlier[0, place] = game.earlier[1, place] = sight.earlier[place]
        theirs = game.earlier[1, at:]  # The winner and the deadwoods are the other way round.
        theirs[1], theirs[4], theirs[5] = (3 - theirs[1]) % 3, theirs[5], theirs[4]


@kernel
def _names_its_cards(sight: Sight) -> bool:
    """Whether every card that this seat must have seen is a card."""
    for turn in range(sight.draw_count):
        if sight.draws[turn] == NO_CARD or (is_my_turn(sight, turn) and sight.draws[turn] > UPCARD):
            return False
    for turn in range(sight.turns):
        face_down = turn == sight.turns - 1 and sight.phase == LAYING_OFF and sight.my_move
        if not (0 <= sight.throws[turn] < 52 or (face_down and sight.throws[turn] == HIDDEN)):
            return False
    return True


@kernel
def _taken_before(sight: Sight, end: int) -> Cards:
    """The upcards that they took before turn `end`, whether or not they kept them."""
    taken = 0
    for turn in range(int(is_my_turn(sight, 0)), end, 2):
        taken |= (sight.draws[turn] == UPCARD) << offered_at(sight, turn)
    return taken


@kernel
def _knock_card(sight: Sight, hand: Cards, key: int) -> Card:
    """The card that they knocked with: one that they took and did not show, or else any."""
    if sight.turns == 0 or sight.throws[sight.turns - 1] != HIDDEN:
        return NO_CARD
    missing = DECK & ~(hand | sight.hand | sight.pile | laid_off(sight))
    taken = missing & _taken_before(sight, sight.turns)
    return any_of(taken or missing, derive(key, -2)) if missing else NO_CARD


@kernel
def _find_deck(sight: Sight, hand: Cards, face_down: Card, key: int, deck: Ints) -> bool:
    """Undo the turns, last first. Each of their draws is any card that they did not take."""
    mine, theirs = sight.hand, hand
    if sight.my_move:
        mine |= laid_off(sight)
    else:
        theirs |= laid_off(sight)
    place, used = 52 - sight.stock, 1 << sight.first_upcard
    for turn in range(sight.draw_count - 1, -1, -1):
        my_turn = is_my_turn(sight, turn)
        held = mine if my_turn else theirs
        if turn < sight.turns:
            held |= 1 << (face_down if sight.throws[turn] == HIDDEN else int(sight.throws[turn]))
        if sight.draws[turn] == UPCARD:
            card = offered_at(sight, turn)
        else:
            drawn = 1 << int(sight.draws[turn]) if my_turn else held & ~_taken_before(sight, turn)
            if not drawn & DECK or place <= _DEALT:
                return False
            place, card = place - 1, any_of(drawn, derive(key, 52 + turn))
            deck[place], used = card, used | 1 << card
        if not holds(held, card):
            return False
        mine, theirs = (held ^ 1 << card, theirs) if my_turn else (mine, held ^ 1 << card)

    stock = DECK & ~(used | mine | theirs)
    if (place, count(mine), count(theirs), count(stock)) != (_DEALT, 10, 10, sight.stock):
        return False
    first_hand, second_hand = (theirs, mine) if sight.i_dealt else (mine, theirs)
    for place in range(0, 20, 2):
        deck[place], deck[place + 1] = first(first_hand), first(second_hand)
        first_hand, second_hand = first_hand & first_hand - 1, second_hand & second_hand - 1
    deck[20] = sight.first_upcard
    shuffle_stock(stock, key, deck)
    return True


@kernel
def shuffle_stock(stock: Cards, key: int, deck: Ints) -> None:
    """Put those cards at the end of the deck, in a random order."""
    top = 52 - count(stock)
    for placed in range(count(stock)):
        place = top + ((derive(key, placed) >> 8) * (placed + 1) >> 55)
        deck[top + placed] = deck[place]
        deck[place] = first(stock)
        stock &= stock - 1
