"""The coach's dialogues: stepping through a hand, a game's summary, past games, and practice."""

from gin_app.coach.reviews import Review, Study
from gin_app.session import Session
from gin_app.session.practice import NOTHING_DUE
from gin_app.terminal import drawing, prices
from gin_app.terminal.drawing import cards, draw_hint, draw_score_card, hand_text, packed, row
from gin_app.terminal.screen import Screen
from gin_app.text.names import PERSON, spoken
from gin_app.text.words import counted
from gin_env.common.errors import InputError, whole_number

WORST_SHOWN = 5
GAMES_SHOWN = 30


def draw_step(screen: Screen, review: Review, at: int) -> None:
    step = review.steps[at]
    screen.rule(f"Review: move {at + 1} of {len(review.steps)} in hand {review.hand}")
    for seat in (1, 0):
        knocked = step.knock and seat != step.move.seat
        hand = step.knock.hand if step.knock and knocked else step.hands[seat]
        row(screen, review.names[seat], hand_text(hand, [step.drawn]))
    row(screen, "Pile", f"{cards([step.upcard]) if step.upcard else 'empty'}   stock {step.stock}")
    screen.say(step.text, "bold")
    if step.price:
        prices.draw_played(screen, step.price)
        prices.draw_options(screen, step.price.options, review.in_points, step.price.action)
    elif step.instead:
        draw_hint(screen, step.instead, "would have played")
    else:
        screen.say(step.remark)


def review(screen: Screen, session: Session, hand: int | None, *, last_game: bool) -> None:
    """Unless a hand is named, a finished game that is priced opens on its summary."""
    study = session.study(last_game=last_game, advised=True)
    if study.judge.prices_moves and hand is None and (last_game or session.position().game_card):
        review_game(screen, session, study)
    else:
        _step_through(screen, session, study, study.hands_finished if hand is None else hand)


def _step_through(
    screen: Screen, session: Session, study: Study, hand: int, number: int | None = None
) -> bool:
    """Start at the move with that `number`, or else at the worst one.

    Returns True if the person has gone to play from one of the hand's positions. The hand's
    result comes first, so that it is seen however soon the person leaves.
    """
    prices.work_out(study, hand)
    review = study.review(hand, session.settings.sort)
    screen.rule(f"The result of hand {review.hand}")
    draw_score_card(screen, review.score_card)
    steps, worst = review.steps, review.worst
    jump = "[j] Next worst" if review.priced else "[j] Jump to the next difference"
    keys = ["[Enter] Next", "[b] Back", jump, "[c] Where the cards are", "[play] Play from here"]
    at = worst[0] if worst else 0
    if number is not None:
        at = review.place_of(number)
    while at < len(steps):
        draw_step(screen, review, at)
        screen.say(packed([*keys, "[q] Leave"]), "cyan")
        match screen.ask("review> ").lower():
            case "" | "n" | "next":
                at += 1
            case "b" | "back":
                at = max(at - 1, 0)
            case "j" | "jump" if worst:
                at = worst[(worst.index(at) + 1) % len(worst) if at in worst else 0]
            case "j" | "jump" if review.priced:
                screen.say(spoken("No move of $yours is marked.", review.names[0]), "yellow")
            case "j" | "jump":
                if later := [place for place in range(at + 1, len(steps)) if steps[place].instead]:
                    at = later[0]
                else:
                    screen.say("There are no more differences.", "yellow")
            case "c" | "cards" if steps[at].judged:
                grid = study.grid(hand, steps[at].number)
                prices.draw_cards(screen, grid.cards, grid.note, grid.captions)
            case "play":
                session.play_from(study.situation(hand, steps[at].number))
                return True
            case "q" | "quit":
                break
            case _:
                screen.say("That is not one of the review's keys.", "yellow")
    return False


def review_game(screen: Screen, session: Session, study: Study) -> None:
    """The summary and the person's worst moves, each of which can be opened."""
    prices.work_out(study)
    report, playing = study.report(), False
    worst, shown = report.worst(PERSON), WORST_SHOWN
    screen.rule("The summary")
    prices.draw_summary(screen, report)
    while not playing:
        screen.rule(f"{study.names[PERSON]}: {counted(len(worst), 'marked move')}")
        for place, move in enumerate(worst[:shown], start=1):
            prices.draw_played(screen, move, f"[{place}] Hand {move.hand}. ")
        keys = ["[1] Open that move"] if worst else []
        if len(worst) > shown:
            screen.say(f"And {len(worst) - shown} that cost less.")
            keys.append("[a] List them all")
        screen.say(packed([*keys, "[r 1] A whole hand", "[q] Leave"]), "cyan")
        match screen.ask("summary> ").lower().split():
            case [] | ["q" | "quit"]:
                return
            case ["a" | "all"]:
                shown = len(worst)
            case [number] if number in map(str, range(1, len(worst) + 1)):
                move = worst[int(number) - 1]
                playing = _step_through(screen, session, study, move.hand, move.number)
            case ["r", number] if number in map(str, range(1, study.hands_finished + 1)):
                playing = _step_through(screen, session, study, int(number), 0)
            case _:
                screen.say("That is not one of the summary's keys.", "yellow")


def list_past_games(screen: Screen, session: Session, *, all_of_them: bool) -> None:
    if not (games := session.tutor.past_games(2**31 if all_of_them else GAMES_SHOWN + 1)):
        raise InputError("No game has a finished hand yet.")
    for place, game in enumerate(games if all_of_them else games[:GAMES_SHOWN], start=1):
        screen.say(f"[past {place}] {game.label}")
    if not all_of_them and len(games) > GAMES_SHOWN:
        screen.say("[past all] The earlier ones too", "cyan")


def review_past_game(screen: Screen, session: Session, number: object) -> None:
    place = whole_number("The game", number, 1)
    if len(games := session.tutor.past_games(place)) < place:
        raise InputError(f"There is no game {place} among the {len(games)} with a finished hand.")
    review_game(screen, session, session.tutor.study(games[-1].name))


def practise(screen: Screen, session: Session) -> None:
    """Deal the person's mistakes again, until none is due or they leave."""
    if session.tutor.judge.prices_moves:
        prices.catch_up(session.tutor)
    while puzzle := session.practice.next():
        position, (mine, theirs) = puzzle.position, puzzle.position.scores
        screen.rule(f"Practice: {counted(puzzle.waiting, 'mistake')} waiting")
        screen.say(f"{position.rules}. The score: {mine}-{theirs}. {puzzle.seen}")
        drawing.draw_cards_in_play(screen, position)
        keys = [*drawing.moves_offered(position), "[play] Play from here", "[q] Leave"]
        screen.say(packed(keys), "cyan")
        answer = None
        while answer is None:
            if (line := screen.ask("practice> ").lower()) in ("q", "quit"):
                return
            try:
                if line == "play":
                    session.play_from(session.practice.situation(puzzle.number))
                    return
                answer = session.practice.answer(puzzle.number, line)
            except InputError as error:
                screen.say(error, "yellow")
        screen.say(answer.verdict, "bold green" if answer.right else "bold yellow")
        screen.say(answer.reason)
        prices.draw_options(screen, answer.options, answer.in_points, answer.action)
    screen.say(NOTHING_DUE)
