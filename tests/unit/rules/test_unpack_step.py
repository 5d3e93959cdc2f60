"""Follows a Submission whose upload has yet to be unpacked."""

import pytest

from podium.contract.report import Report
from podium.contract.staging import VARIABLE, StagingRequest, StagingResult
from podium.rules import lifecycle, steps
from podium.rules.observe import Observation, Stage
from tests.unit.builders import NOW, PROGRAM, exited, family, phase, revision, submission
from tests.unit.rules.test_steps import LOST, SCORES, Drive

UPLOAD = {"upload": "a" * 64, "filename": "model.zip"}
PACKED = UPLOAD | {"packed": True}
UNPACKED = StagingResult(unpacked_size=5)
STILL_PACKED = Report("Unpacking", "It is packed.")


def kinds(drive):
    return [pod["containers"][0]["name"] for pod in drive.pods]


def test_it_is_unpacked_first_and_a_lost_pod_is_replaced():
    drive = Drive(revision(phase()), source=PACKED).through(LOST, UNPACKED, SCORES)
    assert (kinds(drive), drive.status.scores) == (["staging", "staging", "referee"], {"acc": 1})


def test_a_layout_that_takes_the_file_as_it_is_needs_no_step():
    assert kinds(Drive(revision(phase(layout="AIcrowd")), source=PACKED).through(SCORES)) == ["referee"]


@pytest.mark.parametrize(
    ("limits", "spec", "expected"),
    [
        ({}, {}, 32 << 30),
        ({"maxSubmissionSize": "10Mi"}, {}, 1000 << 20),
        ({"maxSubmissionSize": "1Ki"}, {}, 256 << 20),
        ({"maxSubmissionSize": "1Ki", "maxUnpackedSize": "2Ki"}, {}, 2048),
        ({"maxUnpackedSize": "2Ki"}, {"source": {"url": "https://example.org/a.zip"}}, 2048),
        ({"maxUnpackedSize": "2Ki"}, {"test": True}, None),
        ({"maxUnpackedSize": "2Ki"}, {"migratedFrom": "earlier"}, None),
    ],
)
def test_the_job_and_the_run_get_the_phases_limit(limits, spec, expected):
    fetched = StagingResult(sha256="a" * 64)
    drive = Drive(revision(phase(**limits)), **{"source": PACKED} | spec).through(fetched, SCORES)
    assert StagingRequest.loads(drive.variables(0)[VARIABLE]).max_unpacked_bytes == expected
    assert drive.plan().max_unpacked_bytes == expected


def test_too_large_an_archive_is_rejected_at_no_cost():
    drive = Drive(revision(phase()), source=PACKED).through(StagingResult("TooLarge", "Too large."))
    assert (drive.status.state, drive.status.reason, drive.costs_quota()) == ("Rejected", "TooLarge", False)


def test_a_rescore_unpacks_only_what_is_not_unpacked():
    drive = Drive(revision(phase()), source=PACKED).through(StagingResult("VolumeFull", "Full."))
    assert (drive.status.reason, drive.costs_quota()) == ("VolumeFull", False)
    assert drive.rescore(drive.pinned).through(UNPACKED, SCORES).status.state == "Succeeded"
    drive = Drive(revision(phase()), source=PACKED).through(UNPACKED, SCORES)
    assert kinds(drive.rescore(drive.pinned).through(SCORES)) == ["staging", "referee", "referee"]


def test_a_pod_that_finds_it_packed_has_it_unpacked_once():
    drive = Drive(revision(phase()), source=UPLOAD).through(STILL_PACKED, UNPACKED, SCORES)
    assert (kinds(drive), drive.status.state) == (["referee", "staging", "referee"], "Succeeded")
    drive = Drive(revision(phase()), source=UPLOAD).through(STILL_PACKED, UNPACKED, STILL_PACKED)
    assert (drive.status.state, drive.costs_quota()) == ("Failed", False)

    pinned = revision(phase(ingestion=PROGRAM, submissionRequirements={}))
    drive = Drive(pinned, source=UPLOAD).through(StagingResult("Unpacking"), UNPACKED, StagingResult(), SCORES)
    assert drive.status.state == "Succeeded"


def test_all_children_wait_when_one_finds_it_packed():
    pinned = revision(*family())
    current = lifecycle.start(lifecycle.begin(submission(source=UPLOAD), pinned), pinned, 2, 1, NOW)
    ended = Observation(Stage.ENDED, pod="pod", exits={"referee": exited(message=STILL_PACKED.dumps())["terminated"]})
    status = lifecycle.advance(current, pinned, {current.status.runs[0].job: ended}, 2, NOW).status
    assert [(run.state, run.job) for run in status.runs] == [("Queued", None)] * 2
    assert [step.name for step in steps.current_steps(status)] == ["/unpack"]


@pytest.mark.parametrize(
    ("results", "costs"),
    [
        ([Observation(Stage.RUNNING, pod="pod")], False),
        ([UNPACKED, Observation(Stage.STARTING)], False),
        ([UNPACKED, Observation(Stage.RUNNING, pod="pod")], True),
    ],
)
def test_cancelling_costs_quota_only_once_a_program_runs(results, costs):
    drive = Drive(revision(phase()), source=PACKED, cancel=True).through(*results)
    drive.current = lifecycle.cancel(drive.current, NOW)
    assert (drive.status.state, drive.costs_quota()) == ("Cancelled", costs)
