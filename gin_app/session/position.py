"""What a table may show. Nothing in a `Position` is hidden from the person."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from gin_app.session.saves import Save
from gin_app.session.settings import Settings
from gin_app.text.choices import Choice, Odds, choices, layoffs_save, stakes_of, turns_left
from gin_app.text.hands import Hand, Knock, arranged, knock_of
from gin_app.text.names import BOT, PERSON, YOU
from gin_app.text.prompts import news, prompt
from gin_app.text.rulebook import rules_title
from gin_app.text.scorecards import GameCard, ScoreCard, game_card, score_card


@dataclass(frozen=True)
class Revealed:
    """For testing a bot: its hand, and its odds at each decision of its latest turn."""

    hand: Hand
    decisions: tuple[tuple[Odds, ...], ...]


@dataclass(frozen=True, kw_only=True)
class Position:
    """One moment of a game. In a pair, the person's value comes first and the bot's second."""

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
    """`opponent` is the bot's title, and `decisions` are its odds, for a revealed game."""
    game = save.game
    if not game.in_hand:
        return _after_hand(save, opponent)
    view, sort = game.view(PERSON), save.settings.sort
    position = Position(
        **_about_the_game(save, opponent),
        phase=view.phase,
        hand=arranged(view.hand, sort),
        news=news(view, opponent, save.made_up_in_this_hand),
        prompt=prompt(view, opponent),
        bot_to_move=not view.my_move,
        choices=choices(view),
        can_undo=save.can_undo,
        drawn=view.drawn,
        pile=view.pile,
        stock=view.stock,
        knock_limit=view.knock_limit,
        opponent_cards=len(game.view(BOT).hand),
        knock=knock_of(view),
        last_turn=view.my_move and view.phase == "discard" and not turns_left(view),
        layoffs_save=layoffs_save(view),
        doubled=stakes_of(view) > 1,
    )
    if not save.revealed:
        return position
    has_moved = any(not event.mine for event in view.events)
    bots_hand = arranged(game.view(BOT).hand, sort)
    return replace(position, revealed=Revealed(bots_hand, tuple(decisions) if has_moved else ()))


def _after_hand(save: Save, opponent: str) -> Position:
    game, settings, result = save.game, save.settings, save.game.results[-1]
    card = score_card(result, game.record.rules, (YOU, opponent))
    command = f"gin play --seed {save.seed} --vs {shlex.quote(settings.opponent)}"
    repeatable = game.over and not save.set_up
    return Position(
        **_about_the_game(save, opponent),
        phase="game_over" if game.over else "hand_over",
        hand=arranged(result.hands[PERSON].cards, settings.sort),
        news=f"{card.title}.",
        prompt="The game is over." if game.final_count else "The hand is over.",
        score_card=card,
        game_card=game_card(game, card.names),
        repeat=f"{command} {settings.options()}".strip() if repeatable else None,
    )


def _about_the_game(save: Save, opponent: str) -> dict[str, Any]:
    game = save.game
    return {
        "settings": save.settings,
        "opponent": opponent,
        "hand_number": len(game.record.hands),
        "hands_finished": len(game.results),
        "scores": tuple(game.scores),
        "i_dealt": game.hand.dealer == PERSON,
        "counts": save.counts,
        "rules": rules_title(save.settings.rules),
    }
