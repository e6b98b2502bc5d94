"""The processes of a run. Nothing here knows what they learn."""

import os


def launched_rank() -> int | None:
    """This process's rank, if `torchrun` or the like started it."""
    launched = all(name in os.environ for name in ("RANK", "WORLD_SIZE", "MASTER_ADDR"))
    return int(os.environ["RANK"]) if launched else None
