"""`gin analyse`."""

import dataclasses
import json
from typing import Annotated, Any

from typer import Option

from gin_app.cli.options import AsJson, RulesText
from gin_app.cli.output import printing_results


def command(
    hand: Annotated[
        str,
        Option(
            help='Your cards, as in "5s 6s 7s Kd". Give ten to ask about the draw. Give eleven, '
            "with the card that you have just drawn last, to ask about the throw."
        ),
    ],
    pile: Annotated[
        str,
        Option(help="The discard pile, from the bottom to the top. You may leave out cards."),
    ] = "",
    they_took: Annotated[
        str, Option(help="The cards that your opponent took from the pile and still holds.")
    ] = "",
    stock: Annotated[
        int | None,
        Option(help="How many cards are left in the stock. [default: worked out from --pile]"),
    ] = None,
    scores: Annotated[
        str | None, Option(metavar="A-B", help="The game's score, yours first, as in 40-62.")
    ] = None,
    first_upcard: Annotated[
        str | None,
        Option(
            metavar="CARD",
            help="The card turned up at the deal. Under Oklahoma rules it sets the knock limit.",
        ),
    ] = None,
    took: Annotated[
        bool, Option("--took", help="You took your eleventh card from the pile, not the stock.")
    ] = False,
    rules: RulesText = "birch-cove",
    single_hand: Annotated[
        bool,
        Option("--single-hand", help="Only this hand counts, so moves are valued in points."),
    ] = False,
    budget: Annotated[
        int | None,
        Option(
            help="How many moves search may try out. More is slower and surer. [default: 12000]"
        ),
    ] = None,
    cards: Annotated[
        bool, Option("--cards", help="Also show the chance that your opponent holds each card.")
    ] = False,
    as_json: AsJson = False,
    play: Annotated[
        bool,
        Option(
            "--play",
            help="Then play on from the position, in a game that stays out of your statistics.",
        ),
    ] = False,
) -> None:
    """Find the best move in a position that you type in, and what each other move gives up."""
    from gin_app.coach.positions import set_up
    from gin_app.session import Session
    from gin_app.study import analyse_position
    from gin_app.terminal.prices import draw_cards, draw_options
    from gin_app.terminal.screen import Screen
    from gin_app.terminal.table import TerminalTable
    from gin_env.common.text import read_numbers

    given: dict[str, Any] = {
        "they_took": they_took,
        "stock": stock,
        "scores": None if scores is None else read_numbers(scores),
        "rules": rules,
        "single_hand": single_hand,
        "first_upcard": first_upcard,
        "took": took,
    }
    position, screen = analyse_position(hand, pile, budget=budget, **given), Screen()
    with printing_results():
        if as_json:
            print(json.dumps(dataclasses.asdict(position)))
        else:
            draw_options(screen, position.moves, position.in_points)
            screen.say(position.reason)
            if cards:
                draw_cards(screen, position.cards, position.cards_note)
            screen.say("\nAssumed:", "bold")
            screen.say("\n".join(position.assumed))
    if play:
        with Session() as session:
            session.play_from(set_up(hand, pile, **given))
            session.think_ahead()
            TerminalTable(session, screen).run()
