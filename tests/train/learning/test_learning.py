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
from train.distributed import ProcessGroup
from train.learning.critic import estimate_advantages
from train.learning.opponent_pool import OpponentPool, share_out
from train.learning.optimizer import Optimizer, flat, load_flat, trained
from train.learning.rollouts import Collector
from train.learning.trainer import Trainer
from train.learning.update import Loss, thin
from train.objectives import ppo

SETTINGS = ["start_from=champion-2", "ppo.entropy=0.03", "ppo.tables=256", "opponents={self=1}"]


def loss_of(trainer, seen, **settings):
    weights = np.ones_like(seen.rewards)
    return Loss(trainer.learner, trainer.objective, seen, weights, Ppo(**settings), 0.5)


def floats(*values):
    return np.array(values, np.float32)


@pytest.fixture(scope="module")
def trainer():
    return Trainer(train.load_config("quick", SETTINGS), ProcessGroup())


@pytest.fixture(scope="module")
def experience(trainer):
    """With a buffer of its own, which later rollouts leave alone."""
    learner, pool = trainer.learner, trainer.pool
    return Collector(trainer.config, 0, learner, pool, trainer.stopwatch).collect(key=1)


@pytest.fixture
def beginner():
    """A new learner's experience."""
    trainer = Trainer(small.config("ppo.tables=64"), ProcessGroup())
    return trainer.rollouts.collect(key=1)


def test_the_clip_stops_credit_but_not_blame():
    log_ratio = torch.tensor([2.0, 2.0, 0.5, 0.5]).log()
    loss = ppo.clipped_policy_loss(log_ratio, torch.tensor([1.0, -1.0, 1.0, -1.0]), clip=0.2)
    assert loss.tolist() == pytest.approx([-1.2, 2.0, -0.5, 0.8])


def test_entropy_ignores_impossible_options():
    log_probs = torch.tensor([[0.0, 0.0, -1e9], [0.0, -1e9, -1e9]]).log_softmax(1)
    assert ppo.entropy_of(log_probs).tolist() == pytest.approx([math.log(2), 0])


def test_the_log_barrier_still_pulls_on_a_move_that_the_entropy_has_let_go():
    logits = torch.tensor([[0.0, -30.0, -1e9]], requires_grad=True)
    barrier, entropy = (
        torch.autograd.grad(term(logits.log_softmax(1)), logits)[0][0].tolist()
        for term in (ppo.barrier, ppo.entropy_of)
    )
    assert barrier == pytest.approx([0.5, -0.5, 0])
    assert entropy == pytest.approx([0, 0, 0], abs=1e-9)


def test_muon_steps_alike_in_every_direction_of_a_layer_and_leaves_the_rest_to_adam():
    steps = {}
    for name in ("adam", "muon"):
        trainer = Trainer(
            small.config(f"ppo.optimizer={name}", "network.table=[16]"), ProcessGroup()
        )
        layer = trainer.learner.network.table[0]
        before = layer.weight.clone(), layer.bias.clone()
        noise = torch.randn(len(flat(trainer.learner)), generator=torch.Generator().manual_seed(0))
        trainer.optimizer.step(1 + noise, 1e-3)  # One direction is far the steepest.
        sizes = torch.linalg.svdvals(layer.weight - before[0])
        steps[name] = sizes.max() / sizes.min(), layer.bias - before[1]
    assert steps["muon"][0] < 2 < 3 < steps["adam"][0]
    assert torch.equal(steps["muon"][1], steps["adam"][1])


def test_a_module_that_moves_its_weights_as_an_rnn_does_on_a_gpu_is_still_trained():
    optimizer = Optimizer(layer := torch.nn.Linear(2, 1))
    for _ in range(2):
        before = layer.weight.data = layer.weight.data.clone()
        before = before.clone()
        optimizer.step(optimizer.gradient(layer(torch.ones(2)).sum()), 0.1)
        assert (before - layer.weight).flatten().tolist() == pytest.approx([0.1, 0.1])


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
    luck = experience.notes["luck"]
    assert (luck.std(0) > 0.05).all()
    assert (np.abs(luck.mean(0)) < 4 * luck.std(0) / math.sqrt(len(luck))).all()


def test_the_seat_that_wins_a_hand_is_the_one_rewarded(trainer):
    seen = trainer.rollouts.collect(key=2)
    ended, tables, seats = seen.played.ended, seen.notes["table"], seen.notes["seat"]
    last_rows = np.array(
        list({hand: row for row, hand in enumerate(zip(tables, seats, strict=True))}.values())
    )
    rows = last_rows[ended["points"][tables[last_rows]] >= 20]
    assert set(seats[rows]) == {0, 1}
    won = ended["hand_winner"][tables[rows]] == seats[rows]
    assert ((seen.decisions.returns[rows] > 0) == won).all()


@pytest.mark.parametrize("scale", [1, 1e4])
def test_the_loss_and_gradient_are_finite_for_any_minibatch(trainer, experience, scale):
    parts, before = trained(trainer.learner), flat(trainer.learner)
    load_flat(parts, before * scale**0.25)
    forced = np.flatnonzero(experience.notes["log_prob"] == 0)
    assert len(forced)
    for rows, hands in ((forced, [0]), (forced[:1], []), (np.arange(777), range(5))):
        loss, measures = loss_of(trainer, experience)(rows, np.array(hands, np.int64))
        assert all(each.isfinite() for each in measures.values())
        assert trainer.optimizer.gradient(loss).isfinite().all()
    load_flat(parts, before)


def test_the_update_sees_the_probabilities_that_the_rollout_played_by(trainer, experience):
    rows = np.random.default_rng(0).permutation(len(experience.notes))
    measures = loss_of(trainer, experience, clip=0.01)(rows, np.arange(4))[1]
    assert measures["policy/clip_fraction"] == 0


def test_the_policys_loss_ignores_what_only_the_critic_sees(trainer, experience):
    copies = {name: getattr(experience, name).copy() for name in ("critic_features", "notes")}
    scrambled, start = dataclasses.replace(experience, **copies), trainer.learner.network
    np.random.default_rng(0).shuffle(scrambled.critic_features[:, start.position_size :])
    scrambled.notes["luck"] = 9
    before, after = (
        loss_of(trainer, each)(np.arange(999), np.arange(4))[1] for each in (experience, scrambled)
    )
    assert [name for name in before if before[name] != after[name]] == ["loss/value"]


def test_eq_9_weighs_its_terms(trainer, experience):
    total, terms = loss_of(trainer, experience, value_weight=3, win_chance_weight=0)(
        np.arange(99), np.arange(4)
    )
    settings = trainer.config.ppo
    c2 = (settings.entropy + settings.final_entropy) / 2
    rest = sum(terms[f"loss/{name}"] for name in ("policy", "log_barrier", "tells", "standing"))
    expected = rest + 3 * terms["loss/value"] - c2 * terms["policy/entropy"]
    assert total.item() == pytest.approx(expected.item(), abs=1e-5)


def test_the_gradient_is_clipped_to_the_configs_norm():
    trainer = Trainer(small.config("ppo.gradient_clip=0.01"), ProcessGroup())
    trainer.optimizer.step(torch.ones_like(flat(trainer.learner)), 1e-3)
    assert trainer.optimizer.state()["exp_avg"].norm() == pytest.approx(0.1 * 0.01, rel=1e-2)


def test_opponents_keep_the_numbers_that_checkpoints_have_learned(trainer):
    names = ["self", "random", "beginner", "gentle", "steady", "sharp", "patient", "eaai-simple"]
    names += ["past", "examples.custom_agent:Greedy", "champion", "varied"]
    pool = OpponentPool(small.config(f"opponents={names}"), trainer.learner)
    assert pool.kinds.tolist() == list(range(12))


@pytest.mark.parametrize("privileged", [True, False])
@pytest.mark.parametrize("luck", [True, False])
def test_the_critics_privilege_and_the_luck_switch_off_apart(beginner, privileged, luck):
    keys = [f"ppo.privileged_critic={privileged}".lower(), f"ppo.luck_correction={luck}".lower()]
    seen = Trainer(small.config("ppo.tables=64", *keys), ProcessGroup()).rollouts.collect(key=1)
    for part, is_on in (("privileged", privileged), ("luck", luck)):
        assert seen.notes[part] == pytest.approx(beginner.notes[part] * is_on, abs=1e-5)


def test_a_network_with_no_belief_net_trains_and_plays(tmp_path):
    best = train.run(small.config("network.reader=0", "steps=500"), tmp_path)
    assert load_file(best)["network.reader.table"].numel() == 0
    assert agents.evaluate(best, "random", hands=4).played == 4
