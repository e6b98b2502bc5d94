"""Stepping through a finished hand."""

from gin_app.coach.review import Review
from gin_app.terminal.drawing import cards, draw_hint, draw_score_card, hand_text, row
from gin_app.terminal.screen import Screen

KEYS = "[Enter] Next  [b] Back  [j] Jump to the next difference  [q] Leave the review"


def draw_step(screen: Screen, review: Review, at: int) -> None:
    step = review.steps[at]
    screen.rule(f"Review: move {at + 1} of {len(review.steps)} in hand {review.hand}")
    for seat in (1, 0):
        knocked = step.knock and seat != step.move.seat
        hand = step.knock.hand if step.knock and knocked else step.hands[seat]
        row(screen, review.names[seat], hand_text(hand, [step.drawn]))
    row(screen, "Pile", f"{cards([step.upcard]) if step.upcard else 'empty'}   stock {step.stock}")
    screen.say(step.text, "bold")
    if step.instead:
        draw_hint(screen, step.instead, "would have played")


def step_through(screen: Screen, review: Review) -> None:
    """The hand's result comes first, so that it is seen however soon the person leaves."""
    screen.rule(f"The result of hand {review.hand}")
    draw_score_card(screen, review.score_card)
    steps, at = review.steps, 0
    while at < len(steps):
        draw_step(screen, review, at)
        screen.say(KEYS, "cyan")
        match screen.ask("review> ").lower():
            case "" | "n" | "next":
                at += 1
            case "b" | "back":
                at = max(at - 1, 0)
            case "j" | "jump":
                later = [place for place in range(at + 1, len(steps)) if steps[place].instead]
                if later:
                    at = later[0]
                else:
                    screen.say("There are no more differences.", "yellow")
            case "q" | "quit":
                return
            case _:
                screen.say("That is not one of the review's keys.", "yellow")
