"""The coach's figures as rows of text, the same at both tables. The first row is the headings."""

from collections.abc import Sequence
from datetime import date

from gin_app.coach.reports import Report, SeatReport
from gin_app.display.costs import KINDS, amount, graded
from gin_app.display.names import title_of
from gin_app.study.tutor import Week

Rows = list[tuple[str, ...]]

WEEKS_SHOWN = 12


def seat_rows(report: Report) -> Rows:
    """A column for each seat whose view the record gives."""
    columns = [_column(seat, report.in_points) for seat in report.seats if seat.seen]
    return [(label, *(each[label] for each in columns)) for label in columns[0]] if columns else []


def _column(seat: SeatReport, in_points: bool) -> dict[str, str]:
    marks = [graded(grade, number) for grade, number in seat.grades.items() if number]
    return {
        "": seat.name,
        "Luck of the cards": amount(seat.luck, in_points, signed=True),
        "Given up in play": amount(seat.loss, in_points),
        **{f"  in {kind}s": amount(seat.kinds[kind].loss, in_points) for kind in KINDS},
        "Real decisions": str(seat.decisions),
        "Loss per decision": amount(seat.loss_per_decision, in_points, digits=2),
        "Marked": "\n".join(marks) or "nothing",
        **({} if in_points else {"Played like": _level(seat.played_like)}),
    }


def week_rows(weeks: Sequence[Week]) -> Rows:
    def loss(value: float | None, week: Week) -> str:
        return "-" if value is None else amount(value, week.in_points, digits=2)

    rows: Rows = [
        (
            date.fromisoformat(week.monday).strftime("%d %b"),
            str(week.decisions),
            *(loss(value, week) for value in (week.loss, *week.kinds.values())),
            _level(week.played_like),
        )
        for week in weeks[-WEEKS_SHOWN:]
    ]
    headings = "Week of", "Moves", "All", *(f"{kind.title()}s" for kind in KINDS), "Like"
    return [headings, *rows] if rows else []


def _level(name: str | None) -> str:
    return title_of(name) if name else "-"
