"""Has the operator analyse boards' cases, and reads the results from the status, the CLI, the site and a report."""

import json
from datetime import UTC, datetime

import numpy as np
import pytest

from podium.api.common import stamp
from podium.kube.resources import ANALYSIS_REQUESTS, JOBS, PHASES, Resource
from tests.cluster import release
from tests.cluster.kube import condition, until
from tests.cluster.scenario import CASES, HOLD, board, sh
from tests.cluster.site import Site
from tests.unit.cases import STATED_MEAN_RANK, cases_csv

QUOTAS = Resource("", "v1", "resourcequotas", "ResourceQuota")
FIELDS = ("participant", "rank", "rankLow", "rankHigh", "low", "high")


def drawn(centre, seed):
    noise = np.random.RandomState(seed).normal(0, 0.05, 40)
    return (centre + noise - noise.mean()).round(4).tolist()


def answer(public, private, seed):
    hidden = {f"secret{number}": value for number, value in enumerate(drawn(private, seed + 10))}
    return cases_csv({"dice": drawn(public, seed), "private_dice": hidden})


def analysed(scenario, entries, reason="Current"):
    def is_there(status):
        return status["entries"] == entries and condition({"status": status}, "Analysed").get("reason") == reason

    return scenario.wait("main", is_there, PHASES)


def summary(rows, fields=FIELDS):
    return [tuple(row.get(field) for field in fields) for row in rows]


def test_all_see_the_same_intervals_and_participants_only_those_of_public_cases(scenario, tmp_path):
    scenario.competition(site={})
    leaderboard = board("dice", "private_dice", entry="Last", sortBy="private_dice", uncertainty={"score": "dice"})
    scenario.phase(scoring=CASES, leaderboard=leaderboard, endTime="2099-01-01T00:00:00Z")
    centres = {"red": (0.8, 0.2), "blue": (0.795, 0.4), "grey": (0.5, 0.6)}
    names = [
        scenario.submit(answer(*each, seed), participant=name) for seed, (name, each) in enumerate(centres.items())
    ]
    repeated = scenario.submit("case,dice,private_dice\nsecret1,1,1\nsecret1,1,1\n", participant="red")
    site = Site(scenario)
    red = site.enrol("red")

    assert "repeats a case" in (message := scenario.failure(repeated, "InvalidCases")) and "'secret1'" in message
    private = summary(analysed(scenario, 3)["leaderboard"])
    assert [row[:4] for row in private] == [("grey", 1, 1, 1), ("blue", 2, 2, 2), ("red", 3, 3, 3)]
    assert summary(json.loads(scenario.podium("leaderboard", "main", "-o", "json").stdout)) == private
    until(lambda: sum("low" in row for row in red.read("/phases/main/leaderboard")["rows"]) == 3, "public intervals")
    public = summary(red.read("/phases/main/leaderboard")["rows"])
    assert [row[2:4] for row in public] == [(1, 2), (1, 2), (3, 3)] and 0.75 < public[0][4] < public[0][5] < 0.85
    seen = red.everything("main", names[0], repeated)
    assert "Could be first" in seen and "secret" not in seen and "output/cases.csv" not in seen
    assert str(private[0][4]) not in seen

    account = f"--as=system:serviceaccount:{scenario.namespace}:main-podium-analysis"
    asked = [("analysisrequests/main", "status"), ("analysisrequests/other", "status"), ("analysisrequests/main", "")]
    answers = [
        scenario.kubectl("auth", "can-i", "patch", name, f"--subresource={part}", account, check=False).stdout.strip()
        for name, part in [*asked, ("phases/main", "status")]
    ]
    assert answers == ["yes", "no", "no", "no"]
    until(lambda: not scenario.list(JOBS, "podium.dev/role=analysis"), "the Job to be deleted")

    analyses = release.metric("podium_analyses_total", namespace=scenario.namespace)
    scenario.edit(PHASES, "main", endTime=stamp(datetime.now(UTC)))
    scenario.wait("main", lambda status: status["state"] == "Settled", PHASES)
    until(lambda: summary(red.read("/phases/main/leaderboard")["rows"]) == private, "the private board")
    assert release.metric("podium_analyses_total", namespace=scenario.namespace) == analyses > 0

    scenario.podium("report", "main", "-d", tmp_path / "live")
    scenario.podium("export", "contest", "-d", tmp_path / "export")
    scenario.podium("report", "main", "--from-export", tmp_path / "export", "-d", tmp_path / "later")
    live, later = (
        {path.name: path.read_bytes() for path in (tmp_path / each).rglob("*.*")} for each in ("live", "later")
    )
    assert live == later and (tmp_path / "export/boards/main.csv").read_bytes() in live.values()


def test_a_parent_ranks_over_its_childrens_cases_and_recovers_from_a_refused_job(contest):
    contest.phase("a", scoring=CASES, acceptsSubmissions=False)
    picky = sh(
        "grep -v c9, $input/res/answer >$output/cases.csv; grep -q c1, $output/cases.csv; echo n: 1 >$output/scores.txt"
    )
    contest.phase("b", scoring=picky, acceptsSubmissions=False)
    contest.phase(children=[{"phase": "a"}, {"phase": "b"}], leaderboard=board(STATED_MEAN_RANK))
    best = contest.submit(cases_csv({"dice": {1: 0.9, 2: 0.9, 9: 0.1}}), participant="red")
    others = [
        contest.submit(cases_csv({"dice": {1: 0.1, 2: 0.1, 9: 0.1}}), participant="red"),
        contest.submit(cases_csv({"dice": {2: 1.0, 9: 1.0}}), participant="blue"),  # fails on b
    ]
    for name in (best, *others):
        contest.finished(name)
    assert contest.status(best)["runs"][1]["scores"] == {"n": 1, "dice": 0.9}

    waited = contest.podium("leaderboard", "main", "-o", "json")
    rows = json.loads(waited.stdout)
    assert [(row["submission"], row["scores"]["mean_rank"]) for row in rows] == [(best, 1.4), (others[1], 1.6)]
    assert "ranks last on each case" in waited.stderr

    contest.create(QUOTAS, "none", spec={"hard": {"count/jobs.batch": "0"}})
    until(lambda: contest.get(QUOTAS, "none").get("status", {}).get("used"), "the quota to apply")
    contest.podium("exclude", others[1], "--reason", "Late")
    assert "exceeded quota" in condition({"status": analysed(contest, 0, "AnalysisFailed")}, "Analysed")["message"]
    refused = contest.podium("leaderboard", "main", check=False)
    assert refused.returncode == 1 and "exceeded quota" in refused.stderr and "red" not in refused.stdout
    contest.delete(QUOTAS, "none")
    status = analysed(contest, 1)
    assert status["leaderboard"][0]["scores"] == {"mean_rank": 1} and "failure" not in status["analysis"]


@pytest.mark.long
def test_intervals_come_while_other_submissions_still_run_and_go_with_the_setting(contest):
    contest.phase(
        scoring=CASES,
        ingestion=sh("cp $submission_program/* $output; ! grep -q hold $output/answer || " + HOLD),
        leaderboard=board("dice", uncertainty={}),
    )
    contest.running(held := contest.submit("hold", participant="grey"))
    for seed, name in enumerate(("red", "blue")):
        contest.submit(cases_csv({"dice": drawn(0.5, seed)}), participant=name)
    assert all("low" in row for row in analysed(contest, 2)["leaderboard"])
    assert contest.status(held)["state"] == "Running"
    assert contest.get(ANALYSIS_REQUESTS, "main")["status"]["job"] == contest.status("main", PHASES)["analysis"]["job"]

    contest.edit(PHASES, "main", leaderboard={"uncertainty": None})
    status = contest.wait("main", lambda status: "analysis" not in status, PHASES)
    assert not condition({"status": status}, "Analysed") and "low" not in status["leaderboard"][0]
