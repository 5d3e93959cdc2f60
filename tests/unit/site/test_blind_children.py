"""Tests that a child which takes Submissions of its own is as blind as its parent, and that the organiser is told."""

import pytest

from podium.api.common import find_condition
from podium.controller.phases import decide
from podium.kube.resources import SUBMISSIONS
from podium.rules.effective import effective_phases
from tests.unit import builders

PAST, FUTURE = "2020-01-01T00:00:00Z", "2090-01-01T00:00:00Z"
BLIND = {"feedback": {"scores": "AfterEnd"}}
CHILD = {"children": [{"phase": "task"}]}


def add_result(site, tmp_path, phase="task", state="Succeeded", reason="Scored"):
    scores = {"acc": 0.625, "private_acc": 0.375}
    run = {"phase": "task", "state": state, "reason": reason, "scores": scores, "results": "results/uid/pod"}
    status = {"state": state, "reason": reason, "competition": "digits", "revision": "r", "runs": [run]}
    submission = builders.submission("red-1", participant="red", phase=phase, chosen=True)
    site.add(SUBMISSIONS, submission.json_dict() | {"status": status})
    (tmp_path / "results/uid/pod/logs").mkdir(parents=True)
    (tmp_path / "results/uid/pod/logs/ingestion.stdout").write_text("test inputs")


@pytest.mark.parametrize(
    ("parent", "child", "shown"),
    [
        ({}, {}, True),
        (BLIND | {"endTime": FUTURE}, {}, False),
        (BLIND | {"endTime": FUTURE}, BLIND | {"endTime": PAST}, False),
        (BLIND, {"endTime": PAST}, False),
        (BLIND | {"endTime": PAST}, {}, True),
        ({"feedback": {"scores": "Never"}, "endTime": PAST}, {}, False),
    ],
)
def test_a_submission_to_the_child_shows_no_more_than_one_to_the_parent(site, tmp_path, parent, child, shown):
    site.phase("main", **CHILD, **parent)
    site.phase("task", **child)
    add_result(site, tmp_path)
    red = site.participant("red")
    for path in ("/api/v1/submissions/red-1", "/api/v1/phases/task/leaderboard"):
        assert ("0.625" in red.get(path).text) == shown
    assert bool(red.get("/api/v1/submissions/red-1/logs").json()) == shown
    assert "0.625" in site.participant("boss").get("/api/v1/submissions/red-1").text


@pytest.mark.parametrize(("end", "shown"), [(FUTURE, False), (PAST, True)])
def test_a_childs_private_scores_wait_for_its_parents_end(site, tmp_path, end, shown):
    site.phase("main", **CHILD, endTime=end)
    site.phase("task", endTime=PAST)
    add_result(site, tmp_path)
    assert ("0.375" in site.participant("red").get("/api/v1/submissions/red-1").text) == shown


def test_another_parent_of_that_child_stays_live(site, tmp_path):
    site.phase("final", **CHILD, **BLIND)
    site.phase("main", **CHILD)
    site.phase("task")
    add_result(site, tmp_path, phase="main")
    assert "0.625" in site.participant("red").get("/api/v1/submissions/red-1").text


@pytest.mark.parametrize(("parent", "left"), [({}, 2), (BLIND, 3)])
def test_a_failure_whose_score_nobody_saw_costs_no_quota(site, tmp_path, parent, left):
    site.phase("main", **CHILD, **parent)
    site.phase("task", quota={"total": 3})
    add_result(site, tmp_path, state="Failed", reason="ScoringFailed")
    assert site.participant("red").get("/api/v1/phases/task").json()["quota"]["total"] == left


@pytest.mark.parametrize(
    ("parent", "child", "reason"),
    [
        (BLIND, {}, "WithheldByParent"),
        ({"feedback": {"logs": "Never"}}, {}, "WithheldByParent"),
        (BLIND | {"endTime": FUTURE}, BLIND | {"endTime": PAST}, "WithheldByParent"),
        (BLIND, BLIND, "AsStated"),
        (BLIND, {"acceptsSubmissions": False}, None),
    ],
)
def test_the_childs_condition_warns(parent, child, reason):
    competition = builders.competition()
    phases = effective_phases([builders.phase("task", **child), builders.phase(**CHILD, **parent)], competition)
    task = phases[0]
    observed = decide.Observed(task.status, 1, builders.NOW, builders.revision(task), task, competition, phases, [])
    condition = find_condition(decide.decide(observed).status.conditions, "OwnFeedback")
    assert (condition and (condition.reason, condition.status)) == (reason and (reason, str(reason == "AsStated")))
