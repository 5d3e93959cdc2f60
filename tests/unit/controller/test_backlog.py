"""Runs the operator while more runs wait than there are slots."""

import pytest

from podium.kube.resources import COMPETITIONS, PHASES


def wait(contest, seconds):
    contest.loop.advance(seconds)
    contest.operator.catch_up()
    return contest.server.get(PHASES, "main")["status"].get("entries", 0)


@pytest.mark.parametrize(("participants", "soon"), [(["red"], 1), (["red", "blue", "green", "grey"], 0)])
def test_the_phase_shows_a_result_at_once_or_within_ten_seconds_while_runs_wait(contest, participants, soon):
    contest.server.patch(COMPETITIONS, "digits", {"spec": {"maxConcurrentRuns": 1}})
    for participant in participants:
        contest.submit((participant, 1, False))
    wait(contest, 0)
    wait(contest, 15)
    for _ in range(100):
        if any(submission.status.state.final for submission in contest.stored()):
            break
        contest.advance_pods()
        contest.operator.catch_up()
    assert (wait(contest, 1), wait(contest, 10)) == (soon, 1)
