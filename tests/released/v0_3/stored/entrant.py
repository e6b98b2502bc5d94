"""Two entrants of the stored league. It holds a digest of this file, so the file never changes."""

from gin_env import View


class Lowest:
    """Knocks when it can, and otherwise throws the card that leaves the least deadwood."""

    def __init__(self, seed):
        pass

    def act(self, observation):
        view = View.from_observation(observation)
        if view.phase != "discard":
            return max(view.legal_actions)
        card = min(view.hand, key=view.deadwood_if_thrown)
        return view.knock(card) if view.knock(card) in view.legal_actions else view.discard(card)


class Broken:
    def __init__(self, seed):
        pass

    def act(self, observation):
        return -1
