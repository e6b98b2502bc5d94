"""Prices, a game's summary and the grid of cards, as lines of text."""

from collections.abc import Iterable, Sequence

from rich.table import Table

from gin_app.coach.hidden import Whereabouts
from gin_app.coach.positions import PricedPosition
from gin_app.coach.prices import Option
from gin_app.coach.reports import PricedMove, Report, SeatReport
from gin_app.display.costs import KINDS, amount, graded
from gin_app.display.opponents import described
from gin_app.display.words import SYMBOLS, counted
from gin_app.terminal.screen import Screen
from gin_env.core.notation import RANKS

GRAPH_WIDTH, GRAPH_ROWS = 72, 7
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
    if not (seats := [seat for seat in report.seats if seat.seen]):
        return
    screen.say(f"\n{report.seats[0].name}: the chance of winning")
    _draw_graph(screen, report)
    columns = [_column(seat, report.in_points) for seat in seats]
    rows = [(label, *(column[label] for column in columns)) for label in columns[0]]
    screen.show(figures(screen, ("", *(seat.name for seat in seats)), rows))
    for seat in report.seats:
        if not seat.seen:
            screen.say(f"{seat.name} is not reviewed, for want of the cards.")


def _column(seat: SeatReport, in_points: bool) -> dict[str, str]:
    marks = [graded(grade, number) for grade, number in seat.grades.items() if number]
    level = described(seat.played_like) if seat.played_like else None
    return {
        "Luck of the cards": amount(seat.luck, in_points, signed=True),
        "Given up in play": amount(seat.loss, in_points),
        **{f"  in {kind}s": amount(seat.kinds[kind].loss, in_points) for kind in KINDS},
        "Real decisions": str(seat.decisions),
        "Loss per decision": amount(seat.loss_per_decision, in_points, digits=2),
        "Marked": "\n".join(marks) or "nothing",
        **({} if in_points else {"Played like": level.title if level else "too few moves"}),
    }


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
    for move in worst[:most]:
        screen.say(f"Hand {move.hand}, move {move.number + 1}. {verdict(move, report.in_points)}")
        screen.say(f"  {move.reason}", "dim")
    if len(worst) > most:
        screen.say(f"And {len(worst) - most} that cost less.")


def verdict(move: PricedMove, in_points: bool) -> str:
    cost = amount(move.price, in_points)
    return f"{move.label}: {move.grade}, cost {cost}. Best: {move.options[0].label}."
