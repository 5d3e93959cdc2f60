"""Tests how the site shows intervals and mean ranks over cases, and that nobody gets a run's cases."""

import csv
import io
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from podium.kube.resources import PHASES
from tests.unit.cases import MEAN_RANK, WITH_INTERVALS, Contest
from tests.unit.site.statuses import TOMORROW, add, run, save

BOARD = "/api/v1/phases/main/leaderboard"
CENTRES = {"red": 0.8, "blue": 0.799, "grey": 0.5}


def enter(site, contest, name, centre):
    entry = contest.add(name, dice=np.random.RandomState(len(contest.entries)).normal(centre, 0.05, 40))
    add(site, entry.name, run(scores=entry.scores["main"], results=entry.folders[0][1]))


def store(site, contest):
    site.add(PHASES, contest.phases[0].json_dict())


def started(site, leaderboard, **spec):
    contest = Contest(site.state.volume, leaderboard, **spec)
    store(site, contest)
    for name, centre in CENTRES.items():
        enter(site, contest, name, centre)
    return contest


def test_the_api_and_the_csv_gain_intervals_when_they_are_stored(site):
    contest, red = started(site, WITH_INTERVALS), site.participant("red")
    pending = red.get(BOARD).json()
    assert pending["analysis"]["progress"] == "Pending" and "low" not in pending["rows"][0]
    assert "The intervals are being computed." in red.get("/leaderboard/main").text
    expected = contest.analyse().rows
    store(site, contest)
    board = red.get(BOARD).json()
    assert board["analysis"] == {"progress": "Current", "level": 0.95, "column": "dice", "notes": []}
    assert [(row["rankLow"], row["rankHigh"], row["low"]) for row in board["rows"]] == [
        (row.rank_low, row.rank_high, row.low) for row in expected
    ]
    rows = csv.DictReader(io.StringIO(red.get(f"{BOARD}.csv").content.decode("utf-8-sig")))
    assert [(row["rank_high"], float(row["high"])) for row in rows] == [(str(r.rank_high), r.high) for r in expected]


def test_the_page_draws_them_on_one_scale_and_marks_who_could_be_first(site, open_page):
    contest = started(site, WITH_INTERVALS)
    contest.analyse()
    store(site, contest)
    page = open_page(viewport={"width": 390, "height": 800})
    page.goto("/leaderboard/main")
    expect(page.locator("#intervals")).to_contain_text("with 95% confidence")
    expect(page.locator("tbody tr", has_text="Could be first").locator("bdi")).to_have_text(["red", "blue"])
    expect(page.locator("tbody tr td:nth-of-type(3)")).to_have_text(["1 to 2", "1 to 2", "3"])
    red, blue, grey = (dot.bounding_box()["x"] for dot in page.locator("td.decides circle").all())
    assert abs(red - blue) < 10 and grey < blue - 30
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_the_column_with_intervals_follows_the_one_that_decides(site):
    contest = started(
        site, {"columns": [MEAN_RANK, {"name": "time"}, {"name": "dice"}], "uncertainty": {"score": "dice"}}
    )
    contest.analyse()
    store(site, contest)
    page = site.participant("red").get("/leaderboard/main").text
    assert re.findall(r"sort=score%3A(\w+)", page) == ["mean_rank", "dice", "time"]


def test_a_ranking_that_is_not_current_says_so_and_is_no_download(site):
    contest, red = started(site, {"columns": [MEAN_RANK, {"name": "dice"}]}), site.participant("red")
    page = red.get("/leaderboard/main").text
    assert "Nobody is ranked until the cases have been analysed." in page and "Nobody has a score" not in page
    contest.analyse()
    store(site, contest)
    assert red.get(f"{BOARD}.csv").ok
    enter(site, contest, "red", 0.9)
    assert [row["submission"] for row in red.get(BOARD).json()["rows"]] == ["red-0", "blue-1", "grey-2"]
    assert "This is the last complete ranking." in red.get("/leaderboard/main").text
    assert red.get(f"{BOARD}.csv").json()["reason"] == "NotAnalysed"
    assert red.get("/api/v1/submissions/red-3").json()["rank"] is None and red.get("/submissions/red-3").ok


@pytest.mark.parametrize(
    ("key", "feedback", "is_told"),
    [("acc", {}, True), ("acc", {"scores": "AfterEnd"}, False), ("private_acc", {}, False)],
)
def test_a_final_that_a_withheld_mean_rank_fills_is_not_told(site, key, feedback, is_told):
    columns = [{"name": "fill", "computed": {"function": "MeanRank", "overCases": key}}, {"name": "acc"}]
    leaderboard = {"entry": "Chosen", "choose": {"fillBy": "fill"}, "columns": columns}
    site.phase("main", leaderboard=leaderboard, endTime=TOMORROW, feedback=feedback)
    for number, score in enumerate((0.1, 0.9, 0.5)):
        add(site, f"red-{number}", run(scores={"acc": score, "private_acc": score}))
    views = site.participant("red").get("/api/v1/submissions").json()
    assert [view["name"] for view in views if view["final"]] == ["red-1"] * is_told


def test_only_admins_read_the_advice(site):
    contest = started(site, WITH_INTERVALS | {"uncertainty": {"score": "dyce"}})
    contest.analyse()
    store(site, contest)
    for name, is_told in {"red": False, "boss": True}.items():
        (note,) = site.participant(name).get(BOARD).json()["analysis"]["notes"]
        assert note.startswith("There are no intervals") and ("dyce" in note) == is_told


@pytest.mark.parametrize(
    "path", ["output/cases.csv", "output/CASES.csv", "output/a/cases.csv", "output/private/cases.npz"]
)
def test_a_runs_cases_are_not_among_its_files(site, path):
    site.phase("main")
    add(site, "red-1", run(scores={"acc": 1}, results="results/r/pod"))
    save(site, "results/r/pod", {path: "secret", "output/notes.csv": "open"})
    files = site.participant("red").get("/api/v1/submissions/red-1/files").json()
    assert [file["path"] for file in files] == ["output/notes.csv"]
