"""Tests that the operator reads an older or a newer referee's report, as it must during an upgrade."""

import pytest

from podium.contract.pod import CHECKED_IN
from podium.rules import lifecycle
from podium.rules.observe import Workload
from tests.unit.builders import NOW, exited, job, phase, pod, revision, submission

FIRST = '{"reason":"Scored","message":"Scored.","scores":{"accuracy":0.5},"version":1}'
FIRST_FAILED = '{"reason":"ScoringFailed","message":"It crashed.","scores":{},"version":1}'
FUTURE = '{"reason":"Scored","message":"Scored.","scores":{"accuracy":0.5},"energy":{"joules":[3]},"version":9}'
FUTURE_FAILED = '{"reason":"OutOfEnergy","message":"Use less.","energy":{"joules":[3]},"version":9}'


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (FIRST, ("Succeeded", "Scored", "Scored.", {"accuracy": 0.5})),
        (FIRST_FAILED, ("Failed", "ScoringFailed", "It crashed.", None)),
        (FUTURE, ("Succeeded", "Scored", "Scored.", {"accuracy": 0.5})),
        (FUTURE_FAILED, ("Failed", "OutOfEnergy", "Use less.", None)),
    ],
)
def test_the_operator_reads_the_report_of_another_version(text, expected):
    pinned = revision(phase())
    started = lifecycle.start(lifecycle.begin(submission(), pinned), pinned, 1, 1, NOW)
    workload = Workload(job(), [pod({"referee": exited(message=text), "scoring": exited(message=CHECKED_IN)})])
    observations = lifecycle.observe_steps(started, pinned, {started.status.runs[0].job: workload}, NOW)
    status = lifecycle.advance(started, pinned, observations, 5, NOW).status
    assert (status.state, status.reason, status.message, status.scores) == expected
