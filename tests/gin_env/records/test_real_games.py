"""Games written from one seat, from a score, and with the players' own melds."""

import random
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import gin_env
from gin_env import InputError, records
from gin_env.records import HandRecord, Move, Record, Score
from gin_env.records.game import RecordedGame, decisions, step_through
from gin_env.records.model import dealt_places, hand_record
from tests.helpers import Erratic, is_over, stacked

TEXT = (Path(__file__).parent / "version-2.gin").read_text(encoding="utf-8")
SHOWS = "B shows 9s 2d 3d 4d Tc Td Th 6c 5h Ks"
KNOCK = "A knock Qh melds 5s 6s 7s 8s / 8c 8d 8h"
MELDS = "2d 3d 4d / Tc Td Th / Jc Js Jh"
# B knocks, and A, who wrote the record, is left with Kh Qd 2c.
DEFENDED = """gin-record 2
hand 1
dealer A
cards A 5s 6s 7s 8c 8d 8h 2c 5d Qd Kh
upcard 4d
B take
B knock ?
B shows 2d 3d 4d Tc Td Th Jc Js Jh 3c
A layoff 5d
A done
result knock B 19
end
"""


def read(text):
    (record,) = records.parse(text)
    assert list(records.parse(records.to_text(record))) == [record]
    return record


def edited(text, *changes):
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return text


def test_version_2_reads_for_ever():
    record = read(TEXT)
    (hand,) = record.hands
    assert (record.scores, hand.score) == ((40, 62), Score("knock", 0, 17))
    assert hand.moves[4] == Move(1, "draw", None)
    assert hand.dealt(1) == ("?",) * 10
    assert hand.melds == (("5s", "6s", "7s", "8s"), ("8c", "8d", "8h"))
    game = RecordedGame(record)
    assert game.scores == [57, 62]
    assert [shown.deadwood for shown in game.results[0].hands] == [4, 21]


@pytest.mark.parametrize(
    "changes",
    [
        ("B draw ?", "B draw"),
        ("upcard 9c", "upcard 9♣\ncards B ? ?? ?"),
        ("dealer B\n", "", "upcard 9c", "upcard 9c\ndealer B"),
        ("score A 40 B 62", "Score: B=62, A=40"),
        ("8s / 8c", "8s|8c"),
        ("5s 6s 7s 8s / 8c 8d 8h", "[5♠ 6♠ 7♠ 8♠] [8♣ 8♦ 8♥]", "B layoff 9s", "B layoff ♠9*"),
        ("A 5s 6s 7s 8c 8d 8h", "A [5♠ 6♠ 7♠] (8c;8d;♥8)"),
        ("B done\n", ""),
        ("result knock A 17\n", ""),
        (SHOWS + "\n", "", "end", SHOWS + "\nend"),
        (SHOWS, "B shows 9s / 2d 3d 4d / 10c 10d 10h\nB shows 6c 5h K s"),
        ("layoff 9s", "lay off 9s run"),
    ],
)
def test_it_reads_the_same_as_people_write_it(changes):
    assert read(edited(TEXT, *changes)) == read(TEXT)


@pytest.mark.parametrize(
    ("text", "changes", "deadwoods", "known"),
    [
        (TEXT, (SHOWS, ""), [4, 21], "9s"),
        (TEXT, (SHOWS, "B shows Ks ? ?", "B layoff 9s\nB done", ""), [4, 21], "Ks"),
        (DEFENDED, ("B shows", "#"), [22, 3], "4d"),
        (DEFENDED, ("\nB shows", f" melds {MELDS} #"), [22, 3], MELDS.replace("/", "")),
        (DEFENDED, ("\nB shows", " melds 2d 3d 4d / Tc ? ? #"), [22, 3], "Tc 2d 3d 4d"),
    ],
)
def test_a_result_gives_the_count_of_a_hand_but_not_its_cards(text, changes, deadwoods, known):
    game = RecordedGame(read(edited(text, *changes)))
    hands = game.results[0].hands
    assert [hand.deadwood for hand in hands] == deadwoods
    assert len(hands[1].cards) == 10
    parts = (hands[1].cards, hands[1].loose, hands[1].layoffs, *hands[1].melds)
    assert {card for part in parts for card in part} == {"?", *known.split()}
    with pytest.raises(InputError, match="does not give all that B has seen"):
        game.observe(1)


def test_the_next_hand_remembers_one_that_was_not_shown():
    second = "hand 2\ncards A As 2s 3s 4s 5s 6s 7s 8s 9s Kh\nupcard 9c\nB pass\nend"
    view = RecordedGame(read(edited(TEXT, SHOWS, "", "end", second))).view(0)
    assert (view.scores, view.earlier_hands) == ((57, 62), (("knock", True, 3, 17, (4, 21)),))
    nobodys = edited(TEXT, SHOWS, "", "cards A 5s", "# ", KNOCK, "A knock ?", "end", second)
    assert not RecordedGame(read(nobodys)).knows(0)


def test_a_game_from_a_score_is_counted_with_the_hands_won_before():
    game = RecordedGame(read(edited(TEXT, "A 40 B 62", "A 90 B 62\nwon A 2 B 3")))
    assert game.final_count.totals == (107 + 100 + 75, 62 + 75)


@pytest.mark.parametrize(
    ("text", "line", "instead", "message"),
    [
        (TEXT, "score A 40 B 62", "score A 40 B 100", "a game to 100 is over already"),
        (TEXT, "score A 40 B 62", "score 40 62", "a number for each seat"),
        (TEXT, "score A 40 B 62", "score A 40 B 62\nwon A 0 B 1", "A has 40 points, and so has"),
        (TEXT, "upcard 9c", "upcard Kd", "Kd appears twice"),
        (TEXT, "upcard 9c", "upcard 9c 9d", "at most 1"),
        (TEXT, "upcard 9c", "cards A 9c", "'cards A' is given twice"),
        (TEXT, "upcard 9c", "cards B" + " ?" * 11, "at most 10, not 11"),
        (TEXT, "upcard 9c", "deck 9c", "but not both"),
        (TEXT, "A draw 8s", "A draw 8c", "8c cannot be on top of the stock: A holds it"),
        (TEXT, "A draw Ah", "A draw Jc", "it is in the discard pile"),
        (TEXT, "A draw Ah", "A take Kd", "top of the discard pile is Jc"),
        (TEXT, "A discard Kd", "A discard Ks", "not in A's hand: all of its cards are known"),
        (TEXT, "B discard Jc", "B discard 5s", "5s is not in B's hand: A holds it"),
        (TEXT, "B discard Jc", "B discard 9c", "it is in the discard pile"),
        (TEXT, "B draw ?", "B take\nB discard Kd", "just taken"),
        (TEXT, "B draw ?", "B take\nB big gin", "no big gin"),
        (TEXT, "B draw ?", "B shows Ks", "shown after a knock"),
        (TEXT, KNOCK, "A knock Qh melds 5s 6s 7s / 8c 8d", "8c 8d is not a meld"),
        (TEXT, KNOCK, "A knock Qh melds 5s 6s 7s / 8c 8d 8h", "leave 12 deadwood"),
        (TEXT, KNOCK, "A knock Qh melds 5s 6s 7s 8s / 8s 8d 8h", "8s is in two melds"),
        (TEXT, KNOCK, "A knock 5s melds 5s 6s 7s", "5s is thrown face down"),
        (TEXT, KNOCK, "A knock Qh melds", "'melds' takes the melds"),
        (TEXT, SHOWS, "B shows Jc", "Jc is not in B's hand: it is in the discard pile"),
        (TEXT, SHOWS, "B shows Qh", "Qh is not in B's hand: A holds it"),
        (TEXT, SHOWS, SHOWS + " Kc", "all of its cards are known"),
        (TEXT, "B layoff 9s", "B layoff 4s", "4s is not in B's hand"),
        (TEXT, "B layoff 9s", "B layoff Ks", "Ks fits none"),
        (TEXT, "B layoff 9s", "B layoff 9s set", "fits none of the knocker's sets"),
        (TEXT.replace("melds", "#"), "B layoff 9s", "B layoff 9s", "If others were laid down"),
        (TEXT, "B layoff 9s", "B layoff ?", "takes one card"),
        (TEXT, "result knock A 17", "result knock A 18", "another result: knock A 17"),
        (TEXT, "result knock A 17", "result 17", "A result is 'knock'"),
        (TEXT.replace(SHOWS, ""), "result knock A 17", "result knock B 17", "cannot lead to"),
        (TEXT.replace(SHOWS, ""), "result knock A 17", "result gin A 42", "A knocked with 4"),
        (TEXT.replace(SHOWS, ""), "result knock A 17", "result knock A 90", "B has 0 to 90"),
        (TEXT.replace(SHOWS, ""), "result knock A 17", "hand 2", "or give its 'result'"),
        (TEXT.replace(SHOWS, ""), "end", SHOWS.replace("Ks", "As"), "another result: knock A 8"),
        (DEFENDED, "B knock ?", "B knock 4d", "just taken"),
        (DEFENDED, "B knock ?", "B knock ? melds 2d 3d 4d", "at least 11 deadwood"),
        (DEFENDED, "B shows 2d", "B shows Kc 2d", "lays down 10 cards, not 11"),
        (DEFENDED, "B shows 2d 3d 4d", "B shows Kc 2d 3d", "just taken"),
        (DEFENDED, "B shows 2d", "B shows Kc", "leave 20 deadwood, and the limit is 10"),
        (DEFENDED.replace("B shows", "#"), "A layoff 5d", "A draw", "may only be laid off"),
        (DEFENDED.replace("B shows", "#"), "A layoff 5d", "A layoff 4s", "not in A's hand"),
        (DEFENDED.replace("B shows", "#"), "result knock B 19", "result knock B 11", "1 to 10"),
        (DEFENDED.replace("B shows", "#"), "result knock B 19", "result gin B 47", "1 to 10"),
        (edited(TEXT, "score", "rules oklahoma\n#", "upcard", "#"), "A pass", "A pass", "upcard"),
    ],
    ids=lambda text: text[-24:],
)
def test_a_contradiction_names_its_line(text, line, instead, message):
    number = text[: text.index(line)].count("\n") + instead.count("\n") + 1
    with pytest.raises(InputError, match=f"line {number}: .*{re.escape(message)}"):
        read(text.replace(line, instead))


def test_a_layoff_needs_a_meld_that_the_knocker_can_hold():
    text = edited(DEFENDED, "B shows", "#", "layoff 5d", "layoff 8c", "5s 6s 7s", "7c 9c 7s")
    with pytest.raises(InputError, match="line 9: 8c fits no meld that B can hold"):
        read(text)


def test_a_forgotten_discard_may_be_any_card_held_and_no_other():
    text = edited(TEXT, "A discard Kd", "A discard ?")
    assert read(text).hands[0].score == Score("knock", 0, 17)
    assert [g.knows(0) for g, _ in step_through(read(text))][:6] == [True] * 4 + [False] * 2
    read(edited(text, "B draw ?", "B take Kd", "B shows", "#"))
    with pytest.raises(InputError, match="line 11: Kc cannot be on top of the discard pile"):
        read(edited(text, "B draw ?", "B take Kc"))


@pytest.mark.parametrize("verb", ["show", "showed"])
def test_shows_has_other_forms(verb):
    assert read(edited(TEXT, "shows", verb)) == read(TEXT)


def whole_deck(moves, heading=""):
    deck = stacked("5s 6s 7s 8c 8d 8h 2c 3c 4c Kd", "8s 9s Ks Kc Qd Qh Jc Jd 2h 4h", "As")
    lines = f"hand 1;dealer B;deck {' '.join(deck)};A take;{moves};end".replace(";", "\n")
    return read(f"gin-record 2\n{heading}\n{lines}")


@pytest.mark.parametrize(
    ("moves", "heading", "points"),
    [
        ("A knock Kd;B layoff 8s;B layoff 9s;B done", "", 65),
        ("A knock Kd melds 8c 8d 8h/5s 6s 7s/2c 3c 4c;B shows 9s;B done", "score A 0 B 0", 82),
        ("A knock Kd;B layoff 8s set;B done", "", 74),
        ("A knock Kd melds 8c 8d 8h / 5s 6s 7s;B done", "", 73),
        ("A knock Kd;B done", "rules birch-cove:spades_double=yes,target=1,000", 164),
        ("A knock Kd;B done", "score A 1 B 0", 82),
    ],
)
def test_a_hand_is_scored_by_the_melds_and_layoffs_that_were_chosen(moves, heading, points):
    record = whole_deck(moves, heading)
    assert record.hands[0].score.points == points
    assert len(decisions(record).actions) == len(record.hands[0].moves)


@pytest.mark.parametrize("move", ["A discard 9s", "A knock 9s", "A knock Kd melds 7s 8s 9s"])
def test_a_refusal_in_a_whole_hand_does_not_say_where_a_card_is(move):
    with pytest.raises(InputError, match="9s") as refusal:  # The table shows these to its player.
        whole_deck(move)
    assert "B holds" not in str(refusal.value)


def test_a_card_put_on_the_set_opens_no_way_along_the_run():
    with pytest.raises(InputError, match="9s fits none"):
        whole_deck("A knock Kd;B layoff 8s set;B layoff 9s")


# Played games, with cards then hidden.


def played(rules, seed):
    """A game's record, and what the env showed the mover at each move."""
    env, bot = gin_env.env(rules, layoffs="manual"), Erratic(seed)
    env.reset(seed=seed)
    hands, seen = [], []
    while not is_over(env):
        seen.append(env.observe(env.agent_selection))
        env.step(bot.act(seen[-1]))
        if env.hands_played > len(hands):
            hands.append(hand_record(env._ended[0]))
    return Record(rules=env.rules, hands=tuple(hands)), seen


def from_one_seat(hand, result, me, *, shown):
    deck = [*hand.deck[:21], *"?" * 31]
    deck[dealt_places(1 - me, hand.dealer)] = "?" * 10
    moves = tuple(
        move._replace(card=None) if move.seat != me and move.kind in ("draw", "knock") else move
        for move in hand.moves
    )
    shows = [(), ()]
    shows[1 - me] = result.hands[1 - me].cards if shown and result.winner is not None else ()
    return HandRecord(hand.dealer, tuple(deck), moves, hand.score, shown=tuple(shows))


RULES = ["birch-cove", "oklahoma:spades_double=yes,target=200", "straight", "eaai:throw_back=yes"]


@pytest.mark.parametrize("rules", RULES)
@pytest.mark.parametrize("shown", [True, False])
@pytest.mark.parametrize("me", range(2))
def test_hiding_a_seat_changes_neither_the_result_nor_the_other_seats_views(rules, shown, me):
    record, seen = played(rules, seed=me + 2 * shown)
    whole = RecordedGame(record)
    hands = zip(record.hands, whole.results, strict=True)
    hidden = replace(record, hands=tuple(from_one_seat(*h, me, shown=shown) for h in hands))
    text = records.to_text(hidden)
    assert read(re.sub("result .*", "", text) if shown else text) == hidden
    assert RecordedGame(hidden).final_count == whole.final_count

    mine = []
    steps = zip(step_through(hidden), step_through(record), seen, strict=True)
    for (game, move), (truth, _), observation in steps:
        assert set(game.cards(1 - me)) <= {"?", *truth.cards(1 - me)}
        if move.seat == me and (shown or not game.laying_off):
            mine.append(observation["observation"])
    rows = decisions(hidden)
    assert np.array_equal(rows.observations[rows.seats == me], mine)
    assert set(rows.seats) == {me}


@pytest.mark.parametrize("seed", range(12))
def test_a_true_record_is_accepted_whatever_it_leaves_out_and_claims_nothing_false(seed):
    record, seen = played(RULES[seed % 4], seed)
    rng, share = random.Random(seed), (0.02, 0.1, 0.5)[seed % 3]

    def forget(hand):
        deck = [c if at == 20 or rng.random() > share else "?" for at, c in enumerate(hand.deck)]
        moves = [
            move._replace(card=None) if move.kind != "layoff" and rng.random() < share else move
            for move in hand.moves
        ]
        return replace(hand, deck=tuple(deck), moves=tuple(moves))

    vague = read(records.to_text(replace(record, hands=tuple(map(forget, record.hands)))))
    assert RecordedGame(vague).final_count == RecordedGame(record).final_count
    steps = zip(step_through(vague), step_through(record), seen, strict=True)
    for (game, move), (truth, _), observation in steps:
        assert all(set(game.cards(seat)) <= {"?", *truth.cards(seat)} for seat in range(2))
        assert game.upcard in ("?", truth.upcard)
        if game.knows(move.seat):
            assert (game.observe(move.seat)["observation"] == observation["observation"]).all()


def test_decisions_are_what_the_env_showed():
    record, seen = played("birch-cove", 5)
    rows = decisions(record)
    assert np.array_equal(rows.observations, [each["observation"] for each in seen])
    assert np.array_equal(rows.masks, [each["action_mask"] for each in seen])
    moves = [(at, m.seat, m.action) for at, hand in enumerate(record.hands) for m in hand.moves]
    assert list(zip(rows.hands, rows.seats, rows.actions, strict=True)) == moves
