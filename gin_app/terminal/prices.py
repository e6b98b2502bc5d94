"""The coach's figures as lines of text: prices, the grid of cards, summaries and weeks."""

import time
from collections.abc import Mapping, Sequence

from rich.table import Table

from gin_app.coach.hidden_cards import CAPTIONS, Whereabouts
from gin_app.coach.prices import PricedMove, amount
from gin_app.coach.reviews import Study
from gin_app.coach.summaries import PlayedMove, Rows, Summary
from gin_app.console import progress_bar
from gin_app.session import Session
from gin_app.session.tutor import WEEKS_TITLE, Tutor
from gin_app.terminal.screen import Screen
from gin_app.text.names import whose
from gin_app.text.words import SYMBOLS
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
    patience = LAST_MOVE if screen.is_terminal and session.tutor.thinking else 0
    end = time.monotonic() + patience
    while (line := session.verdict()) and not line.ready and time.monotonic() < end:
        time.sleep(0.05)
    return line.text if line else None


def draw_figures(screen: Screen, rows: Rows) -> None:
    """A table whose first row has the headings, and whose first column names the rows."""
    table = Table(box=None)
    for at, heading in enumerate(rows[0]):
        table.add_column(screen.text(heading), justify="right" if at else "left", overflow="fold")
    for row in rows[1:]:
        table.add_row(*map(screen.text, row))
    screen.show(table)


def draw_options(
    screen: Screen, options: Sequence[PricedMove], in_points: bool, played: int | None = None
) -> None:
    rows = [
        (
            f"{each.label} (played)" if each.action == played else each.label,
            f"{each.points:+z.1f}" if in_points else f"{each.win_chance:.1%}",
            f"{amount(each.price, in_points)} +/- {amount(each.error, in_points)}" if at else "",
        )
        for at, each in enumerate(options)
    ]
    headings = ("Points", "Points given up") if in_points else ("Win chance", "Chance given up")
    draw_figures(screen, [("Move", *headings), *rows])


def draw_played(screen: Screen, move: PlayedMove, before: str = "") -> None:
    if move.grade:
        screen.say(f"{before}{move.label}: {move.grade}. {move.remark}", "bold yellow")
        screen.say(move.reason)
    else:
        screen.say(f"{before}{move.remark}")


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


def draw_summary(screen: Screen, summary: Summary) -> None:
    screen.say(summary.answer, "bold")
    if rows := summary.rows():
        screen.say(f"\n{whose(summary.seats[0].name)} chance of winning")
        _draw_graph(screen, summary)
        draw_figures(screen, rows)
    for note in summary.notes:
        screen.say(note)


def _draw_graph(screen: Screen, summary: Summary) -> None:
    points = summary.graph
    width = min(GRAPH_WIDTH, 3 * len(points))
    shown = [points[round(at * (len(points) - 1) / max(width - 1, 1))] for at in range(width)]
    for row in reversed(range(GRAPH_ROWS)):
        share = row / (GRAPH_ROWS - 1)
        blank = "." if share == 0.5 else " "
        label = f"{share:.0%}" if share in (0, 0.5, 1) else ""
        marks = ("*" if round(p.win_chance * (GRAPH_ROWS - 1)) == row else blank for p in shown)
        screen.say(f"{label:>4} |{''.join(marks)}".rstrip())
    axis = ""
    for at, point in enumerate(shown):
        if at and point.hand != shown[at - 1].hand and at > len(axis):
            axis = axis.ljust(at) + str(point.hand)
    screen.say(f"hand  {axis}", "dim")


def draw_weeks(screen: Screen, tutor: Tutor) -> None:
    if rows := tutor.week_rows():
        screen.rule(WEEKS_TITLE)
        draw_figures(screen, rows)
