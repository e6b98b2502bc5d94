import json

import pytest

import train
from agents.shipped import shipped
from gin_env import InputError, Rules
from train.config.manifest import write_manifest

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
    assert config.opponents == {"self": 0.25, "sharp": 3, "varied": 0.2, "patient": 0.15}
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
        ("evaluation.opponents=['self']", "'self' can be an opponent only in training"),
        ("rules=oklahomma", "Did you mean 'oklahoma'"),
        ("device=cude", "Did you mean 'cuda'"),
        ("steps=many", "steps should be a valid integer, not 'many'"),
        ("steps=true", "steps should be a valid integer, not True"),
        ("steps=1.5", "steps should be a valid integer, not 1.5"),
        ("steps=0", "steps should be greater than or equal to 1, not 0"),
        ("minutes=nan", "minutes should be a finite number"),
        ("ppo.tables=1e9", "ppo.tables should be less than or equal to 4096"),
        ("model=my net", "model.name should be letters, .* not 'my net'"),
        ("evaluation.opponents=[]", "evaluation.opponents: .* at least 1 item"),
        ("ppo=3", "ppo should be a table, not 3"),
        ("steps.most=3", "steps should be a valid integer, not {'most': 3}"),
        ("opponents={sharp=0}", "opponents: it needs a share above 0"),
        ("opponents=start", "'start' needs start_from"),
        ("start_from=sharp", "sharp is not one"),
        ("start_from=gone.safetensors", "no checkpoint at gone.safetensors"),
        ("version=2", "config version 2, from a newer release"),
        ("steps", "key=value"),
        ("rules=oklahoma:targt=150", "Did you mean 'target'"),
        ("rules.knock_limit=11", "knock_limit must be"),
        ("model.width=3", "^--set: Unknown key.*give model.name"),
        ("network.features=9", "network.features: this release has versions"),
        ("minutes=1,5", "^--set: minutes should be a valid number, not '1,5'"),
        ("device=cuda:" + "9" * 20, "^--set: device: Unknown device"),
        ('start_from="runs\\tiny"', "backslash begins an escape"),
        ('start_from="C:\\Users\\x"', r"no checkpoint at C:\\Users\\x\.$"),
        ("start_from=007", "Unknown agent '007'"),
        ("start_from=./" + "a" * 300, "no checkpoint at ./aaa"),
        ("start_from=~nobody-at-all/x", "no checkpoint at ~nobody"),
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
        pytest.param("#" * 70_000, "over 64 KB", id="long"),
        (b"\x81\x8d\x8f", "not text in UTF-8"),
        ("minutes = .5", "like 0.5"),
        ("steps = 1\n[network]\nreader = 3\n[model]\nname = 'mlp'", "either it or"),
        ("rules = oklahoma\nsteps = 1", "straight quotes"),
        ("steps = 1\n[opponents]\nbest.safetensors = 1", "quotes round a name with a dot"),
        ("[opponents]\nself = 1\nseed = 3", r"opponents: seed is a top-level key.*above"),
        ("[rules]\nclassic = 1\nsteps = 3", r"rules: steps is a top-level key"),
        ("[ppo]\nrules = 'classic'", r"Did you mean 'rules'.*last \[heading\]"),
        ("steps = 1\nopponents = 'os:system'", "may not cause an import"),
        ("steps = 1\n[evaluation]\nopponents = ['os:system']", "may not cause an import"),
    ],
)
def test_a_bad_file_is_named(tmp_path, content, message):
    with pytest.raises(InputError, match=f"my config.toml.*{message}"):
        load(tmp_path, content)


@pytest.mark.parametrize(
    ("override", "value"),
    [
        ("minutes=.5", 0.5),
        ("minutes=5.", 5),
        ("minutes=+.5e1", 5),
        ("seed=007", 7),
        ("steps=1,000,000", 10**6),
    ],
)
def test_an_override_takes_numbers_as_people_type_them(tmp_path, override, value):
    assert getattr(load(tmp_path, CLEAN, override), override.partition("=")[0]) == value


@pytest.mark.parametrize("line", [r'start_from = "runs\tiny"', r'opponents = "runs\new"'])
def test_a_windows_path_in_double_quotes_is_explained(tmp_path, line):
    with pytest.raises(InputError, match="single quotes"):
        load(tmp_path, f"steps = 1\n{line}")


def test_a_budget_alone_gets_the_settings_of_quick(tmp_path):
    assert load(tmp_path, "minutes = 3") == train.load_config("quick")


def test_a_key_of_release_0_3_is_read_in_a_file_and_in_an_override(tmp_path):
    in_a_file = load(tmp_path, "steps = 1\nmove_values.understudy = 'sharp'")
    assert in_a_file == load(tmp_path, "steps = 1", "move_values.understudy=sharp")
    assert in_a_file.move_values.rollout_policy == "sharp"


def test_a_mistake_in_the_file_is_not_blamed_on_an_override(tmp_path):
    with pytest.raises(InputError, match=r"my config\.toml: seed should"):
        load(tmp_path, "steps = 1\nseed = -1", "ranks=1")


HUGE = {
    "brackets": ("[" * 3000 + "]" * 3000, "recursion"),
    "fewer brackets": ("[" * 100 + "]" * 100, "seed should be a valid integer"),
    "digits": ("9" * 5000, "5000 digits"),
    "fewer digits": ("9" * 400, "seed should be less than"),
    "name": ('"' + "a" * 60_000 + '"', "seed should be a valid integer"),
}


@pytest.mark.parametrize("kind", HUGE)
def test_a_huge_value_is_refused_wherever_it_is_written(tmp_path, kind):
    value, message = HUGE[kind]
    manifest = {"format": "gin-run", "version": 1, "config": {"seed": "?"}}
    (tmp_path / "run.json").write_text(json.dumps(manifest).replace('"?"', value))
    for read in (
        lambda: load(tmp_path, f"seed = {value}"),
        lambda: load(tmp_path, CLEAN, f"seed={value}"),
        lambda: train.load_config(tmp_path / "run.json"),
        lambda: train.resume(tmp_path),
    ):
        with pytest.raises(InputError, match=message):
            read()


@pytest.mark.parametrize("part", ["a.", '"a" . ', "''."])
def test_a_long_dotted_key_is_refused_before_it_is_parsed(tmp_path, part):
    key = part * (60_000 // len(part)) + "a"
    for content, *overrides in ([f"{key} = 1"], [f"[{key}]"], [CLEAN, f"ppo={{{key} = 1}}"]):
        with pytest.raises(InputError, match="more than 256 dots"):
            load(tmp_path, content, *overrides)


def test_a_run_json_takes_overrides_but_not_a_blank_for_a_default(tmp_path):
    settings = load(tmp_path, CLEAN).model_dump()
    manifest, file = {"format": "gin-run", "version": 1, "config": settings}, tmp_path / "run.json"
    file.write_text(json.dumps(manifest), "utf-16")
    config = train.load_config(file, ["network.reader=3", "minutes=1"])
    assert (config.network.reader, config.steps, config.minutes) == (3, None, 1)
    for text, message in [
        (json.dumps(manifest | {"config": settings | {"seed": None}}), "seed should be"),
        (json.dumps(manifest | {"inputs": {"rival": "../x"}}), "damaged: its inputs"),
        ("", r"run\.json is damaged"),
    ]:
        file.write_text(text)
        with pytest.raises(InputError, match=message):
            train.load_config(file)


def test_shipped_configs_keep_to_the_cpu():
    assert {train.load_config(name).device for name in shipped("configs", ".toml")} == {"cpu"}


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
    assert set(configs) >= {"champion", "exploit", "mlp", "quick"}
    assert not any("eaai-simple" in config.agents for config in configs.values())


CLUB = "oklahoma:target=150,spades_double=yes"


@pytest.mark.parametrize(
    ("content", "overrides", "mix"),
    [
        (f"rules = '{CLUB}'", [], {CLUB: 1}),
        (f"[rules]\n'{CLUB}' = 3\nclassic = 1", [], {CLUB: 3, "classic": 1}),
        ("", [f"rules={CLUB}"], {CLUB: 1}),
        ("", [f"rules.{CLUB}=2"], {"birch-cove": 1, CLUB: 2}),
        ("[rules]\nknock_limit = 7", [], {"birch-cove:knock_limit=7": 1}),
        ("[rules]\noklahoma = true", [], {"birch-cove:oklahoma=yes": 1}),
        ("[rules]\npreset = 'oklahoma'\ntarget = 150\nspades_double = true", [], {CLUB: 1}),
        (
            "rules = ['eaai', 'oklahoma']",
            ["rules.target=50"],
            {"eaai:target=50": 1, "oklahoma:target=50": 1},
        ),
    ],
)
def test_rules_are_read_however_they_are_written(tmp_path, content, overrides, mix):
    found = load(tmp_path, f"steps = 1\n{content}", *overrides).rules
    assert [(Rules.parse(k), v) for k, v in found.items()] == [
        (Rules.parse(k), v) for k, v in mix.items()
    ]


def test_naming_another_model_drops_the_files_own():
    config = train.load_config("mlp", ["model.size=3", "model.name=tiny"])
    assert (config.model.name, config.model.settings) == ("tiny", {"size": 3})
    assert train.load_config("quick", ["model=mlp"]).network is None
    assert train.load_config("mlp", ["model=mlp", "model.depth=2"]).model.settings["depth"] == 2
    config = train.load_config("mlp", ["model.name=options", "model.reader=3"])
    assert (config.model, config.network.reader) == (None, 3)


def test_a_start_from_the_champion_in_the_first_ones_shape_means_that_one(tmp_path):
    start = 'steps = 1\nstart_from = "champion"\n'
    shape = "[network]\nreader = 32\ntable = [96, 64]\noption = [64, 48]\ncritic = [96, 48]\n"
    for text, meant in ((start, "champion"), (start + shape, "champion-1")):
        (path := tmp_path / "old.toml").write_text(text)
        assert train.load_config(path).start_from == meant


@pytest.mark.parametrize(
    ("own", "rate", "entropy"),
    [("", 1e-4, 0.005), ("ppo = {learning_rate = 4e-3, entropy = 0.2}", 4e-3, 0.2)],
)
def test_start_from_means_the_same_anywhere_and_a_given_value_stands(tmp_path, own, rate, entropy):
    config = load(tmp_path, f"minutes = 3\nstart_from = 'champion'\n{own}")
    assert (config.ppo.learning_rate, config.ppo.entropy) == (rate, entropy)
    assert config == load(tmp_path, f"minutes = 3\n{own}", "start_from=champion")
    sets = [own.replace(" ", "")] if own else []
    assert config == train.load_config("quick", [*sets, "start_from=champion"])


def test_a_shipped_config_given_a_start_takes_its_model_and_keeps_only_a_rate_meant_for_one():
    config = train.load_config("mlp", ["start_from=champion"])
    assert (config.model, config.ppo.learning_rate) == (None, 1e-4)
    assert train.load_config("exploit", ["start_from=champion-1"]).ppo.learning_rate == 1e-3


def test_a_run_json_keeps_the_rates_that_the_user_gave_and_lowers_ours(tmp_path):
    write_manifest(tmp_path, train.load_config("quick", ["ppo.entropy=0.2"]))
    ppo = train.load_config(tmp_path / "run.json", ["start_from=champion"]).ppo
    assert (ppo.learning_rate, ppo.entropy) == (1e-4, 0.2)


@pytest.mark.parametrize(
    ("typed", "name", "share"),
    [
        ("sharp=2", "sharp", 2),
        ("exec=./bot --speed=fast", "exec=./bot --speed=fast", 0.25),
        ('exec=./bot "a b"=0.5', 'exec=./bot "a b"', 0.5),
    ],
)
def test_an_opponents_share_is_told_from_its_name(gin, monkeypatch, typed, name, share):
    def stop(config, *_, **__):
        raise InputError(f"The share is {config.opponents[name]:g}.")

    monkeypatch.setattr(train, "run", stop)
    assert f"The share is {share}." in gin("train", "quick", "--out=x", "--opponent", typed).err
