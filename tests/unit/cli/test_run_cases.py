"""Tests the check of cases.csv at a run's end, through `podium run`."""

import json

import pytest
from typer.testing import CliRunner

from podium.cli.main import app
from tests.unit.cases import MEAN_RANK

pytestmark = pytest.mark.usefixtures("this_python_and_no_index")

SCORING = {"command": ["sh", "-ec", "cp $input/res/answer $output/Cases.csv; echo acc: 1 >$output/scores.txt"]}
PLAIN = {"columns": [{"name": "acc"}]}
REPEATED = "case,dice\nsecret,1\nsecret,0\n"


def contest(write, leaderboard):
    def manifest(kind, **spec):
        return json.dumps({"apiVersion": "podium.dev/v1alpha1", "kind": kind, "metadata": {"name": "c"}, "spec": spec})

    phase = manifest("Phase", competition="c", scoring=SCORING, leaderboard=leaderboard)
    return write("contest", {"competition.yaml": f"{manifest('Competition')}\n---\n{phase}"})


@pytest.mark.parametrize(
    ("leaderboard", "cases", "reason", "message", "scores"),
    [
        (PLAIN | {"uncertainty": {}}, REPEATED, "InvalidCases", "Repeated: 'secret'.", None),
        ({"columns": [MEAN_RANK]}, "case,dice\na,n/a\n", "InvalidCases", "Case 'a' has 'n/a'", None),
        (PLAIN, REPEATED, "Scored", "Scored. Scoring's cases.csv repeats a case, so it is not used.", {"acc": 1}),
        (PLAIN, "case,dice\na,1\n", "Scored", "Scored.", {"acc": 1}),
        ({"columns": [MEAN_RANK]}, "case,Dice\na,1\nb,0\nc,\n", "Scored", "Scored.", {"acc": 1, "dice": 0.5}),
    ],
)
def test_a_faulty_file_fails_only_a_run_whose_board_uses_cases(write, leaderboard, cases, reason, message, scores):
    folder = contest(write, leaderboard)
    answer = write("entry", {"answer": cases}) / "answer"
    status = json.loads(CliRunner().invoke(app, ["run", str(folder), str(answer), "-o", "json"]).stdout)
    assert (status["reason"], status.get("scores")) == (reason, scores) and message in status["message"]


def test_a_direction_that_nothing_states_is_warned_of(write):
    leaderboard = {"columns": [MEAN_RANK]}
    output = CliRunner().invoke(app, ["validate", str(contest(write, leaderboard))]).output
    assert "takes a higher dice for better" in output
