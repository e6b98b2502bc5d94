"""An agent of your own: gin eval examples.custom_agent:Greedy --vs gentle --games 200"""

from gin_env import View, deadwood


class Greedy:
    def __init__(self, seed):
        """Each game gets a new agent, and a seed for whatever it does at random."""

    def act(self, observation):
        view = View.from_observation(observation)
        legal = view.legal_actions
        if View.TAKE in legal and deadwood([*view.hand, view.upcard]) <= view.deadwood:
            return View.TAKE  # The upcard melds.
        if view.phase != "discard":
            return View.DRAW if View.DRAW in legal else View.PASS
        throws = [card for card in view.hand if View.discard(card) in legal]
        card = min(throws, key=view.deadwood_if_thrown)
        return View.knock(card) if View.knock(card) in legal else View.discard(card)
