"""`gin replay`: a record in words."""

from itertools import groupby

from gin_app.coach.hints import Coach
from gin_app.coach.review import review
from gin_app.display.hands import arranged
from gin_app.display.names import player_title
from gin_app.display.scorecards import game_card, score_card
from gin_app.display.words import counted, deeds
from gin_app.terminal.drawing import cards, draw_game_card, draw_score_card, hand_text, row
from gin_app.terminal.reviewing import draw_step
from gin_app.terminal.screen import Screen
from gin_env.records import HandRecord
from gin_env.records.game import RecordedGame
from gin_env.records.model import SEATS


def names_in(game: RecordedGame) -> list[str]:
    names = [player_title(name) for name in game.record.players]
    return names if names[0] != names[1] else [f"{names[0]} {seat}" for seat in SEATS]


def summary(game: RecordedGame) -> str:
    names, count = names_in(game), game.final_count
    totals = count.totals if count else game.scores
    winner = "no winner" if game.winner is None else f"{names[game.winner]} won"
    return (
        f"{names[0]} {totals[0]}, {names[1]} {totals[1]} after "
        f"{counted(len(game.results), 'hand')}: {winner if game.over else 'unfinished'}"
    )


def draw_game(screen: Screen, game: RecordedGame, coach: Coach | None) -> None:
    """Each finished hand. An unfinished one stays face down: it may be waiting at a table."""
    names, record = names_in(game), game.record
    for index, result in enumerate(game.results):
        screen.rule(f"Hand {index + 1}: {names[record.hands[index].dealer]} dealt")
        _draw_moves(screen, record.hands[index], names, gin=result.outcome == "gin")
        draw_score_card(screen, score_card(result, record.rules, names))
        if coach:
            reviewed = review(game, index + 1, names, coach)
            for at in (at for at, step in enumerate(reviewed.steps) if step.instead):
                draw_step(screen, reviewed, at)
    if game.in_hand:
        moves = counted(len(game.hand.moves), "move")
        screen.rule(f"Hand {len(record.hands)} is unfinished after {moves}")
    if card := game_card(game, names):
        draw_game_card(screen, card)


def _draw_moves(screen: Screen, hand: HandRecord, names: list[str], *, gin: bool) -> None:
    for seat, name in enumerate(names):
        dealt = hand.deck[int(seat == hand.dealer) : 20 : 2]
        row(screen, name, hand_text(arranged(dealt)))
    row(screen, "Upcard", cards([hand.deck[20]]))
    for seat, turn in groupby(hand.moves, lambda move: move.seat):
        if moves := [move for move in turn if move.kind != "done"]:
            screen.say(f"  {deeds(names[seat], moves, gin=gin)}")
