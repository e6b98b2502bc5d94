"""`gin replay`: a record in words."""

from collections.abc import Sequence
from itertools import groupby

from gin_app.coach.judges import Adviser
from gin_app.coach.review import Review
from gin_app.coach.study import Study
from gin_app.terminal import pricing
from gin_app.terminal.drawing import cards, draw_game_card, draw_score_card, hand_text, row
from gin_app.terminal.reviewing import WORST_SHOWN, draw_step
from gin_app.terminal.screen import Screen
from gin_app.text.hands import arranged
from gin_app.text.names import YOU, names_in, summary
from gin_app.text.rulebook import rules_title
from gin_app.text.scorecards import game_card, score_card
from gin_app.text.words import called, counted, deeds
from gin_env.records import HandRecord
from gin_env.records.game import RecordedGame
from gin_env.records.model import UPCARD_PLACE


def draw_game(screen: Screen, game: RecordedGame, adviser: Adviser | None) -> None:
    """Each finished hand. An unfinished one stays face down: it may be waiting at a table."""
    names, record = names_in(game), game.record
    study = adviser and Study(record, names, adviser)
    unit = "a single hand" if record.single_hand else f"to {record.rules.target}"
    start = f", from {_standing(names, record.scores)}" * any(record.scores)
    screen.say(f"{rules_title(record.rules)}, {unit}{start}.")
    for index, result in enumerate(game.results):
        screen.rule(f"Hand {index + 1}: {called(names[record.hands[index].dealer])} dealt")
        _draw_moves(screen, record.hands[index], names, gin=result.outcome == "gin")
        draw_score_card(screen, score_card(result, record.rules, names))
        if study:
            _draw_review(screen, study.review(index + 1))
    if game.in_hand:
        moves = counted(len(game.hand.moves), "move")
        screen.rule(f"Hand {len(record.hands)} is unfinished after {moves}")
    if card := game_card(game, names):
        draw_game_card(screen, card)
    elif game.results and not record.single_hand:
        screen.say(f"\nThe score: {_standing(names, game.scores)}.")


def _standing(names: Sequence[str], scores: Sequence[int]) -> str:
    return f"{names[0]} {scores[0]}, {names[1]} {scores[1]}"


def _draw_moves(screen: Screen, hand: HandRecord, names: list[str], *, gin: bool) -> None:
    for seat, name in enumerate(names):
        row(screen, name, hand_text(arranged(hand.dealt(seat))))
    row(screen, "Upcard", cards([hand.deck[UPCARD_PLACE]]))
    for seat, turn in groupby(hand.moves, lambda move: move.seat):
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
            screen.say(f"Not reviewed, for want of the cards: {moves} by {name}.")


def draw_priced_game(screen: Screen, game: RecordedGame, study: Study) -> None:
    """The summary, and each seat's worst moves in their positions. A person gets only their own."""
    pricing.work_out(study)
    screen.rule(summary(game))
    report = study.report()
    pricing.draw_summary(screen, report)
    for seat in (0,) if study.names[0] == YOU else (0, 1):
        if report.seats[seat].seen:
            worst = report.worst(seat)
            shown = f"; the {WORST_SHOWN} worst follow" * (len(worst) > WORST_SHOWN)
            screen.say(
                f"\n{study.names[seat]}: {counted(len(worst), 'marked move')}{shown}.", "bold"
            )
            for move in worst[:WORST_SHOWN]:
                draw_step(screen, study.review(move.hand), move.number)
