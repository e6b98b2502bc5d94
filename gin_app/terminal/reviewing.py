"""Stepping through a finished hand."""

from collections.abc import Callable, Sequence

from gin_app.coach.hidden import Whereabouts
from gin_app.coach.review import Review
from gin_app.display.names import voice
from gin_app.terminal.drawing import cards, draw_hint, draw_score_card, hand_text, row
from gin_app.terminal.pricing import draw_cards, draw_options, verdict
from gin_app.terminal.screen import Screen

KEYS = "[Enter] Next  [b] Back  [j] Jump to the next difference  [q] Leave the review"
PRICED_KEYS = "[Enter] Next  [b] Back  [j] Next worst  [c] Where the cards are  [q] Leave"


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
        if step.price.grade:
            screen.say(verdict(step.price, review.in_points), "bold yellow")
            screen.say(step.price.reason)
        draw_options(screen, step.price.options, review.in_points, step.price.action)
    elif step.instead:
        draw_hint(screen, step.instead, "would have played")


def step_through(
    screen: Screen,
    review: Review,
    start: int | None = None,
    cards_at: Callable[[int], Sequence[Whereabouts]] | None = None,
) -> None:
    """The hand's result comes first, so that it is seen however soon the person leaves."""
    screen.rule(f"The result of hand {review.hand}")
    draw_score_card(screen, review.score_card)
    steps, worst = review.steps, review.worst
    at = start if start is not None else worst[0] if worst else 0
    while at < len(steps):
        draw_step(screen, review, at)
        screen.say(PRICED_KEYS if review.priced else KEYS, "cyan")
        match screen.ask("review> ").lower():
            case "" | "n" | "next":
                at += 1
            case "b" | "back":
                at = max(at - 1, 0)
            case "j" | "jump" if worst:
                at = worst[(worst.index(at) + 1) % len(worst) if at in worst else 0]
            case "j" | "jump" if review.priced:
                screen.say(f"No move by {voice(review.names[0])['you']} is marked.", "yellow")
            case "c" | "cards" if cards_at and steps[at].judged:
                draw_cards(screen, cards_at(at))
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
