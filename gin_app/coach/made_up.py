"""A legal hand that leads to a given position, as one seat would have written it down."""

from typing import NamedTuple

from gin_env.common.errors import InputError
from gin_env.records import HandRecord, Move
from gin_env.records.model import UNKNOWN, UPCARD_PLACE, dealt_places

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
    """The cards are as my turn began, with "?" for each forgotten one of the pile.

    `theirs` are the pickups that they still hold. I may since have `drawn` a card, or taken one.
    """
    pickups = [card for card in theirs if card != first_upcard]
    turns = _turns(pile, pickups)
    if pickups or first_upcard != pile[0]:
        turns[:0] = _opening(turns, mine, pickups, first_upcard, pile[0])
    held, moves = list(mine), list[Move]()
    for at, (seat, taken, thrown) in reversed(list(enumerate(turns))):
        earlier = [turn.taken for turn in turns[:at] if turn.seat == seat]
        card = taken
        if seat == ME:  # I drew what I threw, unless I had taken that earlier.
            held.append(thrown)
            card = taken or next(c for c in reversed(held) if c not in earlier)
            held.remove(card)
        pickup = Move(seat, "take" if taken else "draw", _known(card))
        moves[:0] = pickup, Move(seat, "discard", _known(thrown))
    if drawn or took:
        moves.append(Move(ME, "take", pile[-1]) if took else Move(ME, "draw", drawn))
    opener = moves[0].seat if moves else ME
    if moves and moves[0].kind == "draw":
        moves[:0] = Move(opener, "pass"), Move(1 - opener, "pass")
    deck = [UNKNOWN] * 52
    deck[dealt_places(ME, 1 - opener)], deck[UPCARD_PLACE] = held, first_upcard
    return HandRecord(1 - opener, tuple(deck), tuple(moves))


def _known(card: str | None) -> str | None:
    return None if card == UNKNOWN else card


def _turns(pile: list[str], theirs: list[str]) -> list[_Turn]:
    """Those that put every card on the pile but the first. They use up `theirs`, the last first."""
    turns, seat = [], THEM
    for thrown in reversed(pile[1:]):
        if seat == THEM and theirs:
            turns += [_Turn(THEM, theirs[-1], thrown), _Turn(ME, None, theirs.pop())]
        else:
            turns.append(_Turn(seat, None, thrown))
            seat = 1 - seat
    return turns[::-1]


def _opening(
    later: list[_Turn], mine: list[str], theirs: list[str], first_upcard: str, bottom: str
) -> list[_Turn]:
    """Turns that each take the pile's only card, from the first upcard until `bottom` is thrown.

    A card that is taken is one that its taker still holds, or goes on to throw.
    """
    seat = 1 - later[0].seat if later else THEM
    throwers = {turn.thrown: turn.seat for turn in later} | {bottom: seat}
    taker = ME if first_upcard in mine else throwers.get(first_upcard, THEM)
    thrown_by_them = (card for card, by in throwers.items() if by == THEM and card != bottom)
    spare = [
        [card for card in cards if card not in (first_upcard, UNKNOWN)]
        for cards in (mine, [*thrown_by_them, *theirs])
    ]
    turns, thrown, owed = [], bottom, len(theirs)
    while owed > 0 or seat != taker:
        if not spare[seat]:
            raise InputError(
                f"If you took the first upcard, the {first_upcard}, they have had a turn since. "
                "Give the cards that they took, or a smaller stock."
            )
        turns.append(_Turn(seat, spare[seat].pop(), thrown))
        thrown, owed, seat = str(turns[-1].taken), owed - (seat == THEM), 1 - seat
    return [_Turn(taker, first_upcard, thrown), *reversed(turns)]
