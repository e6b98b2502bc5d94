"""Each move's chance of winning in the true game: what it is, and where it may not go."""

import numpy as np
import pytest
import torch

import agents
import gin_env
import train
from agents.search.payoffs import win_chances_under
from agents.search.rollouts import replay
from gin_env import InputError
from gin_env.core.actions import DRAW, KNOCK, TAKE
from gin_env.core.cards import count, first
from gin_env.core.engine import OVER, play
from gin_env.core.sight import unseen
from tests import custom_models, custom_objectives  # noqa: F401
from tests.train import small
from train.distributed import ProcessGroup
from train.learning import recorder
from train.learning.trainer import Trainer

STRONG = ["start_from=champion-2", "objective=spy", "ppo.tables=96", "move_values.moves=3"]


def labelled(*settings):
    trainer = Trainer(train.load_config("quick", [*STRONG, *settings]), ProcessGroup())
    seen = trainer.rollouts.collect(key=1)
    return trainer.labeller.label(seen, np.arange(len(seen.notes)), np.random.default_rng(0))


@pytest.fixture(scope="module")
def seen():
    return labelled("opponents={self=1, sharp=1, varied=1}")


def test_a_knock_is_worth_exactly_the_score_that_it_leaves_for_either_seat(seen):
    actions, values = seen.decisions.actions, seen.decisions.move_values
    rows, choices = np.nonzero((actions >= KNOCK) & (actions < TAKE) & ~np.isnan(values))
    games = seen.positions.take(rows)
    for game, action in zip(games, actions[rows, choices].tolist(), strict=True):
        play(game, action)
    assert (games["phase"] == OVER).all()
    chances, seats = win_chances_under(gin_env.Rules()).after_hand(games), seen.notes["seat"][rows]
    assert set(seats) == {0, 1}
    assert values[rows, choices] == pytest.approx(np.where(seats, 1 - chances, chances), abs=1e-6)


def test_the_move_made_is_worth_what_its_hand_went_on_to_leave():
    seen = labelled("opponents={self=1, sharp=1}", "ppo.tables=384", "move_values.moves=2")
    made = seen.decisions.move_values[np.arange(len(seen.notes)), seen.decisions.chosen]
    left = win_chances_under(gin_env.Rules()).after_hand(seen.played.ended)[seen.notes["table"]]
    left = np.where(seen.notes["seat"], 1 - left, left)
    assert np.corrcoef(made, left)[0, 1] > 0.5
    assert np.polyfit(made, left, 1)[0] == pytest.approx(1, abs=0.2)


def test_the_likeliest_moves_are_valued_and_some_poor_ones(seen):
    log_probs, is_valued = seen.decisions.log_probs, ~np.isnan(seen.decisions.move_values)
    legal, rows = log_probs > -1e8, np.arange(len(log_probs))
    assert not (is_valued & ~legal).any()
    assert is_valued[rows, log_probs.argmax(1)].all()
    assert (is_valued.sum(1) >= np.minimum(legal.sum(1), 3)).all()
    assert 0.3 < (is_valued.sum(1) > 3)[legal.sum(1) > 4].mean() < 0.7


@pytest.mark.parametrize("model", ["options", "tiny", "cards"])
def test_an_objective_is_given_the_documented_batch_for_any_model(model, tmp_path):
    opponents = ["self", "past", "random", "level-3", "champion-1", "examples.custom_agent:Greedy"]
    settings = [each for each in small.SETTINGS if not each.startswith(("network", "opponents"))]
    settings += [f"model={model}", "objective=spy", "steps=1", f"opponents={opponents}"]
    train.run(train.load_config("quick", settings), tmp_path)
    outputs, batch = custom_objectives.SEEN[-1]
    shape = len(batch.chosen), 8 if model == "options" else 108
    for each in (outputs["log_probs"], batch.legal, batch.actions, batch.move_values):
        assert each.shape == shape
    assert (batch.opponent_hand.sum(1) == 10).all()
    assert batch.legal.gather(1, batch.chosen[:, None]).all()
    made = batch.move_values.gather(1, batch.chosen[:, None])
    assert ((made >= 0) & (made <= 1)).all()
    assert model == "options" or (batch.actions == torch.arange(108)).all()


@pytest.mark.parametrize("model", ["options", "cards"])
def test_hidden_cards_reach_the_targets_and_never_the_policy(model, monkeypatch):
    """The learner's record of each decision is made from a game with other hidden cards."""
    settings = [f"model={model}", "objective=spy", "ppo.tables=8", "opponents=sharp"]
    config, choose = train.load_config("quick", settings), recorder.Recorder.choose

    def collect():
        trainer = Trainer(config, ProcessGroup())
        seen = trainer.rollouts.collect(key=1)
        rows = np.arange(len(seen.notes))
        seen = trainer.labeller.label(seen, rows, np.random.default_rng(0))
        return seen.buffer.forward(
            rows, {"knocks_at_once": seen.knocks_at_once}
        ).by_name, seen.decisions

    def with_other_hidden_cards(self, sights, tables, keys):
        true = self._games[tables].copy()
        for table in tables:
            game = self._games[table]
            theirs = first(int(game.hands[1] & unseen(sights[table])))
            game.hands[1] ^= 1 << theirs | 1 << int(game.deck[51])
            game.deck[51] = theirs
            assert count(int(game.hands[1])) == 10
        actions = choose(self, sights, tables, keys)
        self._games[tables] = true
        return actions

    outputs, decisions = collect()
    monkeypatch.setattr(recorder.Recorder, "choose", with_other_hidden_cards)
    other_outputs, other = collect()
    assert all(outputs[name].equal(other_outputs[name]) for name in outputs)
    assert (decisions.log_probs == other.log_probs).all()
    assert (decisions.opponent_hands != other.opponent_hands).all()
    assert np.nanmax(np.abs(decisions.move_values - other.move_values)) > 0.01


def test_nothing_is_valued_or_copied_unless_it_is_asked_for():
    trainer = Trainer(small.config(), ProcessGroup())
    seen = trainer.rollouts.collect(key=1)
    assert (trainer.labeller, len(seen.positions), seen.decisions.move_values) == (None, 0, None)


def test_a_replay_makes_the_moves_that_were_made_slips_and_all():
    played = labelled("move_values.erratic=1", "opponents=steady", "ppo.tables=32").played
    assert 0.1 < played.slips.sum() / played.ended["turns"].sum() < 0.4
    draws = np.zeros(32, int)
    for games, tables, actions in replay(played.dealt, played.ended):  # noqa: B007
        draws[tables] += actions == DRAW
    assert (draws == 31 - played.ended["stock"]).all()
    assert (games["draws"] == played.ended["draws"]).all()


def test_the_shipped_objective_trains_values(tmp_path):
    best = train.run(small.card_net("objective=move-values", "steps=500"), tmp_path)
    env = gin_env.env()
    env.reset(seed=0)
    observation = env.last()[0]
    assert (~np.isnan(agents.load(best).values(observation)) == observation["action_mask"]).all()
    with pytest.raises(InputError, match="has no values"):
        agents.load(min(best.parent.glob("snapshots/*"))).values(observation)
