"""Checks that a migration, a rejection and a rescore go by the edit that was made just before them."""

from contextlib import contextmanager
from datetime import UTC, datetime

import pytest

from podium.api.common import stamp
from podium.kube.resources import PHASES, SUBMISSIONS
from tests.cluster import release
from tests.cluster.scenario import board, sh

pytestmark = pytest.mark.serial


@contextmanager
def late_edit(contest, **spec):
    """Edits `main` so that what the block changes reaches the operator first."""
    process = release.process_id(release.leader())
    # Kopf hands over each object's events by themselves, so another object overtakes the edits that wait here.
    release.send_signal("STOP", process)
    try:
        for total in range(10, 50):
            contest.edit(PHASES, "main", quota={"total": total})
        contest.edit(PHASES, "main", **spec)
        yield
    finally:
        release.send_signal("CONT", process)


def test_a_migration_goes_by_the_end_that_was_set_just_before_it(contest):
    contest.phase(leaderboard=board("auc", "private_auc", sortBy="private_auc"))
    _, best = (contest.submit(f"auc: {10 - number}\nprivate_auc: {number}\n") for number in (1, 2))
    contest.standings([best])
    with late_edit(contest, endTime=stamp(datetime.now(UTC))):
        contest.phase("final", migrateFrom={"phase": "main"})
    contest.wait("final", lambda status: status.get("migration", {}).get("complete"), PHASES)
    copies = [raw["spec"] for raw in contest.list(SUBMISSIONS) if raw["spec"]["phase"] == "final"]
    assert [copy["migratedFrom"] for copy in copies] == [best]


def test_nothing_is_rejected_by_a_deadline_that_was_lifted_just_before(contest):
    contest.phase(endTime="2020-01-01T00:00:00Z")
    contest.readiness()
    with late_edit(contest, endTime=None):
        name = contest.submit("score: 1")
    assert contest.scores(name) == {"score": 1}


def test_a_rescore_runs_the_scorer_that_was_applied_just_before(contest):
    contest.phase()
    name = contest.submit("score: 1")
    assert contest.scores(name) == {"score": 1}
    with late_edit(contest, scoring=sh("echo score: 2 >$output/scores.txt")):
        contest.edit(SUBMISSIONS, name, rescore=1)
    contest.wait(name, lambda status: status.get("rescore") == 1)
    assert contest.scores(name) == {"score": 2}
