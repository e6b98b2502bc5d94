"""A whole game, from what one seat has seen and a guess at the other hand.

No part of the state is set by hand if the engine can work it out. Undoing the hand's turns gives a
deck that would have led to this position, and the engine plays the moves again from that deal. The
seat that saw the position is seat 0 of the new game.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gin_env.common.errors import InputError, one_of, whole_number
from gin_env.core.actions import ACTIONS, DRAW, KNOCK, PASS, TAKE
from gin_env.core.cards import DECK, NO_CARD, Card, Cards, any_of, count, first, holds
from gin_env.core.chance import derive
from gin_env.core.earlier import EARLIER, ROW, EarlierHand, remember_all
from gin_env.core.engine import (
    GAME,
    LAYING_OFF,
    STOCK_SIZE,
    UPCARD,
    WALL_SIZE,
    Game,
    deal,
    knock_with,
    lay_off_on_set,
    play,
)
from gin_env.core.notation import NAMES, CardText, each, parse_card, parse_cards
from gin_env.core.rules import MAX_HANDS, MAX_TURNS, Rules, most_points, pack
from gin_env.core.scoring import NOBODY
from gin_env.core.sight import HIDDEN, SIGHT, Sight, is_legal, is_my_turn, look, unseen
from gin_env.envs.observation import OBSERVATION_SIZE, Vector, encode, observe_seat
from gin_env.envs.view import Event
from gin_env.jit import Ints, Records, kernel

_DEALT = 52 - STOCK_SIZE  # The two hands and the first upcard.
_IMPOSSIBLE = "No game reaches that position: its cards and its moves do not agree."


def rebuild(sights: Records, hands: Ints, key: int, start: int = 0) -> Records:
    """A game for each of the opponent's `hands`, with a stock shuffled by `key` and its number.

    `sights` is an array of one, and the games are numbered from `start`. Nothing is checked, so
    pass the sight to `rebuild_checked` first.
    """
    games = np.zeros(len(hands), GAME)
    _rebuild_all(sights, hands, key, start, games, np.zeros(1, SIGHT))
    return games


def rebuild_checked(sights: Records, hand: Cards) -> Records:
    """One game in which the opponent holds `hand`, or an error if no game gives that sight."""
    games, seen = np.zeros(1, GAME), np.zeros(1, SIGHT)
    vectors = np.zeros((2, OBSERVATION_SIZE), np.int16)
    if not _rebuild_one(sights, hand, games, seen, vectors) or (vectors[0] != vectors[1]).any():
        raise InputError(_IMPOSSIBLE)
    return games


def observation_after(
    events: Sequence[Event],
    *,
    hand: CardText,
    first_upcard: str,
    i_dealt: bool,
    rules: Rules,
    single_hand: bool = False,
    scores: Sequence[int] = (0, 0),
    hands_won: Sequence[int] = (0, 0),
    earlier_hands: Sequence[EarlierHand] = (),
) -> dict[str, Any]:
    """The observation of a seat that is to draw or throw, from those fields of its `View`.

    Anything that the rules forbid is refused.
    """
    sights = np.zeros(1, SIGHT)
    sights["rules"], sight = pack(rules), sights[0]
    sight.single_hand, sight.i_dealt = single_hand, i_dealt
    sight.scores = [whole_number("A score", n, 0, rules.target - 1) for n in scores]
    sight.hands_won = [whole_number("hands_won", n, 0, MAX_HANDS) for n in hands_won]
    earlier = np.zeros((2, EARLIER), np.uint16)
    remember_all(earlier, earlier_hands, most_points(rules, any_bonus=True))
    sight.earlier = earlier[0]
    sight.hand, sight.first_upcard = parse_cards(hand), parse_card(first_upcard)
    _note_events(sight, events)
    if count(sight.hand) != 10 + sight.draw_count - sight.turns:
        raise InputError("These events do not leave that hand.")
    if twice := sight.hand & (sight.pile | sight.they_hold):
        raise InputError(f"{NAMES[first(twice)]} would have to be in two places.")

    # The seat cannot tell the opponent's possible hands apart, so any of them will do.
    hidden = each(unseen(sight))[: max(10 - count(sight.they_hold), 0)]
    theirs = sight.they_hold | sum(1 << card for card in hidden)
    games, seen = np.zeros(1, GAME), np.zeros(1, SIGHT)
    if not _rebuild(sight, theirs, 0, games[0], seen[0], True):
        raise InputError(_IMPOSSIBLE)
    vector, mask = np.empty(OBSERVATION_SIZE, np.int16), np.empty(ACTIONS, np.int8)
    observe_seat(games[0], 0, seen[0], vector, mask)
    if not mask.any():
        raise InputError("After these events it is not this seat's move.")
    return {"observation": vector, "action_mask": mask}


def _note_events(sight: Sight, events: Sequence[Event]) -> None:
    """Copy the events into the sight, if they come in turn. The replay checks the other rules."""
    sight.draws[:] = sight.throws[:] = NO_CARD
    sight.stock, sight.pile = STOCK_SIZE, 1 << sight.first_upcard
    for number, (mine, move, name) in enumerate(events, start=1):
        one_of("event before a move", move, ("pass", "take", "draw", "discard"))
        turn, has_drawn = int(sight.turns), sight.draw_count > sight.turns
        if move == "pass":
            is_due = not sight.draw_count and sight.passes < 2
        else:
            is_due = has_drawn == (move == "discard") and turn < MAX_TURNS
        if move == "take" and is_due and name is not None:
            is_due = parse_card(name) == offered_at(sight, turn)
        if not is_due or mine != is_my_turn(sight, turn):
            raise InputError(f"Event {number}, a {move}, is not a legal move there.")

        if move == "pass":
            sight.passes += 1
        elif move == "take":
            sight.draws[turn], sight.draw_count = UPCARD, turn + 1
            sight.pile &= ~(1 << offered_at(sight, turn))
            sight.they_hold |= 0 if mine else 1 << offered_at(sight, turn)
        elif move == "draw":
            sight.draws[turn] = parse_card(str(name)) if mine else HIDDEN
            sight.draw_count, sight.stock = turn + 1, sight.stock - 1
        else:
            card = parse_card(str(name))
            sight.throws[turn], sight.turns = card, turn + 1
            sight.pile |= 1 << card
            sight.they_hold &= ~(1 << card)
    if sight.stock < WALL_SIZE:
        raise InputError("These events draw more cards than the stock has.")
    if not is_my_turn(sight, int(sight.turns)):
        raise InputError("After these events it is not this seat's move.")


@kernel
def offered_at(sight: Sight, turn: int) -> Card:
    """The upcard as that turn began."""
    return int(sight.throws[turn - 1] if turn else sight.first_upcard)


@kernel
def laid_off(sight: Sight) -> Cards:
    cards = 0
    for place in range(sight.layoff_count):
        cards |= 1 << sight.layoffs[place]
    return cards


@kernel
def _rebuild_one(
    sights: Records, hand: Cards, games: Records, seen: Records, vectors: Vector
) -> bool:
    """Rebuild with checks, and encode both the given sight and the new game's, to be compared."""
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
def _rebuild(sight: Sight, hand: Cards, key: int, game: Game, seen: Sight, check: bool) -> bool:
    """Fill `game`, or return False if the moves cannot have been made. `seen` is scratch space.

    Without `check`, each move is taken to be legal.
    """
    game.rules, game.single_hand, game.stream = sight.rules, sight.single_hand, key
    game.dealer, game.winner = 1 - sight.i_dealt, NOBODY
    game.manual_layoffs[0] = sight.phase == LAYING_OFF and sight.my_move
    game.manual_layoffs[1] = sight.phase == LAYING_OFF and not sight.my_move
    for seat in range(2):
        game.scores[seat], game.hands_won[seat] = sight.scores[seat], sight.hands_won[seat]
    _copy_earlier_hands(sight, game)
    if check and not _names_its_cards(sight):
        return False
    face_down = _knock_card(sight, hand, key)
    if not _find_deck(sight, hand, face_down, key, game.deck):
        return False
    deal(game)

    for _ in range(sight.passes):
        if not _move(game, PASS, seen, check):
            return False
    for turn in range(sight.draw_count):
        if not _move(game, TAKE if sight.draws[turn] == UPCARD else DRAW, seen, check):
            return False
        thrown = face_down if sight.throws[turn] == HIDDEN else int(sight.throws[turn])
        if sight.phase == LAYING_OFF and turn == sight.turns - 1:
            return _replay_knock(sight, KNOCK + thrown, game, seen, check)
        if turn < sight.turns and not _move(game, thrown, seen, check):
            return False
    return True


@kernel
def _replay_knock(sight: Sight, action: int, game: Game, seen: Sight, check: bool) -> bool:
    """Lay down the melds and the layoffs that were seen, which need not be the automatic ones."""
    if not _allows(game, action, seen, check):
        return False
    knock_with(game, action, sight.runs & ~laid_off(sight), sight.sets & ~laid_off(sight), 0)
    for card in sight.layoffs[: sight.layoff_count]:
        if not _allows(game, card, seen, check):
            return False
        if holds(sight.sets, card):
            lay_off_on_set(game, card)
        else:
            play(game, card)
    return True


@kernel
def _allows(game: Game, action: int, seen: Sight, check: bool) -> bool:
    if check:
        look(game, game.mover, seen)
    return not check or is_legal(seen, action)


@kernel
def _move(game: Game, action: int, seen: Sight, check: bool) -> bool:
    legal = _allows(game, action, seen, check)
    if legal:
        play(game, action)
    return legal


@kernel
def _copy_earlier_hands(sight: Sight, game: Game) -> None:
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
    """The upcards that the opponent took before turn `end`, whether or not they are still held."""
    taken = 0
    for turn in range(int(is_my_turn(sight, 0)), end, 2):
        taken |= (sight.draws[turn] == UPCARD) << offered_at(sight, turn)
    return taken


@kernel
def _knock_card(sight: Sight, hand: Cards, key: int) -> Card:
    """The opponent's face-down card: one that they took and did not show, or else any."""
    if sight.turns == 0 or sight.throws[sight.turns - 1] != HIDDEN:
        return NO_CARD
    missing = DECK & ~(hand | sight.hand | sight.pile | laid_off(sight))
    taken = missing & _taken_before(sight, sight.turns)
    return any_of(taken or missing, derive(key, -2)) if missing else NO_CARD


@kernel
def _find_deck(sight: Sight, hand: Cards, face_down: Card, key: int, deck: Ints) -> bool:
    """Undo the turns, last first, to find the deal. Returns False if the cards do not add up.

    A hidden draw may have been any card that the opponent held then and had not taken.
    """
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
    _shuffle_stock(stock, key, deck)
    return True


@kernel
def _shuffle_stock(stock: Cards, key: int, deck: Ints) -> None:
    """Put those cards at the end of the deck, in a random order."""
    top = 52 - count(stock)
    for placed in range(count(stock)):
        place = top + ((derive(key, placed) >> 8) * (placed + 1) >> 55)
        deck[top + placed] = deck[place]
        deck[place] = first(stock)
        stock &= stock - 1
