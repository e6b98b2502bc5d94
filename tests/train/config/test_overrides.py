"""Tables as overrides, and names as people type them."""

import pytest

import train
from gin_env import InputError
from train.runs.start import check_new_run


def same(config, one, other):
    return train.load_config(config, one) == train.load_config(config, other)


@pytest.mark.parametrize(
    ("config", "table", "keys"),
    [
        ("quick", "ppo={clip=0.1,epochs=2}", ["ppo.clip=0.1", "ppo.epochs=2"]),
        ("quick", "ppo={ optimizer = adam, clip = .1, }", ["ppo.optimizer=adam", "ppo.clip=0.1"]),
        ("quick", "ppo={}", []),
        ("quick", "network={table=[8, 4]}", ["network.table=[8,4]"]),
        ("quick", "model={name='options', reader=3}", ["network.reader=3"]),
        ("quick", "model={name=mlp,width=8}", ["model.name=mlp", "model.width=8"]),
        ("mlp", "model={depth=2}", ["model.depth=2"]),
        ("mlp", "model={name='mlp', depth=2}", ["model.depth=2"]),
        ("mlp", "model=mlp", []),
        ("mlp", "evaluation={opponents=[sharp,patient]}", ["evaluation.opponents=sharp,patient"]),
        ("mlp", "rules={target=50}", ["rules.target=50"]),
    ],
)
def test_a_table_changes_only_its_own_keys(config, table, keys):
    before = ["ppo.tables=16", "evaluation.games=4", "rules=['classic', 'eaai']"]
    assert same(config, [*before, table], [*before, *keys])


def test_with_a_start_the_rest_of_the_network_is_the_checkpoints():
    network = train.load_config("quick", ["network={reader=32}", "start_from=champion-1"]).network
    assert (network.features, network.table) == (1, [96, 64])
    with pytest.raises(InputError, match="or match it"):
        check_new_run(train.load_config("quick", ["network={reader=32}", "start_from=champion"]))


def test_a_mix_is_replaced_whole():
    config = train.load_config("quick", ["opponents={sharp=2}", "rules={oklahoma=3}"])
    assert (config.opponents, config.rules) == ({"sharp": 2}, {"oklahoma": 3})


@pytest.mark.parametrize("part", ["model", "objective", "reward"])
def test_a_named_part_keeps_its_settings_until_another_is_named(part, tmp_path):
    def read(text, *overrides):
        (file := tmp_path / "config.toml").write_text(f"steps = 1\n{text}")
        config = train.load_config(file, overrides)
        return getattr(config, part).model_dump(exclude={"critic"})

    own, other = f"[{part}]\nname = 'own'\nseed = 3\nClip = 'A'", {"name": "other"}
    assert read(f"{part} = 'own'") == {"name": "own"}
    assert read(own, f"{part}=own") == {"name": "own", "seed": 3, "Clip": "A"}
    assert read(own, f"{part}.name=other") == read(own, f"{part}=other") == other
    assert read(own, f"{part}.size=2", f"{part}=other") == other | {"size": 2}
    assert read(own, f"{part}=own", f"{part}.size=2", f"{part}={{name='other'}}") == other


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("ppo.optimizer=Adam", "ppo.optimizer=adam"),
        ("PPO={Optimizer='ADAM '}", "ppo.optimizer=adam"),
        ("ppo.luck\N{EN DASH}correction=False", "ppo.luck_correction=false"),
        ("device=CUDA:0", "device=cuda:0"),
        ("device=\uff43\uff50\uff55", "device=cpu"),
        ("Steps=1,000", "steps=1000"),
        ("Opponents.Sharp=3", "opponents.sharp=3"),
        ("opponents=['SELF', 'eaai\N{HYPHEN}simple']", "opponents=['self', 'eaai-simple']"),
        ("evaluation.opponents=Champion 1+search", "evaluation.opponents=champion-1+search"),
        ("start_from=Champion\N{ZERO WIDTH SPACE}", "start_from=champion"),
        ("rules.Knock Limit=7", "rules.knock_limit=7"),
    ],
)
def test_an_override_that_looks_like_a_clean_one_is_that_one(typed, clean):
    assert train.load_config("Quick", [typed]) == train.load_config("quick", [clean])


def test_so_is_a_file(tmp_path):
    clean = 'steps = 1\nopponents = "sharp"\n[ppo]\noptimizer = "muon"\n'
    for name, text in (("clean", clean), ("typed", clean.title())):
        (tmp_path / name).write_text(text)
    assert train.load_config(tmp_path / "typed") == train.load_config(tmp_path / "clean")


def test_a_file_with_a_name_like_a_scripts_is_still_the_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "Sharp").touch()
    assert train.load_config("quick", ["opponents=Sharp"]).checkpoints == ["Sharp"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ppo.optimizer = 'sgd'", "ppo.optimizer should be 'adam' or 'muon', not 'sgd'"),
        ("ppo.optimizer = 1", "ppo.optimizer should be 'adam' or 'muon', not 1"),
        ("'ppo.clip' = 0.1", "Quotes make one name of 'ppo.clip'"),
        ("Steps = 2", "Unknown key 'Steps'"),
        ("Opponents = 'os:system'", "may not cause an import"),
    ],
)
def test_what_is_still_wrong_is_named(text, message, tmp_path):
    (file := tmp_path / "config.toml").write_text(f"steps = 1\n{text}")
    with pytest.raises(InputError, match=message):
        train.load_config(file)
