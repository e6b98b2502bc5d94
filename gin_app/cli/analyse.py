"""`gin analyse`."""

import dataclasses
import json
from typing import Annotated, Any

from typer import Option

from gin_app.cli.console import announce_compiling
from gin_app.cli.output import printing_results


def command(
    hand: Annotated[str, Option(help="Eleven cards ask for a throw, and ten for a draw.")],
    pile: Annotated[str, Option(help="The discard pile, bottom first.")] = "",
    they_took: Annotated[str, Option(help="Cards that they picked up, and still hold.")] = "",
    stock: Annotated[int | None, Option(help="The cards left in the stock.")] = None,
    scores: Annotated[str | None, Option(metavar="A-B", help="Yours, then theirs.")] = None,
    first_upcard: Annotated[
        str | None, Option(metavar="CARD", help="The hand's first. It sets Oklahoma's limit.")
    ] = None,
    took: Annotated[bool, Option("--took", help="The last card came from the pile.")] = False,
    rules: Annotated[str, Option(help="A preset, or PRESET:rule=value,...")] = "birch-cove",
    single_hand: Annotated[bool, Option("--single-hand", help="Price in points.")] = False,
    budget: Annotated[int | None, Option(help="The work to do. More thinks longer.")] = None,
    cards: Annotated[bool, Option("--cards", help="Show where the cards may be.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    play: Annotated[bool, Option("--play", help="Then play on from it, for no count.")] = False,
) -> None:
    """Price every move of a position, typed from memory."""
    from gin_app.coach.positions import analyse_position, set_up
    from gin_app.session import Session
    from gin_app.terminal.pricing import draw_position
    from gin_app.terminal.screen import Screen
    from gin_app.terminal.table import TerminalTable
    from gin_env.common.text import read_numbers

    announce_compiling()
    given: dict[str, Any] = {
        "they_took": they_took,
        "stock": stock,
        "scores": None if scores is None else read_numbers(scores),
        "rules": rules,
        "single_hand": single_hand,
        "first_upcard": first_upcard,
        "took": took,
    }
    position = analyse_position(hand, pile, budget=budget, **given)
    with printing_results():
        if as_json:
            print(json.dumps(dataclasses.asdict(position)))
        else:
            draw_position(Screen(), position, cards=cards)
    if play:
        with Session() as session:
            session.play_from(set_up(hand, pile, **given))
            session.think_ahead()
            TerminalTable(session, Screen()).run()
