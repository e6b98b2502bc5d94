"""The coach's figures as rows of text, the same at both tables. The first row is the headings."""

from collections.abc import Sequence
from datetime import date

from gin_app.coach.prices import KINDS, amount, graded
from gin_app.coach.reports import Report, SeatReport
from gin_app.coach.weeks import Week
from gin_app.text.names import title_of

Rows = list[tuple[str, ...]]

WEEKS_SHOWN = 12
WEEKS_TITLE = f"Points lost per decision, without hints: your last {WEEKS_SHOWN} weeks"


def seat_rows(report: Report) -> Rows:
    """A column for each seat whose view the record gives."""
    columns = [_column(seat, report.in_points) for seat in report.seats if seat.seen]
    return [(label, *(each[label] for each in columns)) for label in columns[0]] if columns else []


def _column(seat: SeatReport, in_points: bool) -> dict[str, str]:
    marks = [graded(grade, number) for grade, number in seat.grades.items() if number]
    return {
        "": seat.name,
        "Given up in play" if in_points else "Win chance given up": amount(seat.loss, in_points),
        **{f"  in {kind}s": amount(seat.kinds[kind].loss, in_points) for kind in KINDS},
        "Real decisions": str(seat.decisions),
        "Points lost on each": f"{seat.points_per_decision:.2f}",
        "Marked": "\n".join(marks) or "nothing",
        "Played like": _level(seat.played_like),
    }


def week_rows(weeks: Sequence[Week]) -> Rows:
    rows: Rows = [
        (
            date.fromisoformat(week.monday).strftime("%d %b") + ", single hands" * week.in_points,
            str(week.decisions),
            *("-" if x is None else f"{x:.2f}" for x in (week.points, *week.kinds_points.values())),
            _level(week.played_like),
        )
        for week in weeks[-WEEKS_SHOWN:]
    ]
    headings = "Week of", "Moves", "All", *(f"{kind.title()}s" for kind in KINDS), "Like"
    return [headings, *rows] if rows else []


def _level(name: str | None) -> str:
    return title_of(name) if name else "-"
