"""A bot that imports nothing of ours: gin eval "exec=python examples/outside_bot.py" --games 200"""

import json
import sys

RANKS = "A23456789TJQK"


def choose(view, legal):
    if view["phase"] != "discard":
        rank = view["upcard"][0]
        makes_a_set = sum(card[0] == rank for card in view["loose"]) >= 2
        return "take" if makes_a_set and "take" in legal else legal[-1]  # Else draw, or pass.
    highest_first = sorted(view["loose"], key=lambda card: -RANKS.index(card[0]))
    wishes = [f"{move} {card}" for move in ("knock", "discard") for card in highest_first]
    return next((move for move in wishes if move in legal), legal[-1])


for line in sys.stdin:
    request = json.loads(line)
    if request["type"] == "move":
        move = choose(request["view"], request["legal"])
        print(json.dumps({"id": request["id"], "move": move}), flush=True)
