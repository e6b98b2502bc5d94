"""Stepping through a finished hand."""

from collections.abc import Sequence

from gin_app.session import Step
from gin_app.terminal.drawing import cards, draw_hint, hand_text, row
from gin_app.terminal.screen import Screen

KEYS = "[Enter] Next  [b] Back  [j] Jump to the next difference  [q] Leave the review"


def draw_step(screen: Screen, steps: Sequence[Step], at: int, names: Sequence[str]) -> None:
    step = steps[at]
    screen.rule(f"Review: move {at + 1} of {len(steps)}")
    for seat in (1, 0):
        knocked = step.knock and seat != step.move.seat
        hand = step.knock.hand if step.knock and knocked else step.hands[seat]
        row(screen, names[seat], hand_text(hand, [step.drawn]))
    row(screen, "Pile", f"{cards([step.upcard]) if step.upcard else 'empty'}   stock {step.stock}")
    screen.say(step.text, "bold")
    if step.instead:
        draw_hint(screen, step.instead, "would have played")


def step_through(screen: Screen, steps: Sequence[Step], names: Sequence[str]) -> None:
    at = 0
    while at < len(steps):
        draw_step(screen, steps, at, names)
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
