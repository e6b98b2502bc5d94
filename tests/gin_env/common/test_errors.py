import pytest

from gin_env.common.errors import find_name, unknown

NAMES = ["sharp", "level-1", "level-3", "rgb_array"]


@pytest.mark.parametrize(
    "typed",
    [
        "Level-3",
        " level 3\n",
        "level_3",
        "level - 3",
        "level\N{NO-BREAK SPACE}3",
        "level\N{NON-BREAKING HYPHEN}3",
        "level\N{EN DASH}3",
        "level\N{MINUS SIGN}3",
        "\ufefflev\N{SOFT HYPHEN}el-3\N{ZERO WIDTH SPACE}\ufe0f",
        "level-\N{FULLWIDTH DIGIT THREE}",
    ],
)
def test_names_that_look_the_same_are_the_same(typed):
    assert find_name(typed, NAMES) == "level-3"


@pytest.mark.parametrize("typed", ["level-2", "level3", "-sharp", "sh\u00e1rp", "", None, 3])
def test_other_names_are_not(typed):
    assert find_name(typed, NAMES) is None


def test_of_two_that_look_alike_only_the_exact_one_is_found():
    assert [find_name(name, ["Ann", "ann"]) for name in ("Ann", "ann", "ANN")] == [
        "Ann",
        "ann",
        None,
    ]


def test_a_message_never_offers_what_it_refused():
    message = str(unknown("agent", "level-3", NAMES))
    assert message.count("level-3") == 1
    assert "cannot be used here" in message


@pytest.mark.parametrize(
    ("typed", "start"),
    [
        ("sh\N{CYRILLIC SMALL LETTER A}rp", r"Unknown agent 'sh\u0430rp'. Did you mean 'sharp'?"),
        ("level\N{HYPHEN}3", r"Unknown agent 'level\u20103'. Did you mean 'level-3'?"),
        ("RGB-arry", "Unknown agent 'RGB-arry'. Did you mean 'rgb_array'?"),
        ("\u9ebb\u96c0", "Unknown agent '\u9ebb\u96c0'. Choose from"),
    ],
)
def test_a_message_shows_how_the_name_differs_from_what_it_offers(typed, start):
    assert str(unknown("agent", typed, NAMES)).startswith(start)
