import pytest

import train
from agents.shipped import shipped
from gin_env import InputError
from train.config import PAST, SELF

CLEAN = '# Caf\u00e9 rules\nsteps = 1000000\nrules = "classic"\n\n[ppo]\nclip = 0.1\n'


def load(tmp_path, content, *overrides):
    path = tmp_path / "my config.toml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return train.load_config(path, overrides)


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace("\n", "\r").encode("cp1252"),
        CLEAN.replace("1000000", "1e6"),
        CLEAN.replace("1000000", "1_000_000.0").replace(" =", "\N{NO-BREAK SPACE}="),
        CLEAN.replace('"classic"', '["classic"]'),
        CLEAN.replace('"classic"', "{ classic = 1 }"),
    ],
)
def test_a_config_as_people_save_it_reads_like_a_clean_one(tmp_path, saved):
    config = load(tmp_path, saved)
    assert config == load(tmp_path, CLEAN)
    assert (config.steps, config.rules, config.ppo.clip) == (10**6, {"classic": 1}, 0.1)


def test_overrides_need_no_quotes_and_one_budget_replaces_the_other(tmp_path):
    overrides = ["minutes=2", "rules=oklahoma", "ppo.tables = 64", "opponents.sharp=3"]
    config = load(tmp_path, CLEAN, *overrides, "evaluation.opponents=sharp,patient")
    assert (config.steps, config.minutes, config.rules) == (None, 2, {"oklahoma": 1})
    assert (config.ppo.tables, config.ppo.clip) == (64, 0.1)
    assert config.opponents == {"self": 1, "sharp": 3}
    assert config.evaluation.opponents == ["sharp", "patient"]


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("stpes=5", "Did you mean 'steps'"),
        ("ppo.learning_rte=0.1", "Did you mean 'ppo.learning_rate'"),
        ("clip=0.1", "Did you mean 'ppo.clip'"),
        ("pppo.clip=0.1", "Did you mean 'ppo'"),
        ("network.opton=[4]", "Did you mean 'network.option'"),
        ("opponents.sharpe=1", "Did you mean 'sharp'"),
        ("opponents.slef=1", "Did you mean 'self'"),
        ("evaluation.opponents=['self']", "Unknown agent 'self'"),
        ("rules=oklahomma", "Did you mean 'oklahoma'"),
        ("device=cude", "Did you mean 'cuda'"),
        ("steps=many", "steps should be a valid integer, not 'many'"),
        ("steps=true", "steps should be a valid integer, not True"),
        ("steps=1.5", "steps should be a valid integer, not 1.5"),
        ("steps=0", "steps should be greater than or equal to 1, not 0"),
        ("minutes=nan", "minutes should be a finite number"),
        ("ppo.tables=1e9", "ppo.tables should be less than or equal to 4096"),
        ("ppo=3", "ppo should be a valid dictionary, not 3"),
        ("steps.most=3", "steps is a single value"),
        ("opponents={sharp=0}", "opponents needs a share above 0"),
        ("opponents=start", "'start' needs start_from"),
        ("start_from=sharp", "sharp is not one"),
        ("start_from=gone.safetensors", "no checkpoint at gone.safetensors"),
        ("version=2", "config version 2, from a newer release"),
        ("steps", "key=value"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, override, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, CLEAN, override)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "give one budget"),
        ("steps = 1\nminutes = 1", "give one budget"),
        ("steps = 1\nseed = = 2", "not valid TOML.*line 2"),
        ('start_from = "C:\\Users\\best.safetensors"', "Windows path"),
        ("version = 2\nnew_key = 1", "config version 2, from a newer release"),
        ("#" * 70_000, "over 64 KB"),
        ("steps = 1\nopponents = 'os:system'", "may not cause an import"),
        ("steps = 1\n[evaluation]\nopponents = ['os:system']", "may not cause an import"),
    ],
)
def test_a_bad_file_is_named(tmp_path, content, message):
    with pytest.raises(InputError, match=f"my config.toml.*{message}"):
        load(tmp_path, content)


def test_a_missing_config_is_named():
    with pytest.raises(InputError, match="Did you mean 'quick'"):
        train.load_config("quik")
    with pytest.raises(InputError, match=r"no config file at gone\.toml"):
        train.load_config("gone.toml")


def test_shipped_configs_load_from_any_folder_and_never_meet_the_held_out_player(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    configs = {name: train.load_config(name) for name in shipped("configs", ".toml")}
    assert set(configs) == {"champion", "exploit", "quick"}
    assert not any("eaai-simple" in config.agents for config in configs.values())
    shares = configs["champion"].opponents
    assert shares[SELF] + shares[PAST] >= sum(shares.values()) / 2
