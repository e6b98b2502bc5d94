"""`gin report`."""

import json

from tests.gin_app import scenes


def test_the_json_has_each_weakness_with_its_kind_stage_and_interval(gin, tmp_path):
    page = tmp_path / "page.html"
    done = gin("report", "gentle", "--vs", "steady", "--games", 2, "--json", "--out", page)
    found = json.loads(done.out)
    assert (found["agent"], found["opponent"], found["games"]) == ("Gentle", "Steady", 2)
    for each in found["weaknesses"]:
        assert each["kind"] in ("draw", "throw", "knock")
        assert each["stage"] in ("early", "middle", "late")
        assert each["ci95"][0] <= each["points"] <= each["ci95"][1]
    assert found["weaknesses"][0]["habit"].capitalize() in page.read_text(encoding="utf-8")


def test_the_table_leads_with_the_habits(gin, tmp_path):
    shown = gin("report", scenes.blundered(tmp_path)).out
    assert shown.index("1. Passes up gin") < shown.index("Late in the hand")


def test_a_record_is_never_replaced_by_its_own_report(gin, tmp_path):
    text = (path := scenes.blundered(tmp_path)).read_text()
    assert (gin("report", path, "--out", path).code, path.read_text()) == (2, text)
