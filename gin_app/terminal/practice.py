"""The person's mistakes, dealt again in a terminal."""

from gin_app.session import Session
from gin_app.session.practice import NOTHING_DUE, Puzzle
from gin_app.terminal import drawing, prices
from gin_app.terminal.screen import Screen
from gin_app.text.words import counted
from gin_env.common.errors import InputError

_KEYS = ["[play] Play from here", "[q] Leave"]


def practise(screen: Screen, session: Session) -> None:
    if session.tutor.judge.prices_moves:
        prices.catch_up(session.tutor)
    while puzzle := session.practice.next():
        if not _try(screen, session, puzzle):
            return
    screen.say(NOTHING_DUE)


def _try(screen: Screen, session: Session, puzzle: Puzzle) -> bool:
    """False once the person leaves."""
    position, (mine, theirs) = puzzle.position, puzzle.position.scores
    screen.rule(f"Practice: {counted(puzzle.waiting, 'mistake')} waiting")
    screen.say(f"{position.rules}. The score: {mine}-{theirs}. {puzzle.seen}")
    drawing.draw_cards_in_play(screen, position)
    screen.say(drawing.packed([*drawing.moves_offered(position), *_KEYS]), "cyan")
    while (line := screen.ask("practice> ").lower()) not in ("q", "quit"):
        try:
            if line == "play":
                session.play_from(session.practice.situation(puzzle.number))
                return False
            answer = session.practice.answer(puzzle.number, line)
        except InputError as error:
            screen.say(error, "yellow")
            continue
        screen.say(answer.verdict, "bold green" if answer.right else "bold yellow")
        screen.say(answer.reason)
        prices.draw_options(screen, answer.options, answer.in_points, answer.action)
        return True
    return False
