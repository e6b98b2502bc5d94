"""How a run can end early. Either way, its last save is whole and it can be resumed."""


class TrainingError(RuntimeError):
    """The run could not go on: a rank died, the disk filled, or the loss was not finite."""


class TrainingInterruptedError(TrainingError):
    """Ctrl-C or SIGTERM asked the run to stop, and it saved first."""
