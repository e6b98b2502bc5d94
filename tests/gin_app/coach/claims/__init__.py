"""Every sentence that a reason may have, and a slow check of it that shares no code with the coach.

A check holds only if the sentence is true, and speaks for the move `m` against the rival `r`.
"""

import re

from tests.gin_app.coach.claims import ideas, plain  # noqa: F401  They fill CLAIMS, in this order.
from tests.gin_app.coach.claims.table import CLAIMS, Table

SUITS = dict(zip("♠♣♦♥", "scdh", strict=True))


def check(view, verdict, played, text):
    """Fail unless each sentence is true, and all argue for the best move against one same rival.

    Only a closing "is about as good" may name another. Returns the pattern of each sentence.
    """
    text = re.sub(r"(10|\w)([♠♣♦♥])", lambda m: m[1].replace("10", "T") + SUITS[m[2]], text)
    moves = [each.action for each in verdict.options] or view.legal_actions
    rivals = [played] if played is not None else [each for each in moves if each != verdict.best]
    tables = [Table(view, verdict, verdict.best, each) for each in rivals or moves]
    tables.sort(key=lambda table: str(table.r.card) not in text)  # The likely rivals first.
    claims = [claim_in(sentence) for sentence in text.removesuffix(".").split(". ")]
    split = len(claims) - text.endswith("is about as good.")
    for part in (claims[:split], claims[split:]):
        holds = (all(CLAIMS[pattern](t, *words) for pattern, words in part) for t in tables)
        assert any(holds), (text, view)
    return [pattern for pattern, _ in claims]


def claim_in(sentence):
    """Its pattern, and the words and numbers that fill it."""
    for pattern in CLAIMS:
        if match := re.fullmatch(pattern, sentence):
            return pattern, [int(w) if w and w.isdigit() else w for w in match.groups()]
    raise AssertionError(f"No check for: {sentence}")
