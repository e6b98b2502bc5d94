"""The coach at the terminal table: reviews, past games and practice."""

import time

from gin_app.console import progress_bar
from gin_app.display.names import PERSON
from gin_app.display.opponents import described
from gin_app.display.words import counted
from gin_app.session import Session
from gin_app.session.practice import NOTHING_DUE, Puzzle
from gin_app.study.study import Study
from gin_app.terminal import drawing, pricing
from gin_app.terminal.reviewing import step_through
from gin_app.terminal.screen import Screen
from gin_env.errors import InputError, whole_number

WORST_SHOWN = 5
LAST_MOVE = 0.5  # Seconds that a score card waits for the price of the hand's last move.


def work_out(study: Study, hand: int | None = None) -> None:
    with progress_bar() as show:
        study.work(hand, on_progress=lambda share: show(share, "Pricing the moves"))


def review(screen: Screen, session: Session, hand: int | None, *, last_game: bool) -> None:
    """Unless a hand is named, a finished game opens on its summary."""
    if not session.prices_moves:
        return step_through(screen, session.review_hand(hand, last_game=last_game))
    study, sort = session.study(last_game=last_game), session.settings.sort
    if hand is None and (last_game or session.position().game_card):
        return review_game(screen, study, sort)
    return review_hand(screen, study, hand, sort)


def review_hand(
    screen: Screen, study: Study, hand: int | None, sort: str, at: int | None = None
) -> None:
    work_out(study, hand := study.hands_finished if hand is None else hand)
    step_through(screen, study.review(hand, sort), at, lambda move: study.cards(hand, move))


def review_game(screen: Screen, study: Study, sort: str) -> None:
    """The summary and the person's worst moves, each of which can be opened."""
    work_out(study)
    report = study.report()
    worst = report.worst(PERSON)[:WORST_SHOWN]
    screen.rule("The summary")
    pricing.draw_summary(screen, report)
    while True:
        pricing.draw_worst(screen, report, PERSON, WORST_SHOWN)
        screen.say("[1] Open that move  " * bool(worst) + "[r 1] A whole hand  [q] Leave", "cyan")
        match screen.ask("summary> ").lower().split():
            case [] | ["q" | "quit"]:
                return
            case [number] if number in _numbers(len(worst)):
                move = worst[int(number) - 1]
                review_hand(screen, study, move.hand, sort, move.number)
            case ["r", number] if number in _numbers(study.hands_finished):
                review_hand(screen, study, int(number), sort, 0)
            case _:
                screen.say("That is not one of the summary's keys.", "yellow")


def _numbers(most: int) -> list[str]:
    return [str(number) for number in range(1, most + 1)]


def score_card_line(screen: Screen, session: Session) -> str | None:
    end = time.monotonic() + LAST_MOVE * (screen.is_terminal and session.tutor.thinking)
    while (line := session.verdict()) and not line.ready and time.monotonic() < end:
        time.sleep(0.05)
    return line.text if line else None


def past_games(screen: Screen, session: Session, number: object = None) -> None:
    """List them, or review one."""
    if not (games := session.tutor.past_games()):
        raise InputError("No game has a finished hand yet.")
    if number is None:
        for place, game in enumerate(games, start=1):
            screen.say(f"[past {place}] {game.label}")
    else:
        name = games[whole_number("The game", number, 1, len(games)) - 1].name
        review_game(screen, session.tutor.study(name), session.settings.sort)


def draw_opponents(screen: Screen, session: Session) -> None:
    for each in sorted(map(described, session.opponents), key=lambda each: each.rating or 0):
        screen.say(f"{each.name:12} {each.rating or '':>4}  {each.words}")


def practise(screen: Screen, session: Session) -> None:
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
    screen.say(drawing.packed([*drawing.moves_offered(position), "[q] Leave"]), "cyan")
    while (line := screen.ask("practice> ")).lower() not in ("q", "quit"):
        try:
            answer = session.practice.answer(puzzle.number, line)
        except InputError as error:
            screen.say(error, "yellow")
            continue
        screen.say(answer.verdict, "bold green" if answer.right else "bold yellow")
        screen.say(answer.reason)
        pricing.draw_options(screen, answer.options, answer.in_points, answer.action)
        return True
    return False
