"""Prices, a game's summary and the grid of cards, as lines of text."""

import time
from collections.abc import Iterable, Mapping, Sequence

from rich.table import Table

from gin_app.cli.console import progress_bar
from gin_app.coach.grid import CAPTIONS, Whereabouts
from gin_app.coach.positions import PricedPosition
from gin_app.coach.prices import PricedMove, amount
from gin_app.coach.reports import Report
from gin_app.coach.review import PlayedMove
from gin_app.coach.rows import WEEKS_TITLE, seat_rows, week_rows
from gin_app.coach.study import Study
from gin_app.coach.weeks import Week
from gin_app.session import Session
from gin_app.session.tutor import Tutor
from gin_app.terminal.screen import Screen
from gin_app.text.names import whose
from gin_app.text.words import SYMBOLS, counted
from gin_env.core.notation import RANKS

GRAPH_WIDTH, GRAPH_ROWS = 72, 11
LATEST = 3  # Games that are priced before the weeks are shown, or practice begins.
LAST_MOVE = 0.5  # Seconds that a score card waits for the price of the hand's last move.
_SHORT = {"yours": "you", "theirs": "they", "other": "opp", "pile": "-"}


def work_out(study: Study, hand: int | None = None) -> None:
    with progress_bar() as show:
        study.work(hand, on_progress=lambda share: show(share, "Looking at the moves"))


def catch_up(tutor: Tutor, games: int = LATEST) -> int:
    with progress_bar() as show:
        return tutor.catch_up(games, lambda share: show(share, "Pricing your latest games"))


def score_card_line(screen: Screen, session: Session) -> str | None:
    end = time.monotonic() + LAST_MOVE * (screen.is_terminal and session.tutor.thinking)
    while (line := session.verdict()) and not line.ready and time.monotonic() < end:
        time.sleep(0.05)
    return line.text if line else None


def figures(screen: Screen, headings: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    """A table whose first column names the rows."""
    table = Table(box=None)
    for at, heading in enumerate(headings):
        table.add_column(screen.text(heading), justify="right" if at else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(screen.text, row))
    return table


def draw_options(
    screen: Screen, options: Sequence[PricedMove], in_points: bool, played: int | None = None
) -> None:
    rows = [
        (
            each.label + " (played)" * (each.action == played),
            f"{each.points:+z.1f}" if in_points else f"{each.win_chance:.1%}",
            f"{amount(each.price, in_points)} +/- {amount(each.error, in_points)}" if at else "",
        )
        for at, each in enumerate(options)
    ]
    headings = ("Points", "Points given up") if in_points else ("Win chance", "Chance given up")
    screen.show(figures(screen, ("Move", *headings), rows))


def draw_played(screen: Screen, move: PlayedMove, before: str = "") -> None:
    grade = f"{move.label}: {move.grade}. " * bool(move.grade)
    screen.say(f"{before}{grade}{move.remark}", "bold yellow" * bool(move.grade))
    if move.reason:
        screen.say(move.reason)


def draw_position(screen: Screen, position: PricedPosition, *, cards: bool) -> None:
    draw_options(screen, position.moves, position.in_points)
    screen.say(position.reason)
    if cards:
        draw_cards(screen, position.cards, position.cards_note)
    screen.say("\nAssumed:", "bold")
    screen.say("\n".join(position.assumed))


def draw_cards(
    screen: Screen, cards: Sequence[Whereabouts], note: str, captions: Mapping[str, str] = CAPTIONS
) -> None:
    places = {place: _SHORT.get(caption, caption) for place, caption in captions.items()}
    screen.say(f"\n{note} '-' is in the pile.")
    screen.say(" " + "".join(f"{rank.replace('T', '10'):>5}" for rank in RANKS), "bold")
    for suit, symbol in enumerate(SYMBOLS.values()):
        line = screen.text(symbol)
        for each in cards[13 * suit : 13 * suit + 13]:
            chance = each.opponent_holds
            style = "bold reverse" if chance >= 0.6 else "bold" if chance >= 0.3 else "dim"
            line.append(f"{places.get(each.place, f'{chance:.0%}'):>5}", style)
        screen.show(line)


def draw_summary(screen: Screen, report: Report) -> None:
    screen.say(report.answer, "bold")
    if rows := seat_rows(report):
        screen.say(f"\n{whose(report.seats[0].name)} chance of winning")
        _draw_graph(screen, report)
        screen.show(figures(screen, rows[0], rows[1:]))
    for note in report.notes:
        screen.say(note)


def _draw_graph(screen: Screen, report: Report) -> None:
    points = report.graph
    width = min(GRAPH_WIDTH, 3 * len(points))
    shown = [points[round(at * (len(points) - 1) / max(width - 1, 1))] for at in range(width)]
    for row in reversed(range(GRAPH_ROWS)):
        share = row / (GRAPH_ROWS - 1)
        blank, label = "." if share == 0.5 else " ", f"{share:.0%}" * (share in (0, 0.5, 1))
        marks = ("*" if round(p.win_chance * (GRAPH_ROWS - 1)) == row else blank for p in shown)
        screen.say(f"{label:>4} |{''.join(marks)}".rstrip())
    axis = ""
    for at, point in enumerate(shown):
        if at and point.hand != shown[at - 1].hand and at > len(axis):
            axis = axis.ljust(at) + str(point.hand)
    screen.say(f"hand  {axis}", "dim")


def draw_worst(screen: Screen, report: Report, seat: int, most: int) -> None:
    worst = report.worst(seat)
    screen.rule(f"{report.seats[seat].name}: {counted(len(worst), 'marked move')}")
    for place, move in enumerate(worst[:most], start=1):
        draw_played(screen, move, f"[{place}] Hand {move.hand}. ")
    if len(worst) > most:
        screen.say(f"And {len(worst) - most} that cost less.")


def draw_weeks(screen: Screen, weeks: Sequence[Week]) -> None:
    if rows := week_rows(weeks):
        screen.rule(WEEKS_TITLE)
        screen.show(figures(screen, rows[0], rows[1:]))
