"""A program that speaks protocol 1, and copies what it is told into the file that it is given."""

import json
import sys
from pathlib import Path

with Path(sys.argv[1]).open("w", encoding="utf-8") as log:
    for line in sys.stdin:
        print(line, end="", file=log, flush=True)
        request = json.loads(line)
        assert request["protocol"] == 1
        if request["type"] == "move":
            legal, loose = request["legal"], request["view"]["loose"]
            highest = sorted(loose, key=lambda card: ("KQJT98765432A".index(card[0]), card))
            wishes = [f"{verb} {card}" for verb in ("knock", "discard") for card in highest]
            move = next((each for each in (*wishes, "draw") if each in legal), min(legal))
            print(json.dumps({"id": request["id"], "move": move}), flush=True)
