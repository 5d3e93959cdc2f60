"""Tests how `podium leaderboard` prints a roster, baselines and moves."""

import json

import pytest

from podium.api.leaderboard import Column, Row
from podium.cli.boards.leaderboard import table
from podium.kube.resources import PHASES
from podium.rules.board import Board
from podium.rules.board_csv import to_csv
from tests.unit import builders
from tests.unit.cli.classroom import Classroom, rows_of


@pytest.fixture
def room(monkeypatch, tmp_path):
    return Classroom(monkeypatch, tmp_path)


def test_the_roster_has_everyone_and_says_why_they_have_no_rank(room):
    alone = ("absent", "failing", "late", "copier", "slow", "excluded")
    room.enrol("Name,Team,Number\none,red,01\ntwo,red,02\n" + "".join(f"{name},,00\n" for name in alone))
    room.podium("participant add digits boss")
    room.podium("participant add digits guest")
    room.submit("red-1", "red", 0.5)
    room.submit("red-2", "red", state="Failed")
    room.submit("red-3", "red", state="Rejected")
    room.submit("trial", "absent", 1, test=True)
    room.submit("reference", "reference", 0.7, baseline=True)
    room.submit("old", "absent", 1, status={"competition": "earlier"})
    room.submit("failing-1", "FAILING", state="Failed")
    room.submit("late-1", "late", state="Rejected")
    room.submit("copier-1", "copier", 1)
    room.submit("slow-1", "slow", state="Running")
    room.submit("excluded-1", "excluded", 1, excluded={"reason": "x"})
    room.submit("outsider-1", "outsider", 0.6)
    room.podium("participant disqualify digits copier --reason =Copied")
    result = room.podium("leaderboard main --roster -o csv")
    assert result.stdout.replace('"', "").splitlines() == [
        "name,contact,team,Number,rank,acc,submissions,status,listed,submission,note",
        "outsider,,,,1,0.6,1,Ranked,false,outsider-1,",
        "one,,red,01,2,0.5,2,Ranked,true,red-1,1 rejected",
        "two,,red,02,2,0.5,2,Ranked,true,red-1,1 rejected",
        "absent,,,00,,,0,Nothing sent,true,,",
        "copier,,,00,,,1,Disqualified,true,,'=Copied",
        "excluded,,,00,,,1,Not ranked,true,,1 excluded",
        "failing,,,00,,,1,All failed,true,,",
        "guest,,,,,,0,Nothing sent,false,,",
        "late,,,00,,,0,All rejected,true,,1 rejected",
        "slow,,,00,,,1,Waiting,true,,1 not finished",
    ]
    assert "Not on the class list: outsider, guest" in result.stderr
    assert "have not finished for slow" in result.stderr
    lines = room.podium("leaderboard main --roster").stdout.splitlines()
    assert " ".join(lines[2].split()) == "one - red 01 2 0.5000 2 Ranked true red-1 1 rejected"


def test_no_column_overwrites_another_and_the_best_of_several_rows_stands(room):
    columns = [{"name": "acc"}, {"name": "status", "score": "acc"}]
    room.put(PHASES, builders.phase(leaderboard={"entry": "All", "columns": columns}).json_dict())
    room.enrol("Name,Rank,acc,Status\n=one,a,b,c\n")
    room.submit("s-1", "=one", 0.5)
    room.submit("s-2", "=one", 0.9)
    (row,) = rows_of(room.podium("leaderboard main --roster -o csv").stdout)
    assert [row[f"{name} (class list)"] for name in ("Rank", "acc", "Status")] == ["a", "b", "c"]
    assert [row[name] for name in ("name", "rank", "status", "status (score)")] == ["'=one", "1", "Ranked", "0.9"]
    (row,) = json.loads(room.podium("leaderboard main --roster -o json").stdout)
    assert (row["name"], row["columns"]["Rank"], row["rank"], row["scores"]["acc"]) == ("=one", "a", 1, 0.9)


def test_the_site_has_no_roster(room):
    assert "not with --site" in room.podium("leaderboard main --roster --site https://example.org", 2).stderr


def test_a_plain_board_has_no_further_key_or_column(room):
    room.submit("s-1", "red", 0.5)
    plain = {"rank": 1, "participant": "red", "submission": "s-1", "scores": {"acc": 0.5}}
    assert room.podium("leaderboard main -o json").stdout == json.dumps([plain], indent=2) + "\n"
    assert (
        room.podium("leaderboard main -o csv").stdout == '"rank","participant","submission","acc"\n1,"red","s-1",0.5\n'
    )
    room.submit("s-2", "mean", 0.25, baseline=True)
    baseline = {"rank": None, "participant": "mean", "submission": "s-2", "scores": {"acc": 0.25}, "baseline": True}
    assert json.loads(room.podium("leaderboard main -o json").stdout) == [plain, baseline]


def test_moves_and_baselines_come_after_the_other_columns():
    rows = [
        Row(rank=1, participant="red", submission="a", scores={"move": 3}, public_rank=2),
        Row(participant="mean", submission="b", scores={"move": 2}, baseline=True),
        Row(rank=2, participant="blue", submission="c", scores={"move": 1}, public_rank=1),
    ]
    board = Board([Column(name="move", precision=0)], rows)
    assert table(board) == [
        "       #  Participant  move  Submission  Public #  Move",
        "       1  red             3  a                  2    +1",
        "baseline  mean            2  b                  -     -",
        "       2  blue            1  c                  1    -1",
    ]
    assert to_csv(board).replace('"', "").splitlines() == [
        "rank,participant,submission,move,public_rank,move (board),baseline",
        "1,red,a,3.0,2,1,false",
        ",mean,b,2.0,,,true",
        "2,blue,c,1.0,1,-1,false",
    ]
