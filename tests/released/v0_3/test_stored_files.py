"""The files that release 0.3 wrote open whole."""

import json
from pathlib import Path

import numpy as np
import pytest

import agents
import tests.released.v0_3.own  # noqa: F401  It registers its objective, reward and model.
import train
from gin_app.session import Session
from gin_app.study import Tutor
from tests.released.playing import (
    COUNTS,
    a_throw,
    contents,
    facts,
    fields,
    play_hand,
    plays,
    statistics,
)

RUNS = [f"unfinished-{kind}-run" for kind in ("cards", "own", "default", "champion")]
STOPPED_AFTER, BUDGET = 500, 2000
PPO = "tables minibatch optimizer learning_rate entropy final_entropy log_barrier keep_obvious"
CHAMPION_3_SHA256 = "02f730d4a79cedf8"
LEAGUE = "gentle Sharp=sharp level-2 Ann=entrant:Lowest Bob=entrant:Broken"


def test_a_loosely_spelt_config(stored, as_released):
    config = train.load_config(stored("loose.toml"))
    as_released(
        fields(config, "seed steps ranks device bfloat16 save_seconds rules opponents")
        | {
            "parts": [config.objective.name, config.reward.name],
            "network": fields(config.network, "features reader table option critic"),
            "ppo": fields(
                config.ppo,
                "tables learning_rate final_entropy optimizer gae_lambda luck_correction",
            ),
            "evaluation": fields(config.evaluation, "opponents games final_games"),
        }
    )
    assert plays(train.run(config, "run"))


def test_a_config_that_gives_little_but_a_budget(stored):
    assert plays(train.run(train.load_config(stored("defaults.toml"), ["steps=100"]), "run"))


def test_a_config_of_the_cards_model_starts_from_the_champion_of_its_day(stored, gin):
    gin(f"train {stored('from-champion.toml')} --out run --set steps=100")
    assert json.loads(gin("info run --json"))["parent_sha256"].startswith(CHAMPION_3_SHA256)


@pytest.mark.parametrize("name", RUNS)
def test_an_unfinished_run_resumes_with_the_settings_that_it_had(name, stored, gin, as_released):
    run, reports = stored(name), []
    snapshots, inputs = contents(run, "snapshots/*"), contents(run, "inputs/*")
    best = train.resume(run, watcher=reports.append)
    assert STOPPED_AFTER <= reports[0].steps < BUDGET <= reports[-1].steps
    assert contents(run, "snapshots/*").items() > snapshots.items()
    assert contents(run, "inputs/*") == inputs
    assert plays(best)

    config, info = train.load_config(f"{run}/run.json"), json.loads(gin(f"info {run} --json"))
    as_released(
        {key: info[key] for key in ("model", "weights")}
        | fields(config, "rules opponents")
        | {
            "objective": config.objective.model_dump(),
            "reward": config.reward.model_dump(),
            "ppo": fields(config.ppo, PPO),
        }
    )


def test_a_cards_checkpoint_values_the_moves_as_it_did(stored, as_released):
    observation = a_throw()
    values = agents.load(f"{stored('unfinished-cards-run')}/last.safetensors").values(observation)
    as_released(values[observation["action_mask"] == 1].tolist())


def test_a_saved_model_gives_the_moves_the_same_odds(stored, as_released):
    observation, name = a_throw(), stored("saved.safetensors")
    odds = agents.load(name).probabilities(observation)
    as_released(odds[observation["action_mask"] == 1].tolist())
    assert agents.load_model(name).layers[0].out_features == 3


def test_data_set(stored, gin):
    gin(f"export {stored('match.gin')} --out new.npz")
    with np.load(stored("data.npz")) as old, np.load("new.npz") as new:
        for name in old.files:
            np.testing.assert_array_equal(new[name], old[name], name, strict=True)


def test_a_league_keeps_its_seed_and_its_results(stored, gin, monkeypatch, as_released):
    stored("entrant.py")
    monkeypatch.syspath_prepend(Path.cwd())
    terms = f"--games 4 --workers 1 --rules classic:target=50 --out {stored('league')} --json"
    standings = json.loads(gin(f"tournament {LEAGUE} {terms}", code=2))  # Bob fails.
    assert [*standings["failed"]] == ["Bob"]
    as_released(
        {
            agent: [{key: match[key] for key in ["opponent", *COUNTS.split()]} for match in matches]
            for agent, matches in standings["matches"].items()
        }
    )


def test_a_set_up_game_resumes_and_counts_in_no_statistics(stored, as_released):
    with Session(home=stored("home"), adviser="sharp") as table:
        position, before = facts(table.position()), statistics(table)
        as_released([position, before, facts(play_hand(table))])
        assert statistics(table) == before


def test_a_game_that_was_put_away_is_picked_up(stored, as_released):
    with Session(home=stored("home"), adviser="sharp") as table:
        (game,) = table.unfinished_games()
        table.resume(game.name)
        as_released(facts(table.position()))


def test_stored_prices_and_hints_make_the_same_weeks(stored, as_released):
    weeks = Tutor(stored("home")).weeks()
    as_released([fields(week, "monday decisions loss kinds points kinds_points") for week in weeks])


def test_a_stored_mistake_is_dealt_again(stored):
    with Session(home=stored("home")) as table:
        puzzle = table.practice.next()
        answer = table.practice.answer(puzzle.number, puzzle.position.choices[-1].action)
        assert isinstance(answer.right, bool)
