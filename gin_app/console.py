"""Messages for the person at the terminal."""

import sys
from typing import Any


def printable(text: object) -> str:
    """Text from a user or a file, with any control characters spelt out."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in str(text))


def tell(message: object) -> None:
    """Write to standard error, which leaves standard output to results."""
    print(printable(message), file=sys.stderr, flush=True)


def tell_error(error: Exception) -> None:
    """The cause and any notes on it, with no traceback."""
    cause = str(error)
    if isinstance(error, OSError) and error.filename and error.strerror:
        cause = f"{error.filename}: {error.strerror}."
    tell("\n".join([f"Error: {cause}", *getattr(error, "__notes__", ())]))


def announce_compiling() -> None:
    """Say so, once, if this run has to compile a kernel."""
    from numba.core import event

    class Announcer(event.Listener):  # type: ignore[misc]
        told = False

        def on_start(self, _event: Any) -> None:
            if not self.told:
                self.told = True
                tell("Compiling the engine. This happens once, and takes under half a minute.")

        def on_end(self, _event: Any) -> None:
            """Nothing to say."""

    event.register("numba:compile", Announcer())
