"""`gin info`."""

import json
from typing import Annotated, Any

from typer import Argument, Option

from gin_app.cli.options import AsJson
from gin_app.cli.output import printing_results
from gin_app.console import printable

UNKNOWN = "not recorded in this file"


def command(
    file: Annotated[
        str, Argument(help="A checkpoint file, a run's folder, or a name such as champion.")
    ],
    as_json: AsJson = False,
    config: Annotated[
        bool, Option("--config", help="Print only its config, as a file for gin train.")
    ] = False,
) -> None:
    """Show what a checkpoint is, and how it was trained."""
    from agents.loading import read_checkpoint
    from gin_env import InputError
    from train.runs.about import config_text, describe

    if as_json and config:
        raise InputError("Give --json or --config, not both.")
    checkpoint = read_checkpoint(file)
    if as_json:
        text = json.dumps(describe(checkpoint), indent=2)
    else:
        text = config_text(checkpoint).rstrip()
        if not config:
            text = f"{_summary(describe(checkpoint))}\n\n{text}"
    with printing_results():
        print(printable(text))


def _summary(about: dict[str, Any]) -> str:
    def count(key: str) -> str:
        return f"{about[key]:,}" if isinstance(about[key], int) else UNKNOWN

    def named(key: str, home: str = "") -> str:
        if not isinstance(about[key], dict):
            return UNKNOWN
        settings = ", ".join(f"{k} {value}" for k, value in about[key].items() if k != "name")
        name = f"{about[key].get('name')}{home}"
        return f"{name}: {settings}" if settings else name

    parent = "none: it began with random weights" if about["config_is_whole"] else UNKNOWN
    if about["parent"]:
        parent = f"{about['parent']} (SHA-256 {about['parent_sha256']!s:.16}...)"
    lines = {
        "Model": named("model", f", from {about['module']}" if about["module"] else ""),
        "Objective": named("objective"),
        "Reward": named("reward"),
        "Weights": count("weights"),
        "Steps": count("steps"),
        "Seconds": count("seconds"),
        "Parent": parent,
        "Version": about["version"] or UNKNOWN,
        "Win chance": "trained" if about["win_chance"] else "not trained, so not shown",
        "Values": "trained" if about["values"] else "not trained",
    }
    return "\n".join(f"{label:<12}{text}" for label, text in lines.items())
