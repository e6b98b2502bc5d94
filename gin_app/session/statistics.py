"""How the person has fared against each opponent."""

import re
from dataclasses import dataclass

from gin_app.console import printable
from gin_app.session.database import Change, Database
from gin_app.session.saves import Save
from gin_app.text.names import BOT, PERSON, title_of


@dataclass(frozen=True)
class Standing:
    """The totals against one opponent. Single hands count as hands, but not as games."""

    opponent: str
    title: str
    games: int
    games_won: int
    hands: int
    hands_won: int
    gins: int
    undercuts: int
    points: int
    points_against: int


def result_of(save: Save) -> Change:
    """The change that enters a game's finished hands, in place of any earlier entry for it."""
    game = save.game
    won = [result.outcome for result in game.results if result.winner == PERSON]
    whole_game = game.over and not game.record.single_hand
    row = (
        save.name,
        printable(save.settings.opponent),
        whole_game,
        whole_game and game.winner == PERSON,
        len(game.results),
        len(won),
        won.count("gin") + won.count("big_gin"),
        won.count("undercut"),
        sum(result.points for result in game.results if result.winner == PERSON),
        sum(result.points for result in game.results if result.winner == BOT),
    )
    return "INSERT OR REPLACE INTO results VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", [row]


def standings(database: Database) -> list[Standing]:
    """In the order of the opponents' names, with Level 2 before Level 10."""
    rows = database.read(
        "SELECT opponent, total(games), total(games_won), total(hands), total(hands_won),"
        " total(gins), total(undercuts), total(points), total(points_against)"
        " FROM results GROUP BY opponent"
    )
    found = [Standing(str(name), title_of(str(name)), *map(int, sums)) for name, *sums in rows]
    return sorted(found, key=lambda standing: _with_padded_numbers(standing.opponent))


def remark(database: Database) -> str | None:
    """Why the statistics are empty, or may not be whole."""
    counted = database.read("SELECT 1 FROM results LIMIT 1")
    damaged = database.path.with_name("damaged")
    if database.trouble:
        return database.trouble
    if any(damaged.glob("statistics*.json")) or any(damaged.glob(f"{database.path.stem}*.sqlite")):
        return f"Earlier statistics were damaged, and are kept in {damaged}."
    return None if counted else "No hand has been counted yet."


def _with_padded_numbers(name: str) -> str:
    return re.sub(r"[0-9]+", lambda number: number[0].zfill(20), name)
