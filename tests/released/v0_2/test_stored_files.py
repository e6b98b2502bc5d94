"""The files that release 0.2 wrote open whole."""

import json
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import agents
import gin_env
import tests.released.v0_2.own  # noqa: F401  It registers its model.
import train
from gin_app.session import Session
from gin_app.study import Tutor, review_game
from gin_env import records
from tests.released.playing import (
    Digest,
    a_throw,
    contents,
    facts,
    fields,
    games_against_sharp,
    play_hand,
    plays,
    statistics,
)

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


@pytest.mark.parametrize("model", ["options", "mlp", "own"])
def test_moves_of_a_stored_checkpoint(model, stored, as_released):
    """None of these moves changes when each weight is shaken by a hundred-thousandth."""
    as_released(games_against_sharp(stored(f"{model}.safetensors")))


@pytest.mark.parametrize("name", ["options.safetensors", "own.safetensors", "finished-run"])
def test_info(name, gin, stored, as_released):
    as_released(json.loads(gin(f"info {stored(name)} --json")))


def test_a_stored_checkpoint_searches(stored):
    observation, agent = a_throw(), agents.load(f"{stored('options.safetensors')}+search@500")
    assert observation["action_mask"][agent.act(observation)]


def test_a_stored_belief_still_believes(stored):
    def mean_deadwood(belief):
        worlds = agents.sample_worlds(a_throw(), 256, belief=belief)
        return sum(gin_env.deadwood(world.opponent_hand) for world in worlds) / len(worlds)

    assert mean_deadwood(stored("belief.safetensors")) < mean_deadwood(None) - 5


def test_a_record_of_one_seat_is_reviewed(stored):
    (record,) = records.read(stored("one-seat.gin"))
    review = review_game(record, budget=500)
    assert [seat.seen for seat in review.seats] == [True, False]
    assert {move.seat for move in review.moves} == {0}


def test_a_stored_save_resumes_against_the_same_level(stored, as_released):
    with Session(home=stored("home"), adviser="sharp") as table:
        found = {"position": facts(table.position()), "statistics": statistics(table)}
        as_released(found | {"after": facts(play_hand(table)), "then": statistics(table)})
        assert table.last_game().phase == "game_over"


def test_stored_prices_and_hints_make_the_same_weeks(stored, as_released):
    tutor = Tutor(stored("home"))
    weeks = [fields(week, "monday in_points decisions loss kinds") for week in tutor.weeks()]
    as_released([weeks, sorted(game.name for game in tutor.past_games())])


@pytest.mark.slow
def test_a_stored_mistake_is_dealt_again(stored):
    with Session(home=stored("home")) as table:
        puzzle = table.practice.next()
        answer = table.practice.answer(puzzle.number, puzzle.position.choices[-1].action)
        assert isinstance(answer.right, bool)


@pytest.mark.slow
def test_the_table_comes_back_to_its_stored_port(stored):
    (port,) = json.loads(Path(stored("home"), "ports.json").read_bytes())["ports"]
    with socket.socket() as probe:
        try:
            probe.bind(("127.0.0.1", port))
        except OSError:
            pytest.skip("Something else has that port")
    options = ["--web", "--no-browser", "--adviser", "sharp"]
    command = [sys.executable, "-m", "gin_app", "play", *options]
    settings = {"env": os.environ | {"PYTHONUTF8": "1"}, "encoding": "utf-8"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, **settings) as server:
        try:
            addresses = (re.search(r"http://127\.0\.0\.1:(\d+)", text) for text in server.stdout)
            assert int(next(filter(None, addresses))[1]) == port
        finally:
            server.kill()
