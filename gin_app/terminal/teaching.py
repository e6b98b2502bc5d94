"""The rules, in a terminal."""

from collections.abc import Iterable

from gin_app.terminal.drawing import draw_score_card, hand_text
from gin_app.terminal.screen import Screen
from gin_app.text.lessons import Lesson
from gin_app.text.rulebook import house_rules, preset_summary, preset_title
from gin_env.core.rules import PRESETS


def draw_lessons(screen: Screen, lessons: Iterable[Lesson]) -> None:
    for lesson in lessons:
        screen.rule(lesson.title)
        screen.say("\n\n".join(lesson.paragraphs))
        if lesson.hand:
            screen.say(f"\n{hand_text(lesson.hand, lesson.laid_off)}")
        if lesson.score_card:
            screen.say()
            draw_score_card(screen, lesson.score_card)


def draw_presets(screen: Screen) -> None:
    for name in PRESETS:
        screen.say(f"{preset_title(name)} (set preset {name})", "bold")
        screen.say(preset_summary(name))
    screen.say("\nAny rule can be changed: set rules standard:knock_limit=7,throw_back=yes", "bold")
    for rule in house_rules():
        values = "|".join(value for value, _ in rule.options) or ("N" if rule.bounds else "yes|no")
        screen.say(f"{rule.name}={values}: {rule.label}")
