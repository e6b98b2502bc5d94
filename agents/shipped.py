"""The configs and checkpoints that come with the project."""

from pathlib import Path


def shipped(folder: str, suffix: str) -> dict[str, Path]:
    """The files of `configs` or `checkpoints`, by name without the suffix."""
    package = Path(__file__).parent
    # A wheel keeps the folder inside this package; a clone keeps it at the top.
    root = package / folder if (package / folder).is_dir() else package.parent / folder
    return {path.stem: path for path in sorted(root.glob(f"*{suffix}"))}
