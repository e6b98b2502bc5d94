"""A terminal, or a pipe, in whatever locale it has."""

import codecs
import locale
import re
import sys

from rich.console import Console, RenderableType
from rich.text import Text

from gin_app.console import printable
from gin_app.text.words import SYMBOLS
from gin_env.common.text import decode_text

WIDTH = 80
MAX_LINE = 200

_LETTERS = str.maketrans({symbol: letter for letter, symbol in SYMBOLS.items()})
_FACES = {
    re.compile(r"(?:10|[A2-9JQK])[♥♦]"): "bold red3 on bright_white",
    re.compile(r"(?:10|[A2-9JQK])[♠♣]"): "bold grey0 on bright_white",
}


class Screen:
    def __init__(self) -> None:
        self._console = Console(highlight=False, markup=False, emoji=False)
        self._console.width = min(self._console.width, WIDTH)
        # In the C locale Python writes UTF-8, though the terminal has not asked for it.
        encodings = {self._console.encoding} | (
            {locale.getencoding()} if sys.platform != "win32" else set()
        )
        self._plain = any(codecs.lookup(name).name != "utf-8" for name in encodings)
        self.is_terminal = self._console.is_terminal

    def text(self, words: object, style: str = "") -> Text:
        """Words with their cards in colour. Nothing in them is taken as markup."""
        safe = printable(words)
        text = Text(self._fit(safe), style)
        for pattern, face in _FACES.items():
            for card in pattern.finditer(safe):
                text.stylize(face, *card.span())
        return text

    def say(self, words: object = "", style: str = "") -> None:
        self.show(self.text(words, style))

    def say_whole(self, words: object, style: str = "") -> None:
        """On one line however long, so that it can be copied."""
        self._console.print(self.text(words, style), soft_wrap=True)

    def show(self, thing: RenderableType) -> None:
        self._console.print(thing)

    def rule(self, title: str) -> None:
        self.say()
        line = "-" if self._plain else "─"
        self.say(f"{line * 2} {title} ".ljust(self._console.width, line), "bold green")

    def ask(self, prompt: str = "> ") -> str:
        """A line of input. Its end raises `EOFError`, and bytes that are no text `InputError`."""
        print(prompt, end="", flush=True)
        data = rest = sys.stdin.buffer.readline(MAX_LINE) if sys.stdin else b""
        while len(rest) == MAX_LINE and not rest.endswith(b"\n"):
            rest = sys.stdin.buffer.readline(MAX_LINE)
        if not data:
            raise EOFError
        line = decode_text(data).strip()
        if not sys.stdin.isatty():  # Nothing else echoes it.
            self.say(line)
        return line

    def _fit(self, words: str) -> str:
        """One character for each, so that a place in `words` is the same place in the result."""
        return (
            words.translate(_LETTERS).encode("ascii", "replace").decode() if self._plain else words
        )
