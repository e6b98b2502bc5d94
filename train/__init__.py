"""The trainer: any model and any objective, by self-play and against any mix of opponents.

Only the names in `__all__` are public. The submodules may change in any release.
"""

from train.config.reading import load_config
from train.errors import TrainingError, TrainingInterruptedError
from train.objectives.registry import register_objective, register_reward
from train.runs.progress import Progress
from train.runs.start import resume, run
from train.sweeps.start import sweep

__all__ = [
    "Progress",
    "TrainingError",
    "TrainingInterruptedError",
    "load_config",
    "register_objective",
    "register_reward",
    "resume",
    "run",
    "sweep",
]
