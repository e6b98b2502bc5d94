"""The arithmetic of PPO, and what goes into it."""

import dataclasses
import math

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

import agents
import train
from tests.train import small
from train.config.schema import Ppo
from train.learning import ppo
from train.learning.league import League, share_out
from train.learning.minibatches import thin
from train.learning.objective import Objective, update
from train.learning.optimizer import optimizer_for
from train.learning.origin import first_learner
from train.learning.ppo import estimate_advantages
from train.learning.rollouts import Rollouts
from train.learning.trainer import Trainer
from train.ranks.team import Team


def floats(*values):
    return np.array(values, np.float32)


@pytest.fixture(scope="module")
def trainer():
    return Trainer(train.load_config("exploit", ["ppo.tables=256", "opponents.self=1"]), Team())


@pytest.fixture(scope="module")
def experience(trainer):
    """With a notebook of its own, which later rollouts leave alone."""
    learner, league = trainer.learner, trainer.league
    return Rollouts(trainer.config, 0, learner, league, trainer.stopwatch).collect(key=1)


@pytest.fixture
def beginner():
    """A new learner, and some experience of its own."""
    trainer = Trainer(small.config("ppo.tables=64"), Team())
    return trainer.learner, trainer._rollouts.collect(key=1)


def test_the_clip_stops_credit_but_not_blame():
    log_ratio = torch.tensor([2.0, 2.0, 0.5, 0.5]).log()
    loss = ppo.clipped_policy_loss(log_ratio, torch.tensor([1.0, -1.0, 1.0, -1.0]), clip=0.2)
    assert loss.tolist() == pytest.approx([-1.2, 2.0, -0.5, 0.8])


def test_entropy_ignores_impossible_options():
    log_probs = torch.tensor([[0.0, 0.0, -1e9], [0.0, -1e9, -1e9]]).log_softmax(1)
    assert ppo.entropy(log_probs).tolist() == pytest.approx([math.log(2), 0])


def test_the_log_barrier_still_pulls_on_a_move_that_the_entropy_has_let_go():
    logits = torch.tensor([[0.0, -30.0, -1e9]], requires_grad=True)
    barrier, entropy = (
        torch.autograd.grad(term(logits.log_softmax(1)), logits)[0][0].tolist()
        for term in (ppo.log_barrier, ppo.entropy)
    )
    assert barrier == pytest.approx([0.5, -0.5, 0])
    assert entropy == pytest.approx([0, 0, 0], abs=1e-9)


def test_muon_steps_alike_in_every_direction_of_a_layer_and_leaves_the_rest_to_adam():
    steps = {}
    for name in ("adam", "muon"):
        config = small.config(f"ppo.optimizer={name}", "network.table=[16]")
        learner = first_learner(config, torch.device("cpu"))
        layer = learner.network.position[0]
        before = layer.weight.clone(), layer.bias.clone()
        noise = torch.randn(len(learner.weights), generator=torch.Generator().manual_seed(0))
        learner.weights.grad = 1 + noise  # One direction is far the steepest.
        optimizer_for(learner, config.ppo).step()
        sizes = torch.linalg.svdvals(layer.weight - before[0])
        steps[name] = sizes.max() / sizes.min(), layer.bias - before[1]
    assert steps["muon"][0] < 2 < 3 < steps["adam"][0]
    assert torch.equal(steps["muon"][1], steps["adam"][1])


def test_advantages_follow_each_seat_even_when_it_moves_twice_running():
    # Seat 0 has rows 0, 1 and 3, and wins 1. Seat 1 has row 2.
    out, following = np.empty(4, np.float32), np.array([1, 3, -1, -1])
    values, lucks = floats(0.1, 0.2, -0.3, 0.6), floats(0, 0.1, 0, 0)
    estimate_advantages(floats(1, 1, -1, 1), values, lucks, following, 0.5, out)
    assert out == pytest.approx([0.1 + 0.5 * 0.5, 0.3 + 0.5 * 0.4, -0.7, 0.4])


def test_thinning_keeps_every_doubtful_move_and_the_total_weight():
    log_probs = np.log(floats(0.5, 0.97, 1)).repeat(20_000)
    weights = thin(log_probs, 0.2, np.random.default_rng(0)).reshape(3, -1)
    assert (weights > 0).mean(1) == pytest.approx([1, 0.5, 0.2], abs=0.02)
    assert weights.mean(1) == pytest.approx([1, 1, 1], abs=0.05)


def test_tables_are_shared_out_in_proportion():
    assert np.bincount(share_out({"a": 2, "b": 0, "c": 1, "d": 1}, 100)).tolist() == [50, 0, 25, 25]


def test_luck_has_a_mean_of_zero(experience):
    luck = experience.decisions["luck"]
    assert (luck.std(0) > 0.05).all()
    assert (np.abs(luck.mean(0)) < 4 * luck.std(0) / math.sqrt(len(luck))).all()


def test_the_seat_that_wins_a_hand_is_the_one_rewarded(trainer):
    rollouts, ended = trainer._rollouts, {}
    deal_again = rollouts._deal_again

    def note_the_winners():
        ended.update(winner=rollouts._room.games["hand_winner"].copy())
        ended.update(points=rollouts._room.games["points"].copy())
        return deal_again()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rollouts, "_deal_again", note_the_winners)
        seen = rollouts.collect(key=2)
    tables, seats = seen.decisions["table"], seen.decisions["seat"]
    last_rows = np.array(
        list({hand: row for row, hand in enumerate(zip(tables, seats, strict=True))}.values())
    )
    rows = last_rows[ended["points"][tables[last_rows]] >= 20]
    assert set(seats[rows]) == {0, 1}
    assert ((seen.returns[rows] > 0) == (ended["winner"][tables[rows]] == seats[rows])).all()


@pytest.mark.parametrize("scale", [1, 1e4])
def test_the_loss_and_gradient_are_finite_for_any_minibatch(trainer, experience, scale):
    learner, before = trainer.learner, trainer.learner.weights.clone()
    learner.weights *= scale**0.25
    objective = Objective(learner, experience, np.ones_like(experience.returns), Ppo(), 0.05)
    forced = np.flatnonzero(experience.decisions["log_prob"] == 0)
    assert len(forced)
    for rows, hands in ((forced, [0]), (forced[:1], []), (np.arange(777), range(5))):
        loss, measures = objective(rows, np.array(hands, np.int64))
        assert all(each.isfinite() for each in measures.values())
        assert learner.gradient(loss).isfinite().all()
    learner.weights.copy_(before)


def test_the_update_sees_the_probabilities_that_the_rollout_played_by(trainer, experience):
    objective = Objective(
        trainer.learner, experience, np.ones_like(experience.returns), Ppo(clip=0.01), 0
    )
    rows = np.random.default_rng(0).permutation(len(experience.decisions))
    measures = objective(rows, np.arange(4))[1]
    assert measures["policy/clip_fraction"] == 0


def test_the_policys_loss_ignores_what_only_the_critic_sees(trainer, experience):
    def measures(seen):
        objective = Objective(trainer.learner, seen, np.ones_like(seen.returns), Ppo(), 0.05)
        return objective(np.arange(999), np.arange(4))[1]

    copies = {name: getattr(experience, name).copy() for name in ("features", "decisions")}
    scrambled = dataclasses.replace(experience, **copies)
    np.random.default_rng(0).shuffle(scrambled.features[:, trainer.learner.network.position_size :])
    scrambled.decisions["luck"] = 9
    before, after = measures(experience), measures(scrambled)
    assert [name for name in before if before[name] != after[name]] == ["loss/value"]


def test_eq_9_weighs_its_terms():
    terms = torch.tensor([1.0, 10.0, 100.0])
    assert ppo.ppo_loss(*terms, value_weight=0.5, entropy_coefficient=0.02) == 4


def test_the_gradient_is_clipped_to_the_configs_norm(beginner):
    learner, experience = beginner
    weights = np.ones_like(experience.returns)
    objective = Objective(learner, experience, weights, Ppo(gradient_clip=0.01), 0.05)
    before, minibatch = learner.weights.clone(), (np.arange(99), np.arange(4))
    update(torch.optim.SGD([learner.weights], lr=1), objective, [minibatch], lambda mine: mine)
    assert (learner.weights - before).norm() == pytest.approx(0.01, rel=1e-2)


def test_opponents_keep_the_numbers_that_checkpoints_have_learned(trainer):
    names = ["self", "random", "beginner", "gentle", "steady", "sharp", "patient", "eaai-simple"]
    names += ["past", "examples.custom_agent:Greedy", "champion", "varied"]
    league = League(small.config(f"opponents={names}"), trainer.learner)
    assert league.kinds.tolist() == list(range(12))


@pytest.mark.parametrize("privileged", [True, False])
@pytest.mark.parametrize("luck", [True, False])
def test_the_critics_privilege_and_the_luck_switch_off_apart(beginner, privileged, luck):
    keys = [f"ppo.privileged_critic={privileged}".lower(), f"ppo.luck_correction={luck}".lower()]
    seen = Trainer(small.config("ppo.tables=64", *keys), Team())._rollouts.collect(key=1)
    for part, is_on in (("privileged", privileged), ("luck", luck)):
        assert seen.decisions[part] == pytest.approx(beginner[1].decisions[part] * is_on, abs=1e-5)


def test_a_network_with_no_belief_net_trains_and_plays(tmp_path):
    best = train.run(small.config("network.reader=0", "steps=500"), tmp_path)
    assert load_file(best)["network.reader.table"].numel() == 0
    assert agents.evaluate(best, "random", hands=4).played == 4
