"""Prices, a game's summary and the grid of cards, as lines of text."""

from collections.abc import Iterable, Sequence

from rich.table import Table

from gin_app.coach.hidden import Whereabouts
from gin_app.coach.positions import PricedPosition
from gin_app.coach.prices import Option
from gin_app.coach.reports import PricedMove, Report
from gin_app.display.costs import amount
from gin_app.display.names import whose
from gin_app.display.words import SYMBOLS, counted
from gin_app.study.figures import seat_rows, week_rows
from gin_app.study.tutor import Week
from gin_app.terminal.screen import Screen
from gin_env.core.notation import RANKS

GRAPH_WIDTH, GRAPH_ROWS = 72, 11
_PLACES = {"hand": "you", "pile": "-", "opponent": "they"}


def figures(screen: Screen, headings: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    """A table whose first column names the rows."""
    table = Table(box=None)
    for at, heading in enumerate(headings):
        table.add_column(screen.text(heading), justify="right" if at else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(screen.text, row))
    return table


def draw_options(
    screen: Screen, options: Sequence[Option], in_points: bool, played: int | None = None
) -> None:
    rows = [
        (
            each.label + " (played)" * (each.action == played),
            f"{each.points:+z.1f}" if in_points else f"{each.win_chance:.1%}",
            f"{amount(each.price, in_points)} +/- {amount(each.error, in_points)}" if at else "",
        )
        for at, each in enumerate(options)
    ]
    screen.show(figures(screen, ("Move", "Points" if in_points else "Wins", "Price"), rows))


def draw_position(screen: Screen, position: PricedPosition, *, cards: bool) -> None:
    draw_options(screen, position.moves, position.in_points)
    screen.say(position.reason)
    if cards:
        draw_cards(screen, position.cards)
    screen.say("\nAssumed:", "bold")
    screen.say("\n".join(position.assumed))


def draw_cards(screen: Screen, cards: Sequence[Whereabouts]) -> None:
    screen.say("\nThe chance in 100 that your opponent holds each card. '-' is in the pile.")
    screen.say(" " + "".join(f"{rank.replace('T', '10'):>5}" for rank in RANKS), "bold")
    for suit, symbol in enumerate(SYMBOLS.values()):
        line = screen.text(symbol)
        for each in cards[13 * suit : 13 * suit + 13]:
            chance = each.opponent_holds
            style = "bold reverse" if chance >= 0.6 else "bold" if chance >= 0.3 else "dim"
            line.append(f"{_PLACES.get(each.place, round(100 * chance)):>5}", style)
        screen.show(line)


def draw_summary(screen: Screen, report: Report) -> None:
    screen.say(report.answer, "bold")
    if rows := seat_rows(report):
        screen.say(f"\n{whose(report.seats[0].name)} chance of winning")
        _draw_graph(screen, report)
        screen.show(figures(screen, rows[0], rows[1:]))
    for seat in report.seats:
        if not seat.seen:
            screen.say(f"{seat.name} is not reviewed, for want of the cards.")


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
        screen.say(f"[{place}] Hand {move.hand}. {verdict(move, report.in_points)}")
        screen.say(move.reason, "dim")
    if len(worst) > most:
        screen.say(f"And {len(worst) - most} that cost less.")


def verdict(move: PricedMove, in_points: bool) -> str:
    cost = amount(move.price, in_points)
    return f"{move.label}: {move.grade}, cost {cost}. Best: {move.options[0].label}."


def draw_weeks(screen: Screen, weeks: Sequence[Week]) -> None:
    if rows := week_rows(weeks):
        screen.rule("Your loss per decision, less moves made after a hint")
        screen.show(figures(screen, rows[0], rows[1:]))
