"""Saved games at chosen moments, and ways to play them out."""

import contextlib
import threading
from pathlib import Path
from typing import ClassVar

from gin_app.session import Session
from gin_app.web.guard import Secrets
from gin_app.web.server import listen, secret_for, server_for
from gin_env import View
from gin_env.core.notation import NAMES
from tests.custom_agents import Copycat, Whimsical

# The bot can knock with 4: it takes the 9h and throws the Kd. The person can then lay off the 5c,
# the 6c that follows it, and the 9c.
LAYING_OFF = ("5c 6c 9c As 2s 3s Qh Qd 7d Th", "2c 3c 4c 9s 9d Js Jc Jh 4d Kd", "9h")
KNOCKED = ("B take", "B knock Kd")
# The person takes the 8h for gin, or, where it is allowed, big gin.
NEAR_GIN = ("As 2s 3s 4s 7c 7d 7s 5h 6h 7h", "2c 4c 6c 8c Tc Qc 3d 5d 9h Kd", "8h")
# The person takes the 8h and can knock with 2. The bot would lay off the 9h and Th.
NEAR_KNOCK = ("As 2s 3s 4c 4d 4h 6h 7h 2d Kc", "9h Th 6c 8c Tc Qc 3d 5d Js Kd", "8h")
# With the 9h taken, the person has gin by throwing the Ad, and a knock with 1 by throwing the 2c.
GIN_OR_KNOCK = ("2c 3c 4c 5c 9s 9d Js Qs Ks Ad", "2d 4d 6c 8c Tc Qc 3h 5h 7s Kd", "9h")
# With the 8s taken, the person can knock with it in the run, which lets the bot lay off the 9s.
TWO_WAYS = ("5s 6s 7s 8c 8d 8h 2c Ad Ah Qh", "9s 2d 3d 4d Tc Td Th 6c 5h Ks", "8s")
# The bot takes the As and knocks as in KNOCKED. The 8s fits its run, before the 9s, and its set.
TWO_MELDS = ("8s 9s Ks Kc Qd Qh Jc Jd 2h 4h", "5s 6s 7s 8c 8d 8h 2c 3c 4c Kd", "As")
WON = {"moves": ["A take", "A knock As"], "heading": ["rule target 50"]}  # From NEAR_GIN.


def save(home, cards, moves=(), *, dealer="B", opponent="steady", heading=(), stock=""):
    """Write a saved game: `cards` are the person's hand, the bot's and the upcard."""
    mine, theirs, upcard = (part.split() for part in cards)
    first, second = (mine, theirs) if dealer == "B" else (theirs, mine)
    deck = [card for pair in zip(first, second, strict=True) for card in pair]
    deck += upcard + stock.split()
    deck += [card for card in NAMES if card not in deck]
    lines = ["gin-record 1", "player A You", f"player B {opponent}", "note seed 987654321987"]
    lines += ["note pace 0", *heading, "hand 1", f"dealer {dealer}", f"deck {' '.join(deck)}"]
    path = Path(home) / "saves" / "scene.gin"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join([*lines, *moves, "end\n"]), encoding="utf-8")
    return path


def bot_knocked(home, **more):
    return save(home, LAYING_OFF, KNOCKED, dealer="A", **more)


def blundered(home, **more):
    """A finished hand in which the person had gin, and threw the 7d of a set instead."""
    moves = ["A take", "A discard 7d", "B take", "B discard Kd", "A draw", "A discard Kh"]
    moves += ["B draw", "B discard Ks", "A draw", "A discard Qh", "B draw", "B discard 7d"]
    moves += ["A take", "A knock As"]
    return save(home, NEAR_GIN, moves, stock="Kh Ks Qh Js", **more)


def near_the_wall(home, stock):
    """The person is to draw, with an odd number of cards in the stock, and could then knock."""
    cards = ("As 2s 3s 4c 4d 4h 6h 7h 8h 2d", *NEAR_KNOCK[1:2], "Kc")
    left = [card for card in NAMES if card not in " ".join(cards)]
    left.sort(key=lambda card: card != "5h")  # It makes gin, so it is buried.
    turns = [(seat, card) for seat, card in zip("AB" * 16, left[: 31 - stock], strict=False)]
    moves = [f"{seat} {move}" for seat, card in turns for move in ("draw", f"discard {card}")]
    return save(home, cards, ["A pass", "B pass", *moves], stock=" ".join(left))


def sit(*opponent, **options):
    """A session whose adviser answers at once."""
    return Session(*opponent, **{"adviser": "sharp", **options})


def cards_of(hand):
    return {card for group in (*hand.melds, hand.loose) for card in group}


def step(session):
    """Whatever comes next: the bot's move, the adviser's for the person, or a new hand."""
    if session.bot_to_move:
        session.bot_move()
    elif session.position().score_card:
        session.next_hand()
    else:
        session.play(session.hint().move.action)


def play_until(session, *phases):
    while session.position().phase not in phases:
        step(session)
    return session.position()


@contextlib.contextmanager
def served(session, port=0, secrets=None):
    """The link to the browser table, served from this process."""
    with listen(port) as listener:
        port = listener.getsockname()[1]
        secrets = secrets or Secrets(secret_for(session.folder.database, port))
        server = server_for(session, secrets)
        session.tutor.judge.load()
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        url = f"http://127.0.0.1:{port}/{secrets.local}/"
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()


class Talkative(Whimsical):
    """Fails, with its cards in the message."""

    def act(self, observation):
        raise RuntimeError(" ".join(View.from_observation(observation).hand))


class Flaky(Copycat):
    """Fails while `trouble` holds an error."""

    trouble: ClassVar[list[BaseException]] = []

    def act(self, observation):
        if self.trouble:
            raise self.trouble.pop()
        return super().act(observation)


def name_of(agent):
    return f"{agent.__module__}:{agent.__name__}"
