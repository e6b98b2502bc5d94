"""The coach's own judge: every move priced by `agents.analyse`.

The champion's network says where the work goes, and measures skill. Its own chances are not shown:
they allow for the opponent's style, and so lie several percent from those of a search among equals.
"""

import functools
import hashlib
from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version

import numpy as np

from agents.analysis import MoveValue, analyse
from agents.loading import find_player
from agents.networks.policy import Policy
from agents.shipped import shipped
from gin_app.coach import prices
from gin_app.coach.judges import Judge
from gin_app.coach.prices import NOTHING, PricedMove, Trials, Verdict, grade_of, in_unit
from gin_app.coach.situations import Moment, Situation, moments
from gin_app.coach.worlds import CHAINS, chance_a_point, luck_of_deal, luck_of_draw
from gin_app.text.choices import choice
from gin_env.common.errors import whole_number
from gin_env.core.actions import DRAW, PASS
from gin_env.core.notation import NAMES
from gin_env.core.rules import Rules
from gin_env.envs.layout import LATEST, RULE_PLACES, observation_layout
from gin_env.envs.observation import Vector, decode
from gin_env.records import Move, Record
from gin_env.records.game import RecordedGame

LONGER = 6  # Times the budget, for a longer think.
FIRST_LOOK, GLANCE = 8, 24  # A first look has one part in so many of the budget.
DOUBTED, TRUSTED = 0.1, 0.8  # The champion's odds of making a move.
FORGETFUL = 3  # Times the budget, where the pile has to be guessed.
A_GUESS = 1000  # The budget for each guess at a forgotten pile.
MOST_GUESSES = 400
SHORT_LOOK = 1.3  # Points: the value network's error at that budget, which no mean lessens.


class Search(Judge):
    title, prices_moves = "Coach", True

    def __init__(self, budget: int | None = None, seed: int = 0) -> None:
        self.budget = whole_number("budget", prices.BUDGET if budget is None else budget, 1, 10**7)
        self.name, self._seed = _shipped_name(), seed

    def load(self) -> None:
        _rehearse()

    def advise(self, situation: Situation, *, longer: bool = False) -> Verdict:
        return self._look(situation, self.budget * LONGER**longer, self._seed)

    def judge(self, moment: Moment) -> Verdict:
        situation, (_, kind, card) = moment.situation, moment.move
        luck = luck_of_deal(moment.dealt) if moment.dealt else 0.0
        luck = round(luck + (luck_of_draw(situation, card) if kind == "draw" and card else 0), 6)
        if len(situation.view.legal_actions) == 1:
            return Verdict(judge=self.name, luck=luck)
        action = moment.move.action
        found = self.price(situation, action)
        return replace(
            found,
            options=found.leading(action),
            trials={at: each for at, each in found.trials.items() if at in (found.best, action)},
            luck=luck,
            points_lost=points_lost(situation, action),
        )

    def price(self, situation: Situation, action: int) -> Verdict:
        """A move that the network doubts, or that trails at a first look, gets the whole budget."""
        if (odds := _odds(situation.observation["observation"], action)) > DOUBTED:
            parts = GLANCE if odds > TRUSTED else FIRST_LOOK
            found = self._look(situation, max(self.budget // parts, 1), self._seed + 1)
            if found.option(action).price <= in_unit(NOTHING, situation.view.single_hand):
                return found
        return self.weigh(situation, action)

    def weigh(self, situation: Situation, action: int) -> Verdict:
        """As a hint, but `action` stays in the race to the end, however far behind it falls."""
        return self._look(situation, self.budget, self._seed, keep=action)

    def _look(
        self, situation: Situation, budget: int, seed: int, keep: int | None = None
    ) -> Verdict:
        in_points = situation.view.single_hand
        guesses, looks = 1, []
        if situation.forgetful:
            budget *= FORGETFUL
            guesses = int(np.clip(budget // A_GUESS, 4, MOST_GUESSES))
        for number in range(seed * guesses, (seed + 1) * guesses):
            looks.append(
                analyse(
                    situation.guess(number),
                    seed=number,
                    budget=int(np.clip(budget // guesses, 1, 10**7)),
                    by="points" if in_points else "win_chance",
                    keep=keep,
                )
            )
        values = looks[0] if guesses == 1 else _pooled(looks, chance_a_point(situation), in_points)
        return Verdict(
            judge=self.name,
            best=values[0].action,
            options=tuple(_priced(situation, each, values[0], in_points) for each in values),
            trials={each.action: _trials(each) for each in values},
        )


def points_lost(situation: Situation, action: int) -> float:
    """Beside the champion's move, in a game's first hand, so that neither score nor target counts.

    Skill is a mean over many moves, in which the network's errors cancel. So it needs no search.
    """
    first_hand = situation.observation["observation"].copy()
    for part in ("scores", "hands_won", "earlier_hands", "single_hand"):
        first_hand[observation_layout(LATEST)[part]] = 0
    first_hand[RULE_PLACES["target"]] = Rules.target
    if situation.view.phase == "layoff":  # Which is a matter of counting.
        points = {each.action: each.points for each in analyse(first_hand, budget=1)}
        return max(points.values()) - points[action]
    log_probs, _, _, values = _champion().predict(decode(first_hand), np.zeros(1, np.int64))
    assert values is not None
    gap = float(values[0, log_probs.argmax()] - values[0, action])
    return round(in_unit(max(gap, 0), in_points=True), 6)


@functools.cache
def _rehearse() -> None:
    game = RecordedGame(Record())
    game.deal(NAMES, dealer=1)
    _odds(game.observe(0)["observation"], PASS)  # First, as a table compiles the rules meanwhile.
    for action in (PASS, PASS, DRAW):
        game.play(Move.of(game.mover or 0, action, laying_off=False))
    first, _, draw = moments(game.record)
    for moment in (first, draw):
        Search(budget=1).judge(moment)


@functools.cache
def _champion() -> Policy:
    champion = find_player("champion")
    assert isinstance(champion, Policy)
    return champion


def _odds(vector: Vector, action: int) -> float:
    """That the champion, with no search, would make this move."""
    return dict(_champion().advise(vector).moves).get(action, 0.0)


@functools.cache
def _shipped_name() -> str:
    """It changes with the release, any shipped network or any fitted part of search."""
    digest = hashlib.blake2b(version("gin-rummy-lab").encode(), digest_size=4)
    for folder in ("checkpoints", "checkpoints/search"):
        for path in shipped(folder, ".safetensors").values():
            digest.update(path.read_bytes())
    return f"search-{digest.hexdigest()}"


def _pooled(
    looks: Sequence[Sequence[MoveValue]], a_point: float, in_points: bool
) -> list[MoveValue]:
    """The mean over guesses at a forgotten pile. Their spread is the error."""
    moves = list(zip(*(sorted(look, key=lambda v: v.action) for look in looks), strict=True))
    values = np.array([[(v.win_chance, v.points) for v in move] for move in moves])
    means = values.mean(1).round(6)
    order = np.lexsort(-means.T if in_points else -means.T[::-1])
    spread = (values - values[order[0]]).std(1, ddof=1) / np.sqrt(len(looks))
    errors = np.hypot(spread, (spread > 1e-6) * SHORT_LOOK * np.array([a_point, 1]))
    return [
        MoveValue(
            action=(first := moves[at][0]).action,
            win_chance=float(means[at, 0]),
            points=float(means[at, 1]),
            error=float(errors[at, 0]),
            points_error=float(errors[at, 1]),
            worlds=CHAINS * len(looks),
            endings={e: float(np.mean([v.endings[e] for v in moves[at]])) for e in first.endings},
            taken=None
            if first.taken is None
            else float(np.mean([v.taken or 0 for v in moves[at]])),
        )
        for at in order
    ]


def _priced(situation: Situation, value: MoveValue, best: MoveValue, in_points: bool) -> PricedMove:
    gap = best.points - value.points if in_points else best.win_chance - value.win_chance
    price, error = round(gap, 6), round(value.points_error if in_points else value.error, 6)
    return PricedMove(
        action=value.action,
        label=choice(situation.view, value.action).label,
        win_chance=value.win_chance,
        points=value.points,
        price=price,
        error=error,
        loss=price if price > error else 0.0,  # The best of many noisy values is always lucky.
        grade=grade_of(price, error, in_points),
    )


def _trials(value: MoveValue) -> Trials:
    ends = value.endings
    shares = ends["knock"] + ends["undercut"] + ends["gin"], ends["gin"], ends["opponent_undercut"]
    taken = None if value.taken is None else round(value.taken, 4)
    return Trials(value.worlds, taken, *(round(share, 4) for share in shares))
