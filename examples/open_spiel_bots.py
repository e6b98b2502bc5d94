"""OpenSpiel's bots as agents. It needs the `bench` extra.

    gin eval champion --vs examples.open_spiel_bots:Simple --games 200

For each move, the hand so far is played again in OpenSpiel's `gin_rummy`, from the view alone.

The two games differ, and ours decides. The bots ignore the score and go plain gin, and the arena
makes their melds and layoffs. Where one would throw back the card just taken, `ISMCTS` makes its
next choice, and `Simple` keeps the least deadwood, knocking if it can. After the 50th take from
the pile, where OpenSpiel ends a hand, both draw from the stock and throw in that way.
"""

import random

import pyspiel
from pyspiel import gin_rummy as spiel

from gin_env import View

DECK = [rank + suit for suit in "scdh" for rank in "A23456789TJQK"]  # The same ids in both games.
MOVES = {
    "take": spiel.DRAW_UPCARD_ACTION,
    "draw": spiel.DRAW_STOCK_ACTION,
    "pass": spiel.PASS_ACTION,
}
OURS = {MOVES["take"]: View.TAKE, MOVES["draw"]: View.DRAW, MOVES["pass"]: View.PASS}


def state_of(view):
    """A state that looks the same from this seat. The opponent's hidden cards are made up."""
    shown = {view.first_upcard: None}  # The event that first showed each card.
    for mine, move, card in view.events:
        shown.setdefault(card, (mine, move))
    my_cards = [card for card in shown if shown[card] == (True, "discard")]
    my_cards += [card for card in view.hand if card not in shown]
    their_cards = [card for card in shown if shown[card] == (False, "discard")]
    their_cards += [card for card in DECK if card not in shown and card not in view.hand]
    their_cards, their_draws = their_cards[:10], iter(their_cards[10:])

    dealt = their_cards + my_cards if view.i_dealt else my_cards + their_cards
    actions = [DECK.index(card) for card in (*dealt, view.first_upcard)]
    for mine, move, card in view.events:
        actions.append(DECK.index(card) if move == "discard" else MOVES[move])
        if move == "draw":
            actions.append(DECK.index(card if mine else next(their_draws)))

    bonuses = {"gin_bonus": view.rules.gin_bonus, "undercut_bonus": view.rules.undercut_bonus}
    game = pyspiel.load_game("gin_rummy", {"knock_card": view.knock_limit, **bonuses})
    state = game.new_initial_state()
    for action in actions:
        if not state.is_terminal():
            state.apply_action(action)
    return state


class Bot:
    def __init__(self, seed):
        self.rng = random.Random(seed)

    def wishes(self, state):
        """OpenSpiel's actions, the most wanted first."""
        raise NotImplementedError

    def act(self, observation):
        view = View.from_observation(observation)
        # Only an env with manual layoffs asks. The simple bot never lays off.
        if view.phase == "layoff":
            return View.PASS
        if len(view.legal_actions) == 1:
            return view.legal_actions[0]
        # OpenSpiel ends a hand that goes round in circles sooner than we do.
        if not (state := state_of(view)).is_terminal():
            for move in self.moves(state):
                if move in view.legal_actions:  # Unlike throwing back the card just taken.
                    return move
        if view.phase != "discard":
            return View.DRAW
        throws = [card for card in view.hand if View.discard(card) in view.legal_actions]
        card = min(throws, key=view.deadwood_if_thrown)
        return View.knock(card) if View.knock(card) in view.legal_actions else View.discard(card)

    def moves(self, state):
        """Its wishes as our actions. There a knock is one action, and its card another."""
        for action in self.wishes(state):
            if action == spiel.KNOCK_ACTION:
                yield from (View.knock(DECK[card]) for card in self.throws(state))
            else:
                yield OURS.get(action, action)

    def throws(self, state):
        """The cards to knock with, the most wanted first."""
        return self.wishes(state.child(spiel.KNOCK_ACTION))


class Simple(Bot):
    """Takes an upcard that melds or lets it knock, throws its highest loose card, and knocks."""

    def wishes(self, state):
        parameters = state.get_game().get_parameters()
        self.bot = pyspiel.make_simple_gin_rummy_bot(parameters, state.current_player())
        return [self.bot.step(state)]

    def throws(self, state):
        return [self.bot.step(state.child(spiel.KNOCK_ACTION))]  # It remembers that it knocked.


class ISMCTS(Bot):
    """Information set Monte Carlo tree search, with one random playout for each simulation.

    A subclass can set `simulations` and `exploration`.
    """

    simulations = 100  # For each decision.
    exploration = 20.0  # UCT's constant, in points.

    def wishes(self, state):
        bot = pyspiel.ISMCTSBot(
            seed=self.rng.getrandbits(31),
            evaluator=pyspiel.RandomRolloutEvaluator(1, self.rng.getrandbits(31)),
            uct_c=self.exploration,
            max_simulations=self.simulations,
            use_observation_string=True,  # Its gin rummy has no string for an information state.
            allow_inconsistent_action_sets=True,
        )
        visits = dict(bot.get_policy(state))
        return sorted(visits, key=lambda action: (-visits[action], self.rng.random()))
