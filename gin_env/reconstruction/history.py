"""Making up what a player does not remember of a hand.

An observation holds every move of the hand and names every card of the pile. A person who gives a
position from memory knows less than that, so the rest is invented here, within the rules.
"""

import random
from dataclasses import replace
from typing import NamedTuple

from gin_env.common.errors import InputError
from gin_env.core.notation import NAMES
from gin_env.records.model import UNKNOWN, UPCARD_PLACE, HandRecord, Move, dealt_places

ME, THEM = 0, 1


class _Turn(NamedTuple):
    seat: int
    taken: str | None  # None for a draw from the stock.
    thrown: str


def made_up_hand(
    mine: list[str],
    pile: list[str],
    theirs: list[str],
    first_upcard: str,
    drawn: str | None,
    *,
    took: bool,
) -> HandRecord:
    """A legal hand that leads to a position, as seat 0 would have written it down.

    `mine` and `pile` are the cards as seat 0's turn began, with "?" for each forgotten card of the
    pile. `theirs` are the upcards that the opponent took and still holds. Since the turn began,
    seat 0 may have `drawn` a card from the stock, or it `took` the upcard.
    """
    pickups = [card for card in theirs if card != first_upcard]
    turns = _turns_that_fill(pile, pickups)
    if pickups or first_upcard != pile[0]:
        turns[:0] = _opening_turns(turns, mine, pickups, first_upcard, pile[0])

    held, moves = list(mine), list[Move]()  # Undoing the turns leaves the cards that were dealt.
    for at, (seat, taken, thrown) in reversed(list(enumerate(turns))):
        card = taken
        if seat == ME:  # Seat 0 drew the card that it threw, unless it had taken that earlier.
            taken_earlier = [turn.taken for turn in turns[:at] if turn.seat == ME]
            held.append(thrown)
            card = taken or next(each for each in reversed(held) if each not in taken_earlier)
            held.remove(card)
        pickup = Move(seat, "take" if taken else "draw", _if_known(card))
        moves[:0] = pickup, Move(seat, "discard", _if_known(thrown))
    if drawn or took:
        moves.append(Move(ME, "take", pile[-1]) if took else Move(ME, "draw", drawn))

    opener = moves[0].seat if moves else ME
    if moves and moves[0].kind == "draw":
        moves[:0] = Move(opener, "pass"), Move(1 - opener, "pass")
    deck = [UNKNOWN] * 52
    deck[dealt_places(ME, 1 - opener)], deck[UPCARD_PLACE] = held, first_upcard
    return HandRecord(1 - opener, tuple(deck), tuple(moves))


def _if_known(card: str | None) -> str | None:
    return None if card == UNKNOWN else card


def _turns_that_fill(pile: list[str], pickups: list[str]) -> list[_Turn]:
    """Turns that put every card but the first on the pile.

    The opponent makes as many of `pickups` as there are turns for, and those leave the list.
    """
    turns, seat = [], THEM
    for thrown in reversed(pile[1:]):
        if seat == THEM and pickups:
            turns += [_Turn(THEM, pickups[-1], thrown), _Turn(ME, None, pickups.pop())]
        else:
            turns.append(_Turn(seat, None, thrown))
            seat = 1 - seat
    return turns[::-1]


def _opening_turns(
    later: list[_Turn], mine: list[str], pickups: list[str], first_upcard: str, bottom: str
) -> list[_Turn]:
    """Turns that each take the pile's only card, from the first upcard until `bottom` is thrown.

    A player takes only a card that they still hold, or that they throw in one of the `later` turns.
    """
    seat = 1 - later[0].seat if later else THEM
    throwers = {turn.thrown: turn.seat for turn in later} | {bottom: seat}
    first_taker = ME if first_upcard in mine else throwers.get(first_upcard, THEM)
    thrown_by_them = (card for card, by in throwers.items() if by == THEM and card != bottom)
    spare = [
        [card for card in cards if card not in (first_upcard, UNKNOWN)]
        for cards in (mine, [*thrown_by_them, *pickups])
    ]
    turns, thrown, pickups_left = [], bottom, len(pickups)
    while pickups_left > 0 or seat != first_taker:
        if not spare[seat]:
            raise InputError(
                f"If you took the first upcard, the {first_upcard}, they have had a turn since. "
                "Give the cards that they took, or a smaller stock."
            )
        taken = spare[seat].pop()
        turns.append(_Turn(seat, taken, thrown))
        if seat == THEM:
            pickups_left -= 1
        thrown, seat = taken, 1 - seat
    return [_Turn(first_taker, first_upcard, thrown), *reversed(turns)]


def fill_in_forgotten(hand: HandRecord, seat: int, seed: int) -> HandRecord:
    """A hand that `seat` wrote down, with a random card for each forgotten card of the pile.

    The coach stores a price under the observation that seed 0 gives, so that must not change.
    """
    named = hand.named_cards
    spare = [card for card in NAMES if card not in named]
    random.Random(seed).shuffle(spare)
    deck, moves = list(hand.deck), list(hand.moves)
    if deck[UPCARD_PLACE] == UNKNOWN:
        deck[UPCARD_PLACE] = spare.pop()
    for at, move in enumerate(hand.moves):
        if move.kind != "discard" or move.card is not None:
            continue
        card = spare.pop()
        moves[at] = move._replace(card=card)
        if moves[at - 1] == (seat, "draw", None):  # The seat drew it, and threw it at once.
            moves[at - 1] = Move(seat, "draw", card)
        elif move.seat == seat:  # Or else it was dealt to the seat.
            own = range(52)[dealt_places(seat, hand.dealer)]
            deck[next(place for place in own if deck[place] == UNKNOWN)] = card
    return replace(hand, deck=tuple(deck), moves=tuple(moves))
