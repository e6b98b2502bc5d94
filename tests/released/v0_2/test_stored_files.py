"""A stored file of each format opens whole. test_session.py has the data folder."""

import json
from pathlib import Path

import numpy as np
import pytest

import agents
import tests.released.v0_2.own  # noqa: F401  It registers its model.
import train
from gin_env import records
from tests.released.playing import Digest, fields

PPO = (
    "tables minibatch epochs optimizer learning_rate final_learning_rate entropy final_entropy "
    "log_barrier clip gae_lambda value_weight win_chance_weight gradient_clip keep_obvious "
    "privileged_critic luck_correction"
)
CHAMPIONS_SHAPE = """
[network]
features = 2
reader = 32
table = [128, 64]
option = [64, 64]
critic = [128, 64]
"""
STOPPED_AFTER, BUDGET = 500, 2000
SWEEP = {
    "vary": ["ppo.clip=0.1,0.3"],
    "overrides": ["network={features=2,reader=0,table=[2],option=[2],critic=[2]}", "steps=100"],
    "workers": 1,
}


def contents(folder, pattern):
    return {path: path.read_bytes() for path in Path(folder).glob(pattern)}


def plays(agent):
    return agents.evaluate(agent, "gentle", hands=2, adjust="off").played == 2


@pytest.mark.parametrize("name", ["match.gin", "one-seat.gin"])
def test_record(name, stored, as_released):
    (game,) = records.read(stored(name))
    assert records.to_text(game).startswith("gin-record 2\n")
    assert list(records.parse(records.to_text(game))) == [game]
    hands = [
        fields(hand, "dealer score melds on_sets shown")
        | {"deck": " ".join(hand.deck), "moves": " ".join(f"{m.kind}:{m.card}" for m in hand.moves)}
        for hand in game.hands
    ]
    as_released([fields(game, "players rules single_hand notes scores hands_won"), hands])


def test_data_set(stored, gin):
    gin(f"export {stored('match.gin')} --out new.npz")
    with np.load(stored("data.npz")) as old, np.load("new.npz") as new:
        for name in old.files:
            np.testing.assert_array_equal(new[name], old[name], name, strict=True)


def test_data_set_of_one_player(stored, as_released):
    rows, seen = agents.export([stored("match.gin")], "new.npz", player="sharp"), Digest()
    with np.load("new.npz") as new:
        seen.add(*(new[name] for name in ("observations", "masks", "actions", "results", "points")))
    as_released([rows, seen.text()])


def test_config(stored, as_released):
    config = train.load_config(stored("config.toml"))
    as_released(
        fields(config, "seed steps ranks device save_seconds rules opponents")
        | {
            "network": fields(config.network, "features reader table option critic"),
            "ppo": fields(config.ppo, PPO),
            "evaluation": fields(config.evaluation, "opponents every games final_games"),
        }
    )
    assert plays(train.run(config, "run"))


def test_a_config_with_a_model_of_your_own(stored):
    sets = ["model.name=released-0.2", "model.width=3", "steps=100"]
    assert plays(train.run(train.load_config(stored("config.toml"), sets), "run"))


def test_the_mlp_config_is_found_by_name():
    assert train.load_config("mlp", ["minutes=2"]).model.name == "mlp"


@pytest.mark.parametrize("model", ["options", "mlp", "own"])
def test_training_starts_from_a_checkpoint_and_meets_it(model, stored):
    sets = [f"start_from={stored(f'{model}.safetensors')}", "opponents.start=1", "steps=100"]
    assert plays(train.run(train.load_config(stored("config.toml"), sets), "run"))


def test_a_run_json_starts_from_the_champion_of_its_day(stored, gin):
    digest = json.loads(Path(stored("from-champion.json")).read_bytes())["inputs"]["champion"]
    gin("train from-champion.json --out run")
    assert json.loads(gin("info run --json"))["parent_sha256"].startswith(digest)


@pytest.mark.parametrize("network", ["", CHAMPIONS_SHAPE], ids=["any shape", "its shape"])
def test_a_config_starts_from_the_champion(network, stored):
    file = Path(stored("from-champion.toml"))
    file.write_text(file.read_text(encoding="utf-8") + network, encoding="utf-8")
    assert plays(train.run(train.load_config(file), "run"))


def test_a_finished_run_stays_as_it_is_until_its_budget_grows(stored):
    run = stored("finished-run")
    before = contents(run, "**/*.safetensors")
    assert train.resume(run).samefile(f"{run}/best.safetensors")
    assert contents(run, "**/*.safetensors") == before
    assert all(map(plays, (run, f"{run}/last.safetensors", *contents(run, "snapshots/*"))))
    reports = []
    best = train.resume(run, ["steps=1500"], watcher=reports.append)
    assert reports[-1].steps >= 1500
    assert agents.evaluate(best, "random", games=20, adjust="off").wins >= 18  # As it did.


@pytest.mark.parametrize("name", ["unfinished-run", "unfinished-own-run", "unfinished-mlp-run"])
def test_an_unfinished_run_resumes_and_finishes(name, stored):
    run, reports = stored(name), []
    snapshots, inputs = contents(run, "snapshots/*"), contents(run, "inputs/*")
    best = train.resume(run, watcher=reports.append)
    assert STOPPED_AFTER <= reports[0].steps < BUDGET <= reports[-1].steps
    assert contents(run, "snapshots/*").items() > snapshots.items()
    assert contents(run, "inputs/*") == inputs
    assert plays(best)


def test_a_sweep_gives_its_results_again_and_takes_more_seeds(stored, as_released):
    config, out = stored("config.toml"), stored("sweep")
    before = contents(out, "**/*.safetensors")
    results = train.sweep(config, out, seeds=1, **SWEEP)
    assert contents(out, "**/*.safetensors") == before
    names = "name changes seeds failures games steps seconds win_rates win_rate curve"
    as_released([fields(result, names) for result in results])

    more = train.sweep(config, out, seeds=2, **SWEEP)
    assert contents(out, "**/*.safetensors").items() > before.items()
    for old, new in zip(results, more, strict=True):
        assert (new.seeds, new.folder) == ([4, 5], old.folder)
        assert new.win_rate.values[0] == old.win_rate.mean
    assert len(more[1].gain.values) == 2
