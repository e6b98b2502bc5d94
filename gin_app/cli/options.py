"""The options that mean the same in every command that has them."""

from typing import Annotated

from typer import Option

AGENT = (
    "A built-in name such as sharp or champion, a run's folder, a checkpoint, an .onnx file, "
    'a class as my_module:MyAgent, or a program as "exec=COMMAND".'
)

RulesText = Annotated[
    str,
    Option(
        help="The rules, as the name of a preset with any changes, such as oklahoma:target=150. "
        "birch-cove is the usual game to 100 points. docs/rules.md lists the other presets."
    ),
]
Seed = Annotated[int, Option(help="The seed from which the cards are dealt.")]
Workers = Annotated[
    int | None, Option(help="The number of processes to use. [default: one for each core]")
]
Adjust = Annotated[
    str,
    Option(
        help="How much effort goes into the luck-adjusted win rate, which allows for good and bad "
        "cards: auto, full, quick or off."
    ),
]
AsJson = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Overwrite = Annotated[
    bool,
    Option("--overwrite", help="Replace the output file even if this command did not write it."),
]
