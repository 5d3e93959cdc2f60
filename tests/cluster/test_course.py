"""Runs examples/course from its class list to its grades."""

import csv
import io
import json
import shutil
from datetime import UTC, datetime

import pytest

from podium.api.common import stamp
from podium.kube.resources import PHASES
from tests.cluster.kube import until
from tests.cluster.scenario import ROOT
from tests.cluster.site import Site


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))


def test_the_course_example_goes_from_class_list_to_grades(scenario, tmp_path):
    course = shutil.copytree(ROOT / "examples/course", tmp_path / "course")
    (course / "data/large.bin").write_bytes(bytes(2 << 20))  # more than a ConfigMap holds
    refused = scenario.kubectl("apply", "--dry-run=server", "-f", course / "competition.yaml", check=False)
    assert "use `podium apply`" in refused.stderr
    assert "Warning" not in scenario.podium("apply", course).stderr
    scenario.podium("participant", "import", course / "class.csv", "--tokens", tmp_path / "tokens.csv")
    site = Site(scenario, "course")
    students = {row["name"]: site.signed_in(row["token"]) for row in rows_of((tmp_path / "tokens.csv").read_text())}
    assert "Predict who passes" in site.visitor().get("/").text

    def send(student, name):
        return students[student].submit("course", (course / f"submissions/{name}.csv").read_bytes(), f"{name}.csv")

    def board():
        return students["student-06"].read("/phases/course/leaderboard")

    def ranking():
        return [(row.get("rank"), row["participant"]) for row in board()["rows"]]

    overfit, hours_only = send("student-01", "overfit"), send("student-02", "hours-only")
    from_excel, repeated = send("student-03", "from-excel"), send("student-04", "repeated-ids")
    too_good = send("student-05", "too-good")
    assert "061" in students["student-04"].sees(repeated, "Failed")["message"]
    assert scenario.status(repeated)["reason"] == "InvalidSubmission"
    assert students["student-04"].read("/phases")[0]["quota"]["today"] == 2
    assert students["student-03"].sees(from_excel, "Succeeded")["scores"] == {"auc": pytest.approx(0.9)}
    for name in (overfit, hours_only, too_good):
        scenario.scores(name)
    assert students["student-02"].post(f"/api/v1/submissions/{hours_only}/choose").ok
    scenario.podium("participant", "disqualify", "course", "student-05", "--reason", "Sent the solution file")
    until(lambda: ranking() == [(1, "team-red"), (2, "student-03"), (None, "Guessing")], board)
    until(lambda: [(row.get("rankLow"), row.get("rankHigh")) for row in board()["rows"][:2]] == [(1, 2)] * 2, board)
    assert board()["analysis"]["column"] == "auc" and board()["rows"][1]["low"] < 0.9
    assert "0.979" not in students["student-03"].everything("course", from_excel)

    applied = scenario.podium("apply", course, "--set", f"Phase/endTime={stamp(datetime.now(UTC))}").stderr
    assert (applied.count("is unchanged"), "Uploading" in applied) == (5, False)
    until(lambda: ranking() == [(1, "student-03"), (2, "team-red"), (None, "Guessing")], board)
    assert [row.get("publicRank") for row in board()["rows"]] == [2, 1, None]
    scenario.standings([from_excel, overfit, "course-guessing"], "course")
    until(lambda: board()["analysis"]["progress"] == "Current", board)
    first = board()["rows"][0]
    assert (first["rankLow"], first["rankHigh"], first["high"]) == (1, 2, 1) and 0.9 < first["low"] < 0.979

    grades = rows_of(scenario.podium("leaderboard", "course", "--roster", "-o", "csv").stdout)
    assert {row["name"]: (row["Student number"], row["rank"], row["private_auc"][:6]) for row in grades} == {
        "student-01": ("004711", "2", "0.8125"),
        "student-02": ("004712", "2", "0.8125"),
        "student-03": ("004713", "1", "0.9791"),
        "student-04": ("004714", "", ""),
        "student-05": ("004715", "", ""),
        "student-06": ("004716", "", ""),
    }
    scenario.podium("download", "--source", "--phase", "course", "--top", "1", "-d", tmp_path / "best")
    fetched = [path.read_bytes() for path in (tmp_path / "best").rglob("*.csv")]
    assert fetched == [(course / "submissions/from-excel.csv").read_bytes()]

    # `podium upload` prints what `apply` made of the same folder.
    source = scenario.get(PHASES, "course")["spec"]["downloads"][0]["source"]
    assert json.loads(scenario.podium("upload", "course", course / "data").stdout) == source
