"""Runs the operator while an organiser's edit reaches it after the change that was meant to follow it."""

from dataclasses import replace

import pytest

from podium.api.common import stamp
from podium.contract.report import Report
from podium.controller.reader import Reader
from podium.kube.resources import COMPETITIONS, PHASES, SUBMISSIONS
from tests.unit.builders import after
from tests.unit.controller.simulation import pods
from tests.unit.controller.simulation.pods import child_points

FINAL = {"competition": "digits", "children": [{"phase": "a"}], "migrateFrom": {"phase": "main"}}


def submit(contest, *answers):
    for answer in answers:
        contest.submit(("red", answer, False))
    contest.run_to_the_end()


def close(contest):
    contest.server.patch(PHASES, "main", {"spec": {"endTime": stamp(after(contest.loop.time() - 5))}})


def copies(contest):
    contest.work_without_faults(rounds=1)
    assert contest.server.get(PHASES, "final")["status"]["migration"]["complete"]
    return [one.spec.migrated_from for one in contest.stored() if one.spec.phase == "final"]


def test_a_migration_goes_by_an_end_that_arrives_just_after_its_phase(migrating_contest, monkeypatch):
    def with_a_private_score(*given, **named):
        report = Report(*given, **named)
        return replace(report, scores=report.scores and report.scores | {"private_points": report.scores["points"]})

    contest = migrating_contest
    monkeypatch.setattr(pods, "Report", with_a_private_score)
    # Until `main` has ended, the public column picks the entry that moves.
    columns = [{"name": "points"}, {"name": "private_points", "order": "Ascending"}]
    contest.server.patch(PHASES, "main", {"spec": {"leaderboard": {"columns": columns, "sortBy": "private_points"}}})
    submit(contest, 1, 2)
    contest.server.create(PHASES, {"metadata": {"name": "final"}, "spec": FINAL})
    contest.operator.catch_up()
    close(contest)
    assert copies(contest) == ["entry-0"]


def test_a_migration_leaves_out_what_was_excluded_just_before_it(migrating_contest):
    contest = migrating_contest
    submit(contest, 1, 2)
    close(contest)
    contest.server.patch(SUBMISSIONS, "entry-1", {"spec": {"excluded": {"reason": "It used the test labels."}}})
    contest.server.create(PHASES, {"metadata": {"name": "final"}, "spec": FINAL})
    contest.operator.catch_up(lagging=[SUBMISSIONS])
    assert copies(contest) == ["entry-0"]


@pytest.mark.parametrize(
    ("refusing", "allowing"),
    [
        ({"endTime": stamp(after(-5))}, {"endTime": None}),
        ({"quota": {"total": 0}}, {"quota": {"total": 1}}),
        ({"acceptsSubmissions": False}, {"acceptsSubmissions": True}),
    ],
)
def test_nothing_is_rejected_by_a_rule_that_was_lifted_before_it_was_submitted(contest, refusing, allowing):
    contest.server.patch(PHASES, "main", {"spec": refusing})
    contest.work_without_faults(rounds=1)
    contest.server.patch(PHASES, "main", {"spec": allowing})
    contest.submit(("red", 1, False))
    contest.operator.catch_up(lagging=[PHASES])
    contest.run_to_the_end()
    assert [one.status.state for one in contest.stored()] == ["Succeeded"]


def test_a_rescore_runs_the_scorer_that_was_applied_before_it(contest):
    submit(contest, 1)
    contest.edit_a_scorer()
    contest.change_a_submission(0, "rescore")
    contest.operator.catch_up(lagging=[PHASES])
    contest.run_to_the_end()
    assert contest.stored()[0].status.scores == {"points": child_points(1, "a", 1, 1) + child_points(1, "b", 1, 0)}


def test_a_rescore_takes_the_competitions_edit_too(contest):
    submit(contest, 1)
    first = contest.stored()[0].status.revision
    contest.server.patch(COMPETITIONS, "digits", {"spec": {"pod": {"nodeSelector": {"pool": "large"}}}})
    contest.change_a_submission(0, "rescore")
    contest.operator.catch_up(lagging=[COMPETITIONS])
    contest.run_to_the_end()
    assert contest.stored()[0].status.scored_revision != first


def test_an_admission_and_its_runs_cost_no_list_of_the_specs(contest, monkeypatch):
    contest.operator.catch_up()
    monkeypatch.delattr(Reader, "refresh_specs")
    submit(contest, 1)
    contest.nothing_raises()
    assert [one.status.state for one in contest.stored()] == ["Succeeded"]
