"""The whole state of a game, and what each move does to it.

Which moves are legal depends only on what the mover sees, so that is in `sight`.
"""

from typing import Annotated

import numpy as np

from gin_env.core.actions import BIG_GIN, DRAW, KNOCK, PASS, TAKE
from gin_env.core.cards import NO_CARD, VALUES, Card, Cards, above, below, count, holds, points_of
from gin_env.core.chance import derive, shuffle
from gin_env.core.earlier import EARLIER, remember
from gin_env.core.melds import arrange, best_layoffs, deadwood, next_layoff
from gin_env.core.rules import (
    LOSER_DEALS,
    MAX_HANDS,
    MAX_TURNS,
    WINNER_DEALS,
    PackedRules,
    Rules,
    pack,
)
from gin_env.core.scoring import (
    NOBODY,
    TURN_CAP,
    UNDERCUT,
    WALL,
    WENT_BIG_GIN,
    game_winner,
    score_knock,
    stakes,
)
from gin_env.jit import Bytes, Ints, Records, Shorts, kernel, layout

OFFERING, DRAWING, DISCARDING, LAYING_OFF, OVER = range(5)
PHASES = ("offer", "draw", "discard", "layoff", "over")
PLAYING, FINISHED, TRUNCATED = range(3)

STOCK_SIZE = 31
WALL_SIZE = 2  # The last two cards of the stock are never drawn.
UPCARD = 52  # In the list of draws, in place of a card from the stock.


class Game:
    # Settings.
    rules: PackedRules
    single_hand: int
    manual_layoffs: Annotated[Ints, 2]
    stream: int  # Hand k of game n is dealt from (stream, n, k) alone.
    number: int
    # The game so far.
    status: int
    winner: int
    hands_played: int
    scores: Annotated[Ints, 2]
    hands_won: Annotated[Ints, 2]
    # This hand.
    dealer: int
    mover: int
    phase: int
    knock_limit: int
    stock: int  # Its size; the cards are the end of `deck`.
    hands: Annotated[Ints, 2]
    upcard: Card
    pile: Cards
    drawn: Card  # By the mover, this turn.
    # What each seat has shown the other.
    passes: int  # Of the first upcard.
    picked_up: Annotated[Ints, 2]  # And still held.
    threw: Annotated[Ints, 2]
    passed: Annotated[Ints, 2]
    turns: int  # Completed.
    # The end of this hand.
    knocker: int
    runs: Cards  # The knocker's, grown by layoffs.
    sets: Cards
    seams: Cards  # Where a run was laid down apart from the one just below it.
    layoff_count: int
    outcome: int
    hand_winner: int
    points: int
    # Cards in order.
    deck: Annotated[Ints, 52]
    buried: Annotated[Bytes, STOCK_SIZE]  # Under the upcard, from the bottom.
    layoffs: Annotated[Ints, 10]
    # One a turn, then NO_CARD to the end: a fixed run of bytes is the quickest thing to copy.
    draws: Annotated[Bytes, MAX_TURNS]  # A card from the stock, or UPCARD.
    throws: Annotated[Bytes, MAX_TURNS]
    # The hands that have ended, as each seat saw them.
    earlier: Annotated[Shorts, 2, EARLIER]


GAME = layout(Game)


def new_games(size: int, rules: Rules, *, single_hand: bool = False) -> Records:
    """Space for `size` games. Give each a `stream`, then call `start_game` on it."""
    games = np.zeros(size, GAME)
    games["rules"] = pack(rules)
    games["single_hand"] = single_hand
    return games


@kernel
def start_game(game: Game, number: int) -> None:
    """Begin game `number` of the stream. The first deal alternates from game to game."""
    game.number = number
    game.status, game.winner, game.hands_played = PLAYING, NOBODY, 0
    for seat in range(2):
        game.scores[seat] = game.hands_won[seat] = 0
        for place in range(EARLIER):
            game.earlier[seat, place] = 0
    game.dealer = (game.stream ^ number) & 1
    game.hand_winner = NOBODY
    next_hand(game)


@kernel
def next_hand(game: Game) -> None:
    """Pass the deal, shuffle and deal. After a drawn hand the same dealer deals again."""
    if game.hand_winner != NOBODY:
        if game.rules.next_dealer == WINNER_DEALS:
            game.dealer = game.hand_winner
        elif game.rules.next_dealer == LOSER_DEALS:
            game.dealer = 1 - game.hand_winner
        else:
            game.dealer = 1 - game.dealer
    shuffle(game.deck, derive(derive(game.stream, game.number), game.hands_played))
    deal(game)


@kernel
def deal(game: Game) -> None:
    """Deal from the deck as it lies: ten each from the non-dealer, the upcard, the stock."""
    for seat in range(2):
        game.hands[seat] = game.picked_up[seat] = game.threw[seat] = game.passed[seat] = 0
    game.mover = 1 - game.dealer
    for place in range(20):
        game.hands[(game.mover + place) & 1] |= 1 << game.deck[place]
    game.upcard = game.deck[20]
    game.pile = 1 << game.upcard
    game.stock = STOCK_SIZE
    game.phase, game.drawn = OFFERING, NO_CARD
    game.knocker = game.hand_winner = NOBODY
    game.passes = game.turns = game.runs = game.sets = game.layoff_count = game.points = 0
    for turn in range(MAX_TURNS):
        game.draws[turn] = game.throws[turn] = NO_CARD
    game.knock_limit = knock_limit_of(game.rules, game.upcard)


@kernel
def knock_limit_of(rules: PackedRules, first_upcard: Card) -> int:
    if not rules.oklahoma:
        return rules.knock_limit
    value: int = VALUES[first_upcard]
    return 0 if rules.ace_means_gin and value == 1 else value


@kernel
def play(game: Game, action: int) -> None:
    """Make a move, which must be legal. When it ends the hand, the phase becomes OVER."""
    if game.phase == LAYING_OFF:
        if action == PASS:
            _score(game)
        else:
            _lay_off(game, action)
    elif action < KNOCK:
        _discard(game, action)
    elif action == DRAW:
        _draw_from_stock(game)
    elif action == TAKE:
        _take_upcard(game)
    elif action == PASS:
        _pass_upcard(game)
    else:
        face_down = 0 if action == BIG_GIN else 1 << action - KNOCK
        runs, sets = arrange(game.hands[game.mover] ^ face_down)
        knock_with(game, action, runs, sets, 0)


@kernel
def _pass_upcard(game: Game) -> None:
    game.passed[game.mover] |= 1 << game.upcard
    game.passes += 1
    game.mover = 1 - game.mover
    if game.passes == 2:
        game.phase = DRAWING


@kernel
def _draw_from_stock(game: Game) -> None:
    game.passed[game.mover] |= 1 << game.upcard
    game.drawn = game.draws[game.turns] = game.deck[52 - game.stock]
    game.stock -= 1
    game.hands[game.mover] |= 1 << game.drawn
    game.phase = DISCARDING


@kernel
def _take_upcard(game: Game) -> None:
    game.drawn, game.draws[game.turns] = game.upcard, UPCARD
    game.hands[game.mover] |= 1 << game.drawn
    game.picked_up[game.mover] |= 1 << game.drawn
    game.pile ^= 1 << game.drawn
    game.upcard = game.buried[count(game.pile) - 1] if game.pile else NO_CARD
    game.phase = DISCARDING


@kernel
def _throw(game: Game, card: Card) -> None:
    game.hands[game.mover] ^= 1 << card
    game.throws[game.turns] = card
    game.turns += 1
    game.drawn = NO_CARD


@kernel
def _discard(game: Game, card: Card) -> None:
    _throw(game, card)
    game.picked_up[game.mover] &= ~(1 << card)
    game.threw[game.mover] |= 1 << card
    if game.pile:
        game.buried[count(game.pile) - 1] = game.upcard
    game.upcard = card
    game.pile |= 1 << card
    if game.stock == WALL_SIZE or game.turns == MAX_TURNS:
        game.outcome = WALL if game.stock == WALL_SIZE else TURN_CAP
        _end_hand(game, 0, 0)  # A drawn hand shows nothing.
    else:
        game.mover, game.phase = 1 - game.mover, DRAWING


@kernel
def knock_with(game: Game, action: int, runs: Cards, sets: Cards, seams: Cards) -> None:
    """Make a legal knock or big gin, and lay down these melds. They must be within the limit."""
    lay_down(game, action, runs, sets, seams)
    if game.hands[game.knocker] != runs | sets:  # Gin takes no layoffs.
        if game.manual_layoffs[game.mover]:
            return
        layoffs = best_layoffs(game.hands[game.mover], game.runs, game.sets)
        while layoffs:
            card = next_layoff(layoffs, game.runs)
            _lay_off(game, card)
            layoffs ^= 1 << card
    _score(game)


@kernel
def lay_down(game: Game, action: int, runs: Cards, sets: Cards, seams: Cards) -> None:
    """The knocker's part alone. The hand then awaits layoffs, or `score_hand`."""
    if action != BIG_GIN:
        _throw(game, action - KNOCK)
    game.knocker, game.mover, game.phase = game.mover, 1 - game.mover, LAYING_OFF
    game.runs, game.sets, game.seams = runs, sets, seams


@kernel
def _lay_off(game: Game, card: Card) -> None:
    if holds(above(game.runs) | below(game.runs), card):
        game.runs |= 1 << card
        _part_with(game, card)
    else:
        lay_off_on_set(game, card)


@kernel
def lay_off_on_set(game: Game, card: Card) -> None:
    """Lay off a card that fits a set, even if it also fits a run."""
    game.sets |= 1 << card
    _part_with(game, card)


@kernel
def _part_with(game: Game, card: Card) -> None:
    game.hands[game.mover] ^= 1 << card
    game.picked_up[game.mover] &= ~(1 << card)
    game.layoffs[game.layoff_count] = card
    game.layoff_count += 1


@kernel
def _score(game: Game) -> None:
    """The knocker counts the melds as laid, and the defender the best of the cards left."""
    loose = game.hands[game.knocker] & ~(game.runs | game.sets)
    score_hand(game, points_of(loose), deadwood(game.hands[1 - game.knocker]))


@kernel
def score_hand(game: Game, knockers: int, defenders: int) -> None:
    """End a hand that has been knocked, given each side's deadwood."""
    cards = count(game.hands[game.knocker])
    game.outcome, points = score_knock(game.rules, cards, knockers, defenders)
    game.points = points * stakes(game.rules, game.deck[20])
    game.hand_winner = 1 - game.knocker if game.outcome == UNDERCUT else game.knocker
    game.scores[game.hand_winner] += game.points
    game.hands_won[game.hand_winner] += 1
    _end_hand(game, knockers, defenders)


@kernel
def _end_hand(game: Game, knockers: int, defenders: int) -> None:
    game.phase = OVER
    game.hands_played += 1
    turn = game.turns + (game.outcome == WENT_BIG_GIN)  # Which has no throw to complete it.
    for seat in range(2):
        mine, theirs = (knockers, defenders) if seat == game.knocker else (defenders, knockers)
        rows = game.earlier[seat]
        remember(rows, seat, game.outcome, game.hand_winner, turn, game.points, mine, theirs)
    if game.single_hand:
        game.status, game.winner = FINISHED, game.hand_winner
    elif max(game.scores[0], game.scores[1]) >= game.rules.target:
        game.status, game.winner = FINISHED, game_winner(game.rules, game.scores, game.hands_won)
    elif game.hands_played == MAX_HANDS:
        game.status = TRUNCATED


@kernel
def move_on(game: Game, in_points: int) -> int:
    """Deal again, unless the hand just over has ended the game.

    Returns seat 0's reward, which seat 1 pays: the hand's points, or else the game's result.
    """
    winner, size = (game.hand_winner, game.points) if in_points else (game.winner, 1)
    if game.status == PLAYING:
        next_hand(game)
    return 0 if winner == NOBODY else -size if winner else size
