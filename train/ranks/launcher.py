"""Whether this process was started as one rank of many. Loads without torch."""

import os


def launched_rank() -> int | None:
    """This process's rank, if `torchrun` or the like started it."""
    launched = all(name in os.environ for name in ("RANK", "WORLD_SIZE", "MASTER_ADDR"))
    return int(os.environ["RANK"]) if launched else None
