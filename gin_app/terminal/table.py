"""`gin play`: read a line, tell the session, show what came of it."""

import contextlib
import time
from typing import Any

from gin_app.session import Session
from gin_app.store.settings import COMFORTS, PACES
from gin_app.terminal import drawing
from gin_app.terminal.reviewing import step_through
from gin_app.terminal.screen import Screen
from gin_env.core.rules import PRESETS
from gin_env.errors import InputError, one_of

HELP = f"""\
d            Draw from the stock         t    Take the top of the pile
7h, 10s, Q♦  Throw or lay off that card  p    Pass the first upcard
k, knock 7h  Knock, or go gin            b    Big gin
a            Lay off all that helps      n    Done laying off; next hand
u            Undo a pickup or a layoff   s    Sort by runs or sets first
h            Hint                        r    Review the last hand (or: r 2)
stats        Statistics                  new  Start a new game
q            Quit: the game is saved     ?    This help

set opponent NAME   set target 150   set single-hands on   set big-gin on
set preset {"|".join(PRESETS)}
set pace {"|".join(PACES)}
All but the pace apply from the next game.

[Brackets] hold a meld. A * marks the card you drew, or one you can lay off."""

_SETTINGS = ("opponent", "preset", "target", "single-hands", "big-gin", "pace", "sort")
_SWITCH = {"on": True, "off": False, "yes": True, "no": False}


class TerminalTable:
    def __init__(self, session: Session, screen: Screen) -> None:
        self._session, self._screen = session, screen
        self._next_game: dict[str, Any] = {}

    def run(self) -> None:
        """Play until the person quits, presses Ctrl-C or runs out of input."""
        with contextlib.suppress(EOFError, KeyboardInterrupt):
            self._show()
            while (line := self._screen.ask()).lower() not in ("q", "quit", "exit"):
                try:
                    changed = self._obey(line)
                except InputError as error:
                    self._screen.say(error, "yellow")
                else:
                    if changed:
                        self._show()
        saved = self._session.saved
        self._screen.say("\nYour game is saved." if saved else "\nYour last move is not saved.")

    def _obey(self, line: str) -> bool:
        """Do what a line says, and say whether the table needs showing again."""
        session, screen = self._session, self._screen
        match line.lower().split():
            case ["?" | "help"]:
                screen.say(HELP)
            case ["h" | "hint"]:
                drawing.draw_hint(screen, session.hint())
            case ["stats" | "statistics"]:
                drawing.draw_statistics(screen, session.statistics())
            case ["set" | "settings", *_]:
                self._set(*line.split(maxsplit=2)[1:])
            case words:
                self._act(line, words)
                return True
        return False

    def _act(self, line: str, words: list[str]) -> None:
        session = self._session
        phase = session.position().phase
        match words:
            case []:
                pass
            case ["u" | "undo"]:
                session.undo()
            case ["a" | "all"] | ["lay", "off", "all"]:
                session.lay_off_all()
            case ["s" | "sort"]:
                session.adjust(sort="sets" if session.settings.sort == "runs" else "runs")
            case ["r" | "review"]:
                step_through(self._screen, session.review(), session.names)
            case ["r" | "review", hand]:
                step_through(self._screen, session.review(_number(hand)), session.names)
            case ["new"] | ["new", "game"]:
                self._new_game()
            case ["n" | "next"] if phase == "game_over":
                self._new_game()
            case ["n" | "next"] if phase == "hand_over":
                session.next_hand()
            case _:
                session.play(line)

    def _new_game(self) -> None:
        changes, self._next_game = self._next_game, {}
        self._session.new_game(**changes)

    def _set(self, name: str = "", word: str = "") -> None:
        if not word:
            raise InputError(f"Type a setting and its value. Settings: {', '.join(_SETTINGS)}.")
        name = one_of("setting", name.lower().replace("_", "-"), _SETTINGS).replace("-", "_")
        value: Any = word.lower()
        if name == "opponent":
            offered = self._session.opponents
            value = one_of("opponent", word if word in offered else value, offered)
        elif name == "target":
            value = _number(word)
        elif name in ("single_hands", "big_gin"):
            value = _SWITCH[one_of("value", value, _SWITCH)]
        if name in COMFORTS:
            self._session.adjust(**{name: value})
            self._screen.say("Set.")
        else:
            self._session.settings.changed({name: value})  # Refuse a bad value now.
            self._next_game[name] = value
            self._screen.say("Set for the next game. Type 'new' to start it now.")

    def _show(self) -> None:
        """Let the bot play, then show the table as the person finds it."""
        session, screen = self._session, self._screen
        for notice in session.notices():
            screen.say(notice, "yellow")
        while session.bot_to_move:
            if screen.is_terminal:  # A pipe has nobody to keep in suspense.
                time.sleep(session.settings.pace)
            session.bot_move()
            if session.bot_to_move and (position := session.position()).knock:
                screen.say(position.news)  # Its layoffs, one at a time.
        drawing.draw_position(screen, session.position())


def _number(word: str) -> Any:
    """Anything else is left for the session to refuse in its own words."""
    return int(word) if word.isascii() and word.isdigit() else word
