"""Messages and progress for the person at the terminal. They go to standard error."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

LOG_PAUSE = 10.0  # Seconds between lines of progress, where there is no terminal.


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


@contextlib.contextmanager
def progress_bar() -> Iterator[Callable[[float, str], None]]:
    """Show a share of the work and a few words: live on a terminal, now and then in a log."""
    from rich import progress as rich
    from rich.console import Console

    console, logged_at = Console(stderr=True), time.monotonic()
    columns = rich.BarColumn(), rich.TaskProgressColumn(), rich.TimeRemainingColumn()
    words_column = rich.TextColumn("{task.description}", markup=False)
    live = console.is_terminal
    with rich.Progress(
        *columns, words_column, console=console, transient=True, disable=not live
    ) as bar:
        task = bar.add_task("", total=1)

        def show(share: float, words: str) -> None:
            nonlocal logged_at
            bar.update(task, completed=share, description=printable(words))
            if not live and time.monotonic() - logged_at >= LOG_PAUSE:
                logged_at = time.monotonic()
                tell(f"{share:4.0%}  {words}")

        yield show
