"""What a table may show. Nothing in a `Position` is hidden from the person."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from gin_app.store.saves import Save
from gin_app.store.settings import Settings
from gin_app.text.choices import (
    Choice,
    Odds,
    best_ending,
    choices,
    layoffs_save,
    one_draw_left,
    stakes_of,
    turns_left,
)
from gin_app.text.hands import Hand, Knock, arranged, knock_of
from gin_app.text.names import BOT, PERSON, YOU
from gin_app.text.rulebook import rules_title
from gin_app.text.scorecards import GameCard, ScoreCard, game_card, score_card
from gin_app.text.words import deeds, pretty
from gin_env.records import Move
from gin_env.records.game import RecordedGame
from gin_env.view import View


@dataclass(frozen=True)
class Revealed:
    """For testing a bot: its hand, and its odds at each decision of its latest turn."""

    hand: Hand
    decisions: tuple[tuple[Odds, ...], ...]


@dataclass(frozen=True, kw_only=True)
class Position:
    """Pairs are (the person's, the bot's)."""

    settings: Settings
    opponent: str
    phase: str  # "offer", "draw", "discard", "layoff", "hand_over" or "game_over".
    hand_number: int
    hands_finished: int
    scores: tuple[int, ...]
    i_dealt: bool
    hand: Hand
    news: str  # What the bot last did, in words.
    prompt: str  # What is awaited, in words.
    counts: bool  # Whether the game goes into the statistics.
    rules: str = ""  # In words.
    # During a hand.
    bot_to_move: bool = False
    choices: tuple[Choice, ...] = ()  # The legal moves.
    can_undo: bool = False
    drawn: str | None = None
    pile: tuple[str, ...] = ()  # The last card is the upcard.
    stock: int = 0
    knock_limit: int = 0
    opponent_cards: int = 0
    knock: Knock | None = None  # The knocker's cards, during layoffs.
    revealed: Revealed | None = None
    last_turn: bool = False  # Whether a plain throw would end the hand.
    layoffs_save: int = 0  # The deadwood that can still be laid off.
    doubled: bool = False  # Whether this hand scores double.
    # After it.
    score_card: ScoreCard | None = None  # The hand's sum.
    game_card: GameCard | None = None  # The final count.
    repeat: str | None = None  # The command that deals this game again. It holds the seed.


def position_of(save: Save, opponent: str, decisions: Sequence[tuple[Odds, ...]] = ()) -> Position:
    game = save.game
    rest = _during_hand(save, opponent, decisions) if game.in_hand else _after_hand(save, opponent)
    return Position(
        settings=save.settings,
        opponent=opponent,
        hand_number=len(game.record.hands),
        hands_finished=len(game.results),
        scores=tuple(game.scores),
        i_dealt=game.hand.dealer == PERSON,
        counts=save.counts,
        rules=rules_title(save.settings.rules),
        **rest,
    )


def can_undo(game: RecordedGame) -> bool:
    latest = game.hand.moves[-1:]
    return any(move.seat == PERSON and move.kind in ("take", "layoff") for move in latest)


def _during_hand(
    save: Save, opponent: str, decisions: Sequence[tuple[Odds, ...]]
) -> dict[str, Any]:
    """All from the person's own view, unless the game is revealed."""
    game, sort = save.game, save.settings.sort
    view, revealed = game.view(PERSON), None
    if save.revealed:
        has_moved = any(not event.mine for event in view.events)
        revealed = Revealed(arranged(game.view(BOT).hand, sort), tuple(decisions) * has_moved)
    return {
        "phase": view.phase,
        "hand": arranged(view.hand, sort),
        "news": _news(view, opponent),
        "prompt": _prompt(view, opponent),
        "bot_to_move": not view.my_move,
        "choices": choices(view),
        "can_undo": can_undo(game),
        "drawn": view.drawn,
        "pile": view.pile,
        "stock": view.stock,
        "knock_limit": view.knock_limit,
        "opponent_cards": len(game.view(BOT).hand),
        "knock": knock_of(view),
        "revealed": revealed,
        "last_turn": view.my_move and view.phase == "discard" and not turns_left(view),
        "layoffs_save": layoffs_save(view),
        "doubled": stakes_of(view) > 1,
    }


def _after_hand(save: Save, opponent: str) -> dict[str, Any]:
    game, settings, result = save.game, save.settings, save.game.results[-1]
    card = score_card(result, game.record.rules, (YOU, opponent))
    command = f"gin play --seed {save.seed} --vs {shlex.quote(settings.opponent)}"
    return {
        "phase": "game_over" if game.over else "hand_over",
        "hand": arranged(result.hands[PERSON].cards, settings.sort),
        "news": f"{card.title}.",
        "prompt": "The game is over." if game.final_count else "The hand is over.",
        "score_card": card,
        "game_card": game_card(game, card.names),
        "repeat": f"{command} {settings.options()}".strip()
        if game.over and not save.set_up
        else None,
    }


def _news(view: View, opponent: str) -> str:
    """What the opponent last did, as the person saw it."""
    turns = [list(turn) for mine, turn in groupby(view.events, lambda e: e.mine) if not mine]
    if (knock := knock_of(view)) and view.events[-1][:2] == (True, "knock"):
        return f"{YOU} knocked with {knock.hand.deadwood}."
    if not turns:
        return f"{YOU if view.i_dealt else opponent} dealt."
    return deeds(opponent, [Move(BOT, event.move, event.card) for event in turns[-1]])


def _prompt(view: View, opponent: str) -> str:
    """What is awaited."""
    if not view.my_move:
        return f"{opponent} is {'laying off' if view.phase == 'layoff' else 'thinking'}."
    prompt = {
        "offer": _offer_prompt,
        "draw": _draw_prompt,
        "discard": _throw_prompt,
        "layoff": _layoff_prompt,
    }[view.phase]
    return pretty(prompt(view))


def _offer_prompt(view: View) -> str:
    return f"Take the {view.upcard}, or pass."


def _draw_prompt(view: View) -> str:
    if View.TAKE not in view.legal_actions:
        return "You both passed, so draw from the stock."
    ask = f"Draw from the stock, or take the {view.upcard}."
    if not turns_left(view):
        return f"{ask} This is the last turn."
    return ask + " A draw makes this the last turn." * one_draw_left(view)


def _throw_prompt(view: View) -> str:
    came = f"You {'took' if view.events[-1].move == 'take' else 'drew'} the {view.drawn}."
    ending = best_ending(view)
    if not turns_left(view):
        ask = f"{ending}, or nobody scores" if ending else "throw a card, and nobody scores"
        return f"{came} Last turn: {ask}."
    warning = " This may be your last turn." * (one_draw_left(view) or turns_left(view) == 1)
    return f"{came} Throw a card{f', or {ending}' if ending else ''}.{warning}"


def _layoff_prompt(view: View) -> str:
    if layoffs_save(view):
        return "You may lay off the marked cards."
    if len(view.legal_actions) > 1:
        return "The marked cards fit, but none would lower your deadwood."
    return "Nothing else fits." if view.events[-1].move == "layoff" else "You have no layoffs."
