"""`gin play`: read a line, tell the session, show what came of it."""

import contextlib
import time
from typing import Any

from agents.loading import find_player
from gin_app.session import BotError, Session
from gin_app.session.settings import DISPLAY_SETTINGS, PACES
from gin_app.terminal import drawing, prices, review
from gin_app.terminal.screen import Screen
from gin_app.text.prompts import Question, Ways
from gin_app.text.rulebook import lessons
from gin_env.common.errors import InputError, one_of, whole_number

HELP = f"""\
d            Draw from the stock         t        Take the top of the pile
7h, 10s, Q♦  Throw or lay off that card  p        Pass the first upcard
k, knock 7h  Knock                       g, b     Go gin (g) or big gin (b)
a            Lay off all that helps      n        Done laying off; next hand
u            Undo a pickup or a layoff   s        Sort by runs or sets first
h, think     Hint; a more careful hint   r, r 2   Review last hand, or hand 2
cards        Guess the hidden cards      summary  Review this whole game
past         Review a past game          practise Play your mistakes again
last         The last game's result      r last   Review it (r last 2: hand 2)
games        Your unfinished games       new      Start a new game
rules        Learn the rules in play     presets  The rules to choose from
opponents    The opponents' ratings      stats    Statistics
q            Quit: the game is saved

8s set       Lay off on the set, where the card also fits a run
knock Qh melds 5s 6s 7s / 8c 8d 8h       Knock with your own melds

set opponent NAME   set rules NAME   set rules oklahoma:spades_double=yes
set target 150      set big-gin on   set single-hands on
set pace {"|".join(PACES)}
A new pace applies at once, and the other settings from the next game.

[Brackets] hold a meld. A * marks the card you drew, or one you can lay off."""

_STUCK = "[Enter] Try again  [replace] Let Sharp play on  [new] New game  [q] Quit"
_SETTINGS = ("opponent", "rules", "preset", "target", "single-hands", "big-gin", "pace", "sort")
_SWITCH = {"on": True, "off": False, "yes": True, "no": False}


class TerminalTable:
    def __init__(self, session: Session, screen: Screen) -> None:
        self._session, self._screen = session, screen
        self._next_game: dict[str, Any] = {}
        self._typed_ahead: str | None = None  # A command given in place of an answer.
        self._stuck = False

    def run(self) -> bool:
        """Play until the person leaves. False if the input ran out while the bot was failing."""
        left = True
        with contextlib.suppress(KeyboardInterrupt):
            try:
                self._show()
                while self._take_a_line():
                    pass
            except EOFError:
                left = not self._stuck
        saved = self._session.saved
        self._screen.say("\nYour game is saved." if saved else "\nYour last move is not saved.")
        return left

    def _take_a_line(self) -> bool:
        line, self._typed_ahead = self._typed_ahead, None
        try:
            line = line or self._screen.ask()
            if line.lower() in ("q", "quit", "exit"):
                return False
            if self._obey(line):
                self._show()
        except InputError as error:
            self._screen.say(error, "yellow")
        self._pass_on_notices()
        return True

    def _obey(self, line: str) -> bool:
        """Do what a line says, and say whether the position needs showing again."""
        session, screen = self._session, self._screen
        match line.lower().split():
            case ["?" | "help"]:
                screen.say(HELP)
            case ["h" | "hint"]:
                drawing.draw_hint(screen, session.hint())
            case ["think"] | ["think", "longer"]:
                drawing.draw_hint(screen, session.hint(longer=True))
            case ["cards"]:
                grid = session.tutor.grid(session.save)
                prices.draw_cards(screen, grid.cards, grid.note)
            case ["opponents"] | ["opponents", "more" | "all"] as words:
                drawing.draw_opponents(screen, session.opponents, more=len(words) > 1)
            case ["past"] | ["past", "all"] as words:
                review.list_past_games(screen, session, all_of_them=len(words) > 1)
            case ["stats" | "statistics"]:
                if session.tutor.judge.prices_moves:
                    prices.catch_up(session.tutor)
                remark = session.folder.statistics_remark()
                drawing.draw_statistics(screen, session.statistics(), remark)
                prices.draw_weeks(screen, session.tutor)
            case ["remove", number]:
                session.remove_game(self._unfinished(_number(number)))
                screen.say("That game is removed. Its finished hands still count.")
            case ["rules"]:
                rules, single = session.settings.rules, session.settings.single_hands
                drawing.draw_lessons(screen, lessons(rules, single_hand=single))
            case ["presets"]:
                drawing.draw_presets(screen)
            case ["games" | "resume" | "remove"]:
                drawing.draw_unfinished(screen, session.unfinished_games())
            case ["last"] | ["last", "game"]:
                drawing.draw_last_game(screen, session.last_game())
            case ["set" | "settings", *_]:
                self._set(*line.split(maxsplit=2)[1:])
            case words:
                self._act(line, words)
                return self._typed_ahead is None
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
            case ["r" | "review", "last", *hand]:
                review.review(self._screen, session, _number(*hand), last_game=True)
            case ["r" | "review", *hand]:
                review.review(self._screen, session, _number(*hand), last_game=False)
            case ["summary"]:
                review.review_game(self._screen, session, session.study())
            case ["past", number]:
                review.review_past_game(self._screen, session, _number(number))
            case ["practise" | "practice"]:
                review.practise(self._screen, session)
            case ["resume", number]:
                session.resume(self._unfinished(_number(number)))
            case ["replace"]:
                session.replace_bot()
            case ["new"] | ["new", "game"]:
                self._new_game()
            case ["n" | "next"] if phase == "game_over":
                self._new_game()
            case ["n" | "next"] if phase == "hand_over":
                session.next_hand()
            case _:
                if self._agreed(session.question_before(line)):
                    self._play(line, session.ways_to(line))

    def _play(self, line: str, ways: Ways | None) -> None:
        if ways is None:
            return self._session.play(line)
        drawing.draw_ways(self._screen, ways)
        answer = self._screen.ask()
        for number, way in enumerate(ways.ways, start=1):
            kind_of_meld = way.move.removeprefix(f"layoff {ways.card} ")
            if answer.lower() in (str(number), kind_of_meld):
                return self._session.play(way.move)
        self._typed_ahead = answer or None
        return None

    def _agreed(self, question: Question | None) -> bool:
        if question is None:
            return True
        self._screen.say(question.text, "bold yellow")
        self._screen.say(f"[y] {question.yes}  [Enter] Go back", "cyan")
        answer = self._screen.ask()
        if answer.lower() not in ("y", "yes", "n", "no", ""):
            self._typed_ahead = answer
        return answer.lower() in ("y", "yes")

    def _new_game(self) -> None:
        if self._agreed(self._session.question_before_new_game()):
            changes, self._next_game = self._next_game, {}
            self._session.new_game(**changes)

    def _unfinished(self, number: object) -> str:
        """The name of a game, from its number in the list."""
        if not (games := self._session.unfinished_games()):
            raise InputError(drawing.NO_OTHER_GAME)
        return games[whole_number("The game", number, 1, len(games)) - 1].name

    def _set(self, name: str = "", word: str = "") -> None:
        if not word:
            raise InputError(f"Type a setting and its value. Settings: {', '.join(_SETTINGS)}.")
        name = one_of("setting", name.lower().replace("_", "-"), _SETTINGS).replace("-", "_")
        name = "preset" if name == "rules" else name
        value: Any = word.lower()
        if name == "opponent":
            value = word
            find_player(word).close()  # Refuse a bad name now.
        elif name == "target":
            value = _number(word)
        elif name in ("single_hands", "big_gin"):
            value = _SWITCH[one_of("value", value, _SWITCH)]
        if name in DISPLAY_SETTINGS:
            self._session.adjust(**{name: value})
            self._screen.say("Set.")
        else:
            self._session.own_settings.changed({name: value})  # Refuse a bad value now.
            self._next_game[name] = value
            self._screen.say("Set for the next game. Type 'new' to start it now.")

    def _show(self) -> None:
        """Let the bot play, then show the position as the person finds it."""
        session, screen = self._session, self._screen
        self._pass_on_notices()
        try:
            self._let_bot_play()
        except BotError as error:
            self._stuck = True
            screen.say(error, "yellow")
            screen.say(_STUCK, "cyan")
        else:
            self._stuck, position = False, session.position()
            just_after = not position.hands_finished and session.last_game() is not None
            verdict = prices.score_card_line(screen, session)
            drawing.draw_position(screen, position, offer_last_game=just_after, verdict=verdict)

    def _let_bot_play(self) -> None:
        session, screen = self._session, self._screen
        while session.bot_to_move:
            if screen.is_terminal:  # A pipe has nobody to keep in suspense.
                time.sleep(session.settings.pace)
            session.bot_move()
            if session.bot_to_move and (position := session.position()).knock:
                screen.say(position.news)  # Its layoffs, one at a time.

    def _pass_on_notices(self) -> None:
        for notice in self._session.notices():
            self._screen.say(notice, "yellow")


def _number(*words: str) -> Any:
    """None for no words. Anything else is left for the session to refuse in its own words."""
    text = " ".join(words)
    return int(text) if text.isascii() and text.isdigit() else text or None
