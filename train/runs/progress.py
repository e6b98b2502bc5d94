"""What a run reports as it goes."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias


@dataclass(frozen=True, kw_only=True)
class Progress:
    folder: Path
    fraction: float  # Of the budget.
    steps: int
    seconds: float
    win_rates: dict[str, float]  # By opponent, just after an evaluation. Otherwise empty.


Watcher: TypeAlias = Callable[[Progress], None]
