"""`gin replay`: a record in words."""

from collections.abc import Sequence
from itertools import groupby

from gin_app.coach.hints import Adviser
from gin_app.coach.reviews import Review, Study
from gin_app.coach.situations import moves_of
from gin_app.terminal import prices
from gin_app.terminal.drawing import cards, draw_game_card, draw_score_card, hand_text, row
from gin_app.terminal.review import WORST_SHOWN, draw_step
from gin_app.terminal.screen import Screen
from gin_app.text.hands import arranged
from gin_app.text.names import YOU, made_up_moves, names_in, summary
from gin_app.text.rulebook import rules_title
from gin_app.text.scorecards import game_card, score_card
from gin_app.text.words import called, counted, deeds
from gin_env.records import Record
from gin_env.records.game import RecordedGame
from gin_env.records.model import UPCARD_PLACE


def draw_game(screen: Screen, game: RecordedGame, adviser: Adviser | None) -> None:
    """Each finished hand. An unfinished one stays face down: it may be waiting at a table."""
    names, record = names_in(game), game.record
    study = adviser and Study(record, names, adviser)
    unit = "a single hand" if record.single_hand else f"to {record.rules.target}"
    start = f", from {_standing(names, record.scores)}" if any(record.scores) else ""
    screen.say(f"{rules_title(record.rules)}, {unit}{start}.")
    for index, result in enumerate(game.results):
        screen.rule(f"Hand {index + 1}: {called(names[record.hands[index].dealer])} dealt")
        _draw_moves(screen, record, index + 1, names, gin=result.outcome == "gin")
        draw_score_card(screen, score_card(result, record.rules, names))
        if study:
            _draw_review(screen, study.review(index + 1))
    if game.in_hand:
        made_up = 0 if game.hands_played else made_up_moves(record)
        moves = counted(len(game.hand.moves) - made_up, "move")
        screen.rule(f"Hand {len(record.hands)} is unfinished after {moves}")
    if card := game_card(game, names):
        draw_game_card(screen, card)
    elif game.results and not record.single_hand:
        screen.say(f"\nThe score: {_standing(names, game.scores)}.")


def _standing(names: Sequence[str], scores: Sequence[int]) -> str:
    return f"{names[0]} {scores[0]}, {names[1]} {scores[1]}"


def _draw_moves(
    screen: Screen, record: Record, number: int, names: list[str], *, gin: bool
) -> None:
    """A hand that was set up is shown from its position, without the moves made up to reach it."""
    hand, made_up = record.hands[number - 1], made_up_moves(record) if number == 1 else 0
    held, upcard = [hand.dealt(seat) for seat in range(2)], hand.deck[UPCARD_PLACE]
    if made_up and (start := next((game for game, _ in moves_of(record)), None)):
        screen.say("It began at a chosen position.")
        held, upcard = [start.cards(seat) for seat in range(2)], start.upcard or ""
    for name, own in zip(names, held, strict=True):
        row(screen, name, hand_text(arranged(own)))
    if upcard:
        row(screen, "Upcard", cards([upcard]))
    for seat, turn in groupby(hand.moves[made_up:], lambda move: move.seat):
        if moves := [move for move in turn if move.kind != "done"]:
            screen.say(f"  {deeds(names[seat], moves, gin=gin, on_sets=hand.on_sets)}")


def _draw_review(screen: Screen, reviewed: Review) -> None:
    for at in (at for at, step in enumerate(reviewed.steps) if step.instead):
        draw_step(screen, reviewed, at)
    screen.say()
    for seat, name in enumerate(reviewed.names):
        own = [step for step in reviewed.steps if step.move.seat == seat]
        judged = [step for step in own if step.judged]
        if judged:
            agreed = sum(not step.instead for step in judged)
            moves = counted(len(judged), "move")
            screen.say(f"{reviewed.adviser} agrees with {agreed} of {moves} by {name}.")
        if len(judged) < len(own):
            moves = counted(len(own) - len(judged), "move")
            screen.say(f"Not reviewed, as the record lacks cards: {moves} by {name}.")


def draw_priced_game(screen: Screen, game: RecordedGame, study: Study) -> None:
    """The summary, and each seat's worst moves in their positions. A person gets only their own."""
    prices.work_out(study)
    screen.rule(summary(game))
    report = study.report()
    prices.draw_summary(screen, report)
    for seat in (0,) if study.names[0] == YOU else (0, 1):
        if report.seats[seat].seen:
            worst = report.worst(seat)
            shown = f"; the {WORST_SHOWN} worst follow" if len(worst) > WORST_SHOWN else ""
            screen.say(
                f"\n{study.names[seat]}: {counted(len(worst), 'marked move')}{shown}.", "bold"
            )
            for move in worst[:WORST_SHOWN]:
                review = study.review(move.hand)
                draw_step(screen, review, review.place_of(move.number))
