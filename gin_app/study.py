"""The coach from Python: any position, any game, any agent, and a person's own games.

docs/coach.md and docs/report.md describe what these give.
"""

import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from agents.loading import ONNX_SUFFIX, SUFFIX, AgentName, find_player
from agents.players import Player
from gin_app.coach.habits import AGENT, PAGE_MARK, Report, Tally
from gin_app.coach.hidden_cards import Whereabouts, grid_of
from gin_app.coach.positions import assumptions, set_up
from gin_app.coach.prices import PricedMove, Search
from gin_app.coach.reasons import reason
from gin_app.coach.reviews import Progress, Study
from gin_app.coach.summaries import Summary
from gin_app.session.tutor import Tutor
from gin_app.text.names import names_in, player_title, title_of
from gin_app.text.words import counted, listed, pretty
from gin_env.common.errors import InputError, find_name, whole_number
from gin_env.common.files import contains, output_path, user_path, write_atomically
from gin_env.core.notation import CardText
from gin_env.core.rules import Rules
from gin_env.records import Record
from gin_env.records.game import RecordedGame
from gin_env.records.model import UNKNOWN
from gin_env.records.reading import games_in, read_text

__all__ = ["Tutor", "analyse_position", "report", "review_game"]

REPORT_GAMES, REPORT_OPPONENT = 200, "sharp"
NETWORK_SUFFIXES = (SUFFIX, ONNX_SUFFIX, ".zip", ".pt")


@dataclass(frozen=True, kw_only=True)
class PricedPosition:
    in_points: bool
    moves: tuple[PricedMove, ...]  # Best first.
    reason: str
    assumed: tuple[str, ...]
    cards: tuple[Whereabouts, ...]
    cards_note: str
    judge: str


def analyse_position(
    hand: CardText,
    pile: CardText = "",
    *,
    they_took: CardText = "",
    stock: int | None = None,
    scores: Sequence[int] | None = None,
    rules: Rules | str = "birch-cove",
    single_hand: bool = False,
    budget: int | None = None,
    seed: int = 0,
    first_upcard: str | None = None,
    took: bool = False,
) -> PricedPosition:
    """Price every move of a position that is given from memory.

    A `hand` of ten cards asks for a draw. One of eleven asks for a throw, and ends with the card
    just drawn or, with `took`, just taken from the pile. `pile` runs from the bottom to the upcard,
    and may leave out forgotten cards. `scores` are yours and then your opponent's.
    """
    judge = Search(budget, seed)
    situation = set_up(hand, pile, they_took, stock, scores, rules, single_hand, first_upcard, took)
    verdict, grid = judge.advise(situation), grid_of(situation)
    assumed = assumptions(
        situation, stock_given=stock is not None, upcard_given=first_upcard is not None
    )
    return PricedPosition(
        in_points=single_hand,
        moves=verdict.options,
        reason=reason(situation.view, verdict),
        assumed=tuple(map(pretty, assumed)),
        cards=grid.cards,
        cards_note=grid.note,
        judge=judge.name,
    )


def review_game(
    record: Record, *, budget: int | None = None, on_progress: Progress = lambda share: None
) -> Summary:
    """Price every move of a game for which the record gives what its player saw."""
    if not isinstance(record, Record):
        raise InputError("A game to review is a Record, as from gin_env.records.read.")
    study = Study(record, names_in(RecordedGame(record)), Search(budget))
    return study.summary(len(record.hands), on_progress)


def report(
    source: AgentName | Record | Iterable[Record],
    vs: AgentName | None = None,
    *,
    games: int | None = None,
    seed: int = 0,
    rules: Rules | str | None = None,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    on_progress: Callable[[float, str], object] = lambda share, words: None,
) -> Report:
    """Find where an agent loses its points, and the habits that cost it most.

    If `source` is an agent, it plays `games` games (200) against `vs` (Sharp), on mirrored deals.
    If it is a record's path or some records, the report is on the first game's player A, in the
    first `games` games (all). `vs` then picks the games against one opponent, by name.

    The page is written to `out`, if that is given. `on_progress` hears a share and a few words.
    """
    page = (
        None if out is None else output_path(out, overwrite=overwrite, is_ours=contains(PAGE_MARK))
    )
    most = None if games is None else whole_number("games", games, 1)
    tally = Tally()

    def pricing(share: float) -> None:
        on_progress(0.9 * share, "Pricing the decisions")

    if isinstance(subject := _player_or_records(source, pricing), Player):
        opponent, size = find_player(vs or REPORT_OPPONENT), most or REPORT_GAMES
        for index, record in enumerate(_play(subject, opponent, size, rules or Rules(), seed)):
            tally.add(index + 1, record, seat=index % 2)
            pricing((index + 1) / size)
        names, notes = (title_of(subject.name), title_of(opponent.name)), list[str]()
    elif rules is not None:
        raise InputError("A record has its own rules, so none can be given for it.")
    else:
        names, notes = _add_records(tally, subject, None if vs is None else str(vs), most)

    found = tally.report(names, notes, lambda x: on_progress(0.9 + x / 10, "Checking by search"))
    if page:
        write_atomically(page, found.page().encode(errors="replace"))
    return found


def _play(
    agent: Player, opponent: Player, games: int, rules: Rules | str, seed: int
) -> Iterator[Record]:
    """The games that `gin eval` plays with these settings. The agent has seat 0 in every other."""
    from agents.arena.matches import match_of  # A review has no need of the arena.
    from agents.arena.recording import play_recorded

    match = match_of(games=games, hands=None, rules=rules, seed=seed).between(agent, opponent)
    with agent.closing(), opponent.closing():
        for batch in match.batches():
            yield from play_recorded(agent, opponent, match, batch)[1]


def _player_or_records(source: object, on_progress: Progress) -> Player | Iterable[Record]:
    """A file is a record if it is not an agent, nor named like a network that cannot be loaded."""
    if isinstance(source, Record):
        return [source]
    if not isinstance(source, str | os.PathLike | type):
        if not isinstance(source, Iterable):
            raise InputError(f"A report is on an agent or on records, not on {source!r}.")
        return source
    try:
        return find_player(source)
    except InputError:
        path = user_path(str(source))
        is_file = os.path.isfile(path)  # noqa: PTH113 (This one allows a name too long for a path.)
        if path.suffix == ".gin" or (is_file and path.suffix.lower() not in NETWORK_SUFFIXES):
            return _read(path, on_progress)
        raise


def _read(path: Path, on_progress: Progress) -> Iterator[Record]:
    for game in games_in(read_text(path), path, on_progress):
        if isinstance(game, InputError):
            raise game
        yield game.record


def _add_records(
    tally: Tally, records: Iterable[Record], vs: str | None, most: int | None
) -> tuple[tuple[str, str], list[str]]:
    """Returns the names of the player and of the opponents, and a note on any games left out."""
    player, opponents, others = None, dict[str, None](), 0
    for number, record in enumerate(itertools.islice(records, most), start=1):
        if not isinstance(record, Record):
            raise InputError("A game to report on is a Record, as from gin_env.records.read.")
        finished = replace(record, hands=tuple(hand for hand in record.hands if hand.score))
        seats = [s for s in range(2) if vs is None or find_name(vs, [record.players[1 - s]])]
        if player is None and seats and finished.hands:
            # A game that was written down from one seat gives only that seat's cards.
            seats.sort(key=lambda seat: UNKNOWN in finished.hands[0].dealt(seat))
            player = record.players[seats[0]]
        seat = next((seat for seat in seats if record.players[seat] == player), None)
        if seat is None or not finished.hands:
            others += 1
            continue
        tally.add(number, finished, seat)
        opponents[player_title(record.players[1 - seat])] = None

    if player is None:
        against = "" if vs is None else f" against {vs}"
        raise InputError(f"The record has no game{against} with a finished hand.")
    if not tally.seen[AGENT]:
        raise InputError(f"The record never gives all that {player} saw, so no move has a price.")
    opponent = listed(opponents) if len(opponents) <= 3 else counted(len(opponents), "opponent")
    left_out = f"Left out: {counted(others, 'game')} of other players, or with no finished hand."
    return (player_title(player), opponent), [left_out] if others else []
