"""Checks which standby pods are kept, who may have one, and what becomes of a run that had one."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from podium.api.submission import Predictions, ResolvedImage, State
from podium.contract.report import PREDICTED, Report
from podium.contract.standby import NOT_USED
from podium.rules import lifecycle, standby
from podium.rules.observe import Workload
from podium.rules.standby import Shape
from tests.unit import builders
from tests.unit.builders import NOW, PROGRAM, after, exited

RUNNING = {"running": {}}
SCORED = Report("Scored", "Scored.", {"score": 1}).dumps()


def started(revision, **run_fields):
    submission = lifecycle.start(lifecycle.begin(builders.submission(), revision), revision, 9, 1, NOW)
    return lifecycle.changed(submission, runs=[run.model_copy(update=run_fields) for run in submission.status.runs])


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ({"standby": 1}, True),
        ({}, False),
        ({"standby": 0}, False),
        ({"standby": 1, "acceptsSubmissions": False}, False),
        ({"standby": 1, "startTime": after(1)}, False),
        ({"standby": 1, "startTime": NOW}, True),
        ({"standby": 1, "endTime": NOW}, False),
    ],
)
def test_pods_are_kept_only_while_the_phase_is_open(spec, expected):
    assert standby.is_wanted(builders.phase(**spec), NOW) is expected


@pytest.mark.parametrize(
    ("phases", "expected"),
    [
        ([builders.phase()], [("main", "scoring")]),
        ([builders.phase(ingestion=PROGRAM)], [("main", "ingestion", "scoring")]),
        ([builders.phase(ingestion=PROGRAM, isolation="SeparatePods")], [("main", "ingestion"), ("main", "scoring")]),
        (builders.family(), [("a", "scoring"), ("b", "scoring"), ("main", "scoring")]),
        (builders.family(referenceData={"secret": {"name": "truth"}}), [("a", "scoring"), ("b", "scoring")]),
    ],
)
def test_there_is_a_shape_for_each_pod_of_a_submission(phases, expected):
    revision = builders.revision(*phases, of=builders.competition(image="runtime:1"))
    assert [(shape.phase, *shape.parts) for shape in standby.pod_specs(revision)] == expected


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ({}, None),
        ({"referenceData": {"claim": {"name": "data"}}}, None),
        ({"scoring": PROGRAM | {"image": "registry.example:5000/scorer:3"}}, None),
        ({"scoring": PROGRAM | {"image": f"scorer@sha256:{'a' * 64}"}}, None),
        ({"scoring": PROGRAM | {"image": "registry.example:5000/scorer"}}, "a tag other than latest"),
        ({"scoring": PROGRAM | {"image": "scorer:latest"}}, "a tag other than latest"),
        ({"referenceData": {"secret": {"name": "truth"}}}, "reference-data ConfigMap or Secret"),
        ({"scoring": PROGRAM | {"source": {"configMap": {"name": "scorer"}}}}, "scoring ConfigMap or Secret"),
        (
            {"scoring": PROGRAM | {"env": [{"name": "KEY", "valueFrom": {"secretKeyRef": {"name": "a", "key": "b"}}}]}},
            "valueFrom of scoring",
        ),
        ({"inputData": {"claim": {"name": "data", "path": "a"}}, "ingestion": PROGRAM}, None),
        (
            {"inputData": {"claim": {"name": "data", "path": "a"}}, "ingestion": PROGRAM, "isolation": "SeparatePods"},
            "a claim with no path",
        ),
        ({"pod": {"labels": {"kueue.x-k8s.io/queue-name": "gpus"}}}, "Kueue"),
        ({"acceptsSubmissions": False}, "Set standby on its parent"),
        ({"standby": 9}, "It asks for 9, and the Competition's maxConcurrentRuns is 8"),
    ],
)
def test_the_organiser_is_told_what_keeps_a_pod_from_being_started_early(spec, expected):
    phase, competition = builders.phase(**{"standby": 1} | spec), builders.competition(image="runtime:1")
    warning = standby.warning(phase, competition, builders.revision(phase, of=competition))
    assert warning is None if expected is None else expected in warning


IMAGE = ResolvedImage(
    repository="r.example/a", digest=f"sha256:{'a' * 64}", architecture="amd64", size=1, command=["a"]
)
REUSED = Predictions(results="results/a/b", key="key")


@pytest.mark.parametrize(
    ("spec", "run", "status", "expected"),
    [
        ({}, {}, {}, True),
        ({"isolation": "SeparatePods"}, {}, {}, True),
        ({"isolation": "SeparatePods"}, {"predictions": REUSED}, {}, True),
        ({}, {"predictions": REUSED}, {}, False),
        ({"isolation": "SeparatePods", "inputData": {"claim": {"name": "data"}}}, {"predictions": REUSED}, {}, False),
        ({}, {"last_loss": "its node was lost"}, {}, False),
        ({}, {"restarts": 1}, {}, False),
        ({"submissionRequirements": {}}, {}, {}, True),
        ({"submissionRequirements": {}}, {}, {"packages": "packages/a"}, False),
        ({"submissionImages": {"allowed": ["r.example/{participant}/"]}}, {}, {"image": IMAGE}, False),
    ],
)
def test_a_run_gets_a_standby_pod_only_if_that_has_all_that_it_needs(spec, run, status, expected):
    phase = builders.phase(ingestion=PROGRAM, **spec)
    revision = builders.revision(phase, of=builders.competition(image="runtime:1"))
    submission = lifecycle.changed(started(revision, **run), **status)
    shape = standby.shape_for(submission, revision, submission.status.runs[0])
    assert (shape in standby.pod_specs(revision)) is expected


def test_a_pod_of_another_revision_is_never_taken():
    old, new = (builders.revision(builders.phase(scoring={"command": [word], "image": "a:1"})) for word in "ab")
    submission = started(new)
    assert standby.shape_for(submission, new, submission.status.runs[0]) not in standby.pod_specs(old)


A, B, C = (Shape("revision", name, (), 1) for name in "abc")


@pytest.mark.parametrize(
    ("idle", "delayed", "room", "expected"),
    [
        ([], {}, 9, ([], [A, B, A, B])),
        ([], {}, 3, ([], [A, B, A])),
        ([A], {}, 2, ([True], [B])),
        ([A, A, A, C], {}, 9, ([True, True, False, False], [B, B])),
        ([B, A, A], {}, 2, ([True, True, False], [])),
        ([A, B], {A: 1}, 9, ([True, True], [B])),
        ([A], {}, -1, ([False], [])),
    ],
)
def test_which_pods_are_kept_and_started(idle, delayed, room, expected):
    assert standby.arrange({A: 2, B: 2}, idle, delayed, room) == expected


SHAPES = st.sampled_from([A, B, C])
COUNTS = st.dictionaries(SHAPES, st.integers(0, 4))


@given(COUNTS, st.lists(SHAPES), COUNTS, st.integers(-2, 12))
def test_there_are_never_too_many_pods_and_a_second_look_changes_nothing(wanted, idle, delayed, room):
    kept, to_start = standby.arrange(wanted, idle, delayed, room)
    pods = [shape for shape, keeps in zip(idle, kept, strict=True) if keeps] + to_start
    assert len(pods) <= max(room, 0)
    assert Counter(pods) <= Counter(wanted)
    assert delayed or len(pods) == max(0, min(room, sum(wanted.values())))
    assert standby.arrange(wanted, pods, delayed, room) == ([True] * len(pods), [])


def unscheduled(message):
    return Workload(builders.job(), [builders.pod(conditions=[{"type": "PodScheduled", "message": message}])])


@pytest.mark.parametrize(
    ("workload", "expected"),
    [
        (unscheduled("0/3 nodes are available: 3 Insufficient nvidia.com/gpu."), "Cluster"),
        (unscheduled("0/1 nodes are available: 1 Too many pods."), "Cluster"),
        (unscheduled("0/2 nodes are available: 2 node(s) didn't match pod affinity rules."), "Namespace"),
        (unscheduled("0/2 nodes are available: 2 node(s) didn't match Pod's node affinity/selector."), None),
        (Workload(builders.job(), warning='pods "a" is forbidden: exceeded quota: gpus'), "Namespace"),
        (Workload.pending(warning='jobs.batch "a" is forbidden: exceeded quota: jobs'), "Namespace"),
        (Workload(builders.job(), [builders.pod()], warning="0/3 nodes are available: 3 Insufficient cpu."), None),
    ],
)
def test_pods_give_way_only_where_that_can_help(workload, expected):
    assert standby.shortage(workload) == expected


def with_pod(message=None, referee=RUNNING, **status):
    return Workload(builders.job(), [builders.pod({"referee": referee, "scoring": RUNNING}, **status)], message=message)


@pytest.mark.parametrize(
    ("state", "workload", "expected"),
    [
        (State.PENDING, with_pod(SCORED), (State.SUCCEEDED, 1, None)),
        (State.RUNNING, with_pod(SCORED, exited(message=SCORED)), (State.SUCCEEDED, 1, None)),
        # A failure waits for the kubelet, which may know of a kill for memory or an eviction.
        (State.RUNNING, with_pod(Report("Interference", "Stopped.").dumps()), (State.RUNNING, 1, None)),
        (State.RUNNING, with_pod("not a report"), (State.RUNNING, 1, None)),
        (State.PENDING, with_pod(NOT_USED), (State.PENDING, 1, 1)),
        (State.RUNNING, with_pod(NOT_USED), (State.PENDING, 1, 1)),
        (State.RUNNING, with_pod(referee=exited(137, NOT_USED)), (State.PENDING, 1, 1)),
        (State.PENDING, Workload(), (State.PENDING, 1, 1)),
        (State.RUNNING, Workload(), (State.QUEUED, 2, None)),
        (
            State.RUNNING,
            with_pod(SCORED, conditions=[{"type": "DisruptionTarget", "status": "True"}]),
            (State.QUEUED, 2, None),
        ),
    ],
)
def test_what_becomes_of_a_run_in_a_standby_pod(state, workload, expected):
    revision = builders.revision(builders.phase())
    submission = started(
        revision, standby=True, job="early", state=state, pod="pod" if state is State.RUNNING else None
    )
    seen = lifecycle.observe_steps(submission, revision, {"early": workload}, NOW)
    [run] = lifecycle.advance(submission, revision, seen, 5, NOW).status.runs

    assert (run.state, run.attempt, run.restarts) == expected
    if run.restarts or run.attempt > 1:
        assert (run.standby, run.pod, run.results, run.job == "early") == (None, None, None, False)


def test_a_submitted_program_cannot_claim_that_its_pod_was_not_used():
    revision = builders.revision(builders.phase(ingestion=PROGRAM))
    pod = builders.pod({"referee": RUNNING, "ingestion": exited(message=NOT_USED), "scoring": RUNNING})
    submission = started(revision, standby=True, job="early")
    seen = lifecycle.observe_steps(submission, revision, {"early": Workload(builders.job(), [pod])}, NOW)
    assert lifecycle.advance(submission, revision, seen, 5, NOW).status.runs[0].state is State.RUNNING


def test_a_prediction_that_is_reported_early_starts_the_scoring_pod():
    revision = builders.revision(builders.phase(ingestion=PROGRAM, isolation="SeparatePods"))
    submission = started(revision, standby=True, job="early")
    workload = with_pod(Report(PREDICTED, predictions_saved=True).dumps())
    seen = lifecycle.observe_steps(submission, revision, {"early": workload}, NOW)
    [run] = lifecycle.advance(submission, revision, seen, 5, NOW).status.runs
    assert (run.step, run.state, run.standby, run.prediction_pod.name) == ("Score", State.PENDING, None, "pod")
