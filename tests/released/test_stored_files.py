"""The files that release 0.1 wrote open whole."""

from pathlib import Path

import pytest

import agents
import train
from gin_app.session import Session
from gin_env import records
from tests.released.playing import (
    PRESETS,
    Digest,
    contents,
    facts,
    fields,
    game_against_sharp,
    play_game,
    plays,
    statistics,
)

TINY = ["steps=200", "ranks=1", "device=cpu", "ppo.tables=8", "evaluation.games=2"]
STOPPED_AT, BUDGET = 1776, 4000


def summary(hand):
    moves = Digest()
    moves.add([(move.seat, move.action) for move in hand.moves])
    return [hand.dealer, " ".join(hand.deck), moves.text(), hand.moves[-1], hand.score]


@pytest.mark.parametrize("pattern", ["match.gin", "home/saves/*.gin", "home/games/*.gin"])
def test_record(pattern, stored, as_released):
    stored(pattern.partition("/")[0])
    (path,) = Path().glob(pattern)
    games = list(records.read(path))
    for game in games:
        assert list(records.parse(records.to_text(game))) == [game]
    as_released(
        [
            fields(game, "players rules single_hand notes")
            | {"hands": [summary(hand) for hand in game.hands]}
            for game in games
        ]
    )


def test_config(stored, as_released):
    config = train.load_config(stored("config.toml"), ["seed=9"])
    as_released(
        fields(config, "seed steps ranks device save_seconds rules opponents")
        | {
            "ppo": fields(
                config.ppo,
                "tables minibatch epochs learning_rate final_learning_rate entropy final_entropy "
                "clip gae_lambda",
            ),
            "evaluation": fields(config.evaluation, "opponents every games final_games"),
        }
    )
    reports = []
    best = train.run(config, "run", watcher=reports.append)
    assert best.samefile("run/best.safetensors")
    assert reports[-1].folder.samefile("run")
    assert (reports[-1].fraction, reports[-1].steps >= config.steps) == (1, True)
    assert any(set(report.win_rates) == {"beginner", "gentle"} for report in reports)
    assert plays(best)


def test_training_starts_from_a_checkpoint_and_meets_it(stored):
    name = stored("checkpoint.safetensors")
    text = f'steps = 1\nstart_from = "{name}"\n[opponents]\nstart = 1\n"{name}" = 1\n'
    Path("onward.toml").write_text(text, encoding="utf-8")
    best = train.run(train.load_config("onward.toml", TINY), "run")
    assert agents.evaluate(best, "random", games=20).wins >= 18  # As the checkpoint does.


def test_a_finished_run_stays_as_it_is(stored):
    run = stored("finished-run")
    before = contents(run, "best.safetensors") | contents(run, "snapshots/*")
    assert train.resume(run).samefile(f"{run}/best.safetensors")
    assert contents(run, "best.safetensors") | contents(run, "snapshots/*") == before
    assert all(plays(agent) for agent in (run, f"{run}/last.safetensors", *before))
    assert len(agents.round_robin([run, "gentle"], hands=2).ratings) == len(before)


def test_an_unfinished_run_resumes_and_finishes(stored):
    run, reports = stored("unfinished-run"), []
    snapshots = contents(run, "snapshots/*")
    best = train.resume(run, watcher=reports.append)
    assert STOPPED_AT <= reports[0].steps < BUDGET <= reports[-1].steps
    assert contents(run, "snapshots/*").items() > snapshots.items()
    assert plays(best)


def test_moves_of_a_stored_checkpoint(stored, as_released):
    """In these games its likeliest move always leads by over 0.8%, far more than rounding."""
    checkpoint = stored("checkpoint.safetensors")
    as_released({preset: game_against_sharp(checkpoint, preset, 0) for preset in PRESETS})


def test_a_stored_save_resumes_and_its_statistics_go_on(stored, as_released):
    with Session(home=stored("home"), adviser="sharp") as table:
        found = {"position": facts(table.position()), "statistics": statistics(table)}
        found["totals"] = play_game(table).game_card.totals
    with Session(home="home", adviser="sharp") as table:
        as_released(found | {"statistics_after": statistics(table)})
