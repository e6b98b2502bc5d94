"""Playing through the session: moves, undo, score cards, and what must stay hidden."""

import dataclasses
import json
import random

import pytest

import gin_env
from gin_app.text.words import pretty
from gin_env import IllegalActionError, InputError, View, records
from gin_env.core.notation import NAMES
from gin_env.records.game import RecordedGame
from tests.gin_app import scenes
from tests.gin_app.scenes import NEAR_GIN, NEAR_KNOCK, cards_of, play_until, sit
from tests.helpers import PRESETS


def saved(home):
    (path,) = home.glob("saves/*.gin")
    return next(records.read(path))


@pytest.mark.parametrize("preset", PRESETS)
def test_a_whole_game_adds_up_and_shows_no_hidden_card(home, preset):
    seed, rng = 123456789012, random.Random(1)
    with sit("steady", seed=seed, preset=preset, target=25) as session:
        while (position := session.position()).phase != "game_over":
            shown = [dataclasses.asdict(position)]
            if position.choices:
                shown.append(dataclasses.asdict(session.hint().move))
            text = json.dumps(shown, ensure_ascii=False)
            assert str(seed) not in text
            if card := position.score_card:
                assert sum(amount for _, amount in card.lines) == card.total[1]
            else:
                assert named_in(text) <= seen_by_person(session.save.game)
            if position.choices and rng.random() < 0.1:
                session.play(rng.choice(position.choices).action)
            else:
                scenes.step(session)
    results = RecordedGame(saved(home)).results
    count = gin_env.final_count([(r.winner, r.points) for r in results], session.settings.rules)
    columns = zip(*(amounts for _, amounts in position.game_card.lines), strict=True)
    assert tuple(map(sum, columns)) == position.game_card.totals == count.totals
    assert f"--seed {seed}" in position.repeat


def named_in(text):
    return {card for card in NAMES if f'"{card}"' in text or pretty(card) in text}


def seen_by_person(game):
    view = game.view(0)
    groups = (view.hand, view.pile, view.knock_loose, *view.knock_melds)
    return {card for group in groups for card in group} | {event.card for event in view.events}


def test_a_seed_deals_what_the_env_deals(home):
    with sit("gentle", seed=11, target=40) as session:
        play_until(session, "game_over")
    env = gin_env.env(session.settings.rules, layoffs="manual")
    env.reset(seed=11)
    for hand in saved(home).hands:
        for move in hand.moves:
            env.step(move.action)
    assert env.hands_played > 1
    assert env.final_count == RecordedGame(saved(home)).final_count


def test_the_bot_deals_the_first_game_and_then_the_deal_alternates():
    with sit() as session:
        dealt = [session.position().i_dealt]
        for _ in range(3):
            session.new_game()
            dealt.append(session.position().i_dealt)
    assert dealt == [False, True, False, True]


def test_a_pickup_can_be_undone_but_a_draw_or_a_throw_cannot(home):
    scenes.save(home, NEAR_KNOCK, ["A pass", "B take", "B discard Kd"], stock="Qh")
    with sit() as session:
        before = session.position()
        assert before.news == "Steady took 8♥ and threw K♦."
        session.play("t")
        assert session.position().drawn == "Kd"
        session.undo()
        assert session.position() == before
        for move in ("d", "qh"):
            session.play(move)
            with pytest.raises(IllegalActionError, match="Nothing to undo"):
                session.undo()


def test_layoffs_chain_and_undo_one_at_a_time_even_after_a_restart(home):
    scenes.bot_knocked(home)

    def fitting():
        return {c.card for c in session.position().choices if c.kind == "layoff"}

    with sit() as session:
        assert session.position().news == "Steady took 9♥ and knocked."
        assert "Kd" not in named_in(repr(session.position()).replace("'", '"'))
        assert fitting() == {"5c", "9c"}
        session.play("5c")
        assert fitting() == {"6c", "9c"}
        session.lay_off_all()
    with sit() as session:
        for left in (3, 2, 1):
            assert len(session.position().knock.laid_off) == left
            session.undo()
        assert not session.position().can_undo
        session.lay_off_all()
        session.play("done")
        card = session.position().score_card
    assert card.lines == (
        ("Your deadwood before layoffs", 57),
        ("Laid off 5♣ 6♣ 9♣", -20),
        ("Steady's deadwood", -4),
    )
    assert card.total == ("Steady's points", 33)


def test_the_bot_lays_off_one_card_at_a_time(home):
    scenes.save(home, NEAR_KNOCK, ["A take"])
    with sit() as session:
        knocks = [c.label for c in session.position().choices if c.kind == "knock"]
        assert knocks == ["Knock, throwing K♣", "Knock, throwing 2♦"]
        session.play("k")
        news = [session.position().news]
        while session.bot_to_move:
            session.bot_move()
            news.append(session.position().news)
    assert news == [
        "You knocked with 2.",
        "Steady laid off 9♥.",
        "Steady laid off 9♥ and 10♥.",
        "You knocked.",
    ]


@pytest.mark.parametrize(
    ("heading", "title", "bonus"),
    [
        ([], "You went gin", ("Gin bonus", 25)),
        (["rule big_gin yes"], "You went big gin", ("Big gin bonus", 31)),
    ],
)
def test_gin_takes_the_best_bonus(home, heading, title, bonus):
    scenes.save(home, NEAR_GIN, ["A take"], heading=heading)
    with sit() as session:
        session.play("gin")
        card = session.position().score_card
    assert (card.title, card.lines) == (title, (("Steady's deadwood", 67), bonus))


def test_an_undercut_goes_to_the_defender(home):
    cards = (NEAR_KNOCK[0], "9h Th Jh Ac Ad 5d 6d 7d 8d 9d", "8h")
    scenes.save(home, cards, ["A take", "A knock 2d", "B done"])
    with sit() as session:
        card = session.position().score_card
    assert card.lines == (("Your deadwood", 10), ("Steady's deadwood", -2), ("Undercut bonus", 25))
    assert card.total == ("Steady's points", 33)


def test_the_hand_sorts_by_runs_or_by_sets(home):
    scenes.save(home, NEAR_KNOCK)
    with sit() as session:
        runs = session.position().hand
        session.adjust(sort="sets")
        sets = session.position().hand
    assert runs.melds == (("As", "2s", "3s"), ("4c", "4d", "4h")) == sets.melds[::-1]
    assert (runs.loose, sets.loose) == (("Kc", "2d", "6h", "7h"), ("2d", "6h", "7h", "Kc"))


@pytest.mark.parametrize(
    ("typed", "move"),
    [
        *((text, "discard 7h") for text in ("7h", " 7H ", "7♥", "7♥\ufe0f", "7 h", "Throw 7h")),
        ("d 2d", "discard 2d"),
        *((text, "discard Kc") for text in ("kc", "K c", "throw K ♣")),
        ("A s", "discard As"),
        ("as", "discard As"),
        *((text, "knock Kc") for text in ("k", "KNOCK", "knock k c", "knock K♣", "k kc")),
        ("knock 2d", "knock 2d"),
    ],
)
def test_moves_as_people_type_them(home, typed, move):
    scenes.save(home, NEAR_KNOCK, ["A take"])
    with sit() as session:
        session.play(typed)
    assert " ".join(saved(home).hands[0].moves[-1][1:]) == move


@pytest.mark.parametrize(
    ("typed", "why"),
    [
        ("8h", "8♥ was just taken"),
        ("knock 10s", "10♠ is not in the hand"),
        ("9h", "9♥ is not in the hand"),  # The same words, though the bot holds this one.
        ("knock as", "leaves 17 deadwood"),
        *((text, "not gin: throwing K♣ leaves 2") for text in ("gin", "G")),
        ("T d", "10♦ is not in the hand"),
        ("big gin", "no big gin"),
        ("d", "one must be thrown"),
        ("draw 7h", "takes no card"),
        ("throw", "Say which card"),
        ("knok", "Did you mean 'knock'"),
        ("", "neither a move nor a card"),
        (View.PASS, "one must be thrown"),
        (108, "from 0 to 107"),
        (True, "whole number"),
    ],
)
def test_a_refused_move_says_why_and_changes_nothing(home, typed, why):
    scenes.save(home, NEAR_KNOCK, ["A take"])
    with sit() as session:
        before = session.position()
        with pytest.raises(InputError, match=why):
            session.play(typed)
        assert session.position() == before


def test_nothing_happens_out_of_turn(home):
    scenes.save(home, NEAR_KNOCK, ["A pass"])
    with sit() as session:
        assert session.position().choices == ()
        for deed in (session.hint, session.lay_off_all, lambda: session.play("t")):
            with pytest.raises(IllegalActionError, match="Steady's move"):
                deed()
        with pytest.raises(InputError, match="not over"):
            session.next_hand()
        with pytest.raises(InputError, match="once it is over"):
            session.review()
    with pytest.raises(InputError, match="closed"):
        session.bot_move()


@pytest.mark.parametrize(
    ("options", "why"),
    [
        ({"opponent": "shrap"}, "Did you mean 'sharp'"),
        ({"preset": "clasic"}, "Did you mean 'classic'"),
        ({"target": 0}, "target must be"),
        ({"targte": 5}, "Did you mean 'target'"),
        ({"pace": "nan"}, "pace must be"),
        ({"pace": 11}, "pace must be"),
        ({"big_gin": "yes"}, "True or False"),
        ({"seed": -1}, "seed must be"),
    ],
)
def test_a_bad_setting_is_refused_before_any_file_is_made(home, options, why):
    with pytest.raises(InputError, match=why):
        sit(**options)
    assert not home.exists()


def test_a_preset_brings_its_big_gin_unless_overruled():
    with sit(preset="standard") as session:
        assert session.settings.rules == gin_env.Rules.preset("standard")
        session.new_game(preset="oklahoma", big_gin=False, single_hands=True)
        assert session.settings.options() == "--rules oklahoma --single-hands --no-big-gin"


def test_reveal_shows_the_bot_and_does_not_count():
    with sit("gentle", seed=2, reveal=True, single_hands=True) as session:
        while not session.position().revealed.decisions:
            scenes.step(session)
        revealed = session.position().revealed
        assert cards_of(revealed.hand) == set(session.save.game.view(1).hand)
        assert sum(odds.probability for odds in revealed.decisions[0]) == pytest.approx(1)
        assert not play_until(session, "game_over").counts
        assert session.statistics() == []
