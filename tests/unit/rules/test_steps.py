"""Follows a Submission through the steps before its runs, and through a run's separate pods."""

import json

import pytest

from podium.api.settings import Settings
from podium.contract.images import ImageRequest, ImageResult
from podium.contract.plan import Plan, PlannedImage
from podium.contract.reasons import Reason
from podium.contract.report import PREDICTED, Report
from podium.contract.staging import StagingResult
from podium.rules import lifecycle, quota, recreation, rescoring, steps
from podium.rules.entries import Entry
from podium.rules.image_pulls import Pulls
from podium.rules.observe import Observation, Stage, Workload, observe
from podium.rules.queue import SlotRequest
from podium.workloads.steps import step_objects
from tests.unit.builders import NOW, PROGRAM, after, competition, exited, job, phase, pod, revision, submission

ATTEMPTS = 2
SETTINGS = Settings(image="podium", runtime_image="runtime")
REFERENCE = f"r.example.org/team-red/model@sha256:{'a' * 64}"
IMAGES = {"allowed": ["r.example.org/{participant}/"], "resources": {"limits": {"nvidia.com/gpu": 1}}}
APART = {"isolation": "SeparatePods", "ingestion": PROGRAM | {"resources": IMAGES["resources"]}}

FOUND = ImageResult(reference=REFERENCE, architecture="arm64", size=1, start=PlannedImage(["run"]))
OUTAGE = ImageResult(Reason.REGISTRY_UNAVAILABLE, "the registry was unavailable")
PREDICTS = Report(PREDICTED, seconds=5, predictions_saved=True)
SCORES = Report("Scored", "Scored.", {"acc": 1}, seconds=2)
LOST = Observation(Stage.LOST, Reason.DISRUPTED, "its pod was evicted")


class Drive:
    """Takes one Submission through its steps, and keeps the spec of each pod that it got."""

    def __init__(self, pinned, **spec):
        self.pinned, self.pods, self.job_names = pinned, [], set()
        self.current = lifecycle.advance(lifecycle.begin(submission(**spec), pinned), pinned, {}, ATTEMPTS, NOW)

    @property
    def status(self):
        return self.current.status

    def through(self, *results):
        for result in results:
            self.current = lifecycle.start(self.current, self.pinned, 1, 1, NOW)
            [step] = steps.current_steps(self.status)
            name = step.run.job
            assert name not in self.job_names
            self.job_names.add(name)
            objects = step_objects(step.kind, SETTINGS, self.current, self.pinned, step.run.phase, name, "canary")
            self.pods.append(objects.job["spec"]["template"]["spec"])
            if not isinstance(result, Observation):
                exits = {step.reporting_container: exited(message=result.dumps())["terminated"]}
                result = Observation(Stage.ENDED, pod=f"pod-{len(self.pods)}", exits=exits)
            self.current = lifecycle.advance(self.current, self.pinned, {name: result}, ATTEMPTS, NOW)
        return self

    def rescore(self, pinned):
        spec = self.current.spec.model_copy(update={"rescore": 1})
        self.pinned, self.current = pinned, rescoring.begin(self.current.model_copy(update={"spec": spec}), pinned, NOW)
        return self

    def variables(self, number=-1):
        return {each["name"]: each.get("value") for each in self.pods[number]["containers"][0]["env"]}

    def plan(self):
        return Plan.from_variables(self.variables())

    def costs_quota(self):
        return quota.counts(Entry.of(self.current), phase(quota={"countFailed": True}).spec.quota)


def with_image(**spec):
    return Drive(revision(phase(submissionImages=IMAGES, **spec)), source={"image": "r.example.org/team-red/model:1"})


def test_the_prediction_pod_has_the_gpu_and_nothing_of_scoring():
    secret = {"env": [{"name": "KEY", "value": "SECRET"}], "source": {"files": {"a": "SECRET"}}, "image": "SECRET"}
    spec = {"scoring": PROGRAM | secret, "referenceData": {"secret": {"name": "secret-answers"}}}
    pool = {"nodeSelector": {"pool": "gpu"}, "scratchSize": "3Gi"}
    drive = Drive(revision(phase(**APART, **spec, pod=pool, scoringPod={}))).through(PREDICTS, SCORES)

    predicting, scoring = map(json.dumps, drive.pods)
    assert ("gpu" in predicting, "SECRET" in predicting or "secret-answers" in predicting) == (True, False)
    assert ("gpu" in scoring, "secret-answers" in scoring, drive.plan().scratch_bytes) == (False, True, 3 << 30)
    assert all(
        "subPath" in mount for mount in drive.pods[0]["containers"][0]["volumeMounts"] if mount["name"] == "store"
    )
    assert (drive.status.scores, drive.status.compute_seconds) == ({"acc": 1}, 7)


def test_scoring_takes_over_the_slot_and_each_pod_has_all_its_attempts():
    drive = Drive(revision(phase(**APART))).through(LOST, PREDICTS)
    assert (SlotRequest.of(drive.current).active, drive.status.state) == (1, "Running")
    drive.through(LOST)
    assert lifecycle.cancel(
        drive.current.model_copy(update={"spec": submission(cancel=True).spec}), NOW
    ).status.start_time
    drive.through(LOST)
    assert (drive.status.reason, drive.plan().reuse, drive.costs_quota()) == ("Disrupted", "pod-2", False)
    assert drive.rescore(drive.pinned).through(SCORES).plan().reuse == "pod-2"


def test_a_second_try_of_the_top_folder_predicts_again():
    failed = Report("ScoringFailed", "It crashed.", has_second_try=True, kept_folder="code")
    drive = Drive(revision(phase(**APART, topFolder="Auto"))).through(PREDICTS, failed, PREDICTS, SCORES)
    assert (drive.status.state, drive.plan().reuse, drive.plan().entrant.second_try) == ("Succeeded", "pod-3", True)


def test_an_image_is_looked_up_with_no_slot_or_volume_and_runs_by_digest_on_its_own_platform():
    drive = with_image(ingestion=PROGRAM)
    assert (drive.status.reason, SlotRequest.of(drive.current).active) == ("ResolvingImage", 0)
    drive.through(FOUND, PREDICTS, SCORES)

    resolving, predicting, scoring = drive.pods
    assert (resolving["volumes"], "affinity" in resolving) == ([], False)
    assert [each["image"] for each in predicting["containers"]] == ["podium", REFERENCE]
    assert (predicting["nodeSelector"], "nodeSelector" in scoring) == ({"kubernetes.io/arch": "arm64"}, False)
    mounts = {each["mountPath"]: each.get("readOnly", False) for each in predicting["containers"][1]["volumeMounts"]}
    assert mounts == {"/input": True, "/output": False, "/tmp": False, "/dev/shm": False, "/podium/control": False}


def test_a_childs_own_settings_give_its_limits_and_the_parents_what_is_allowed():
    child = phase("a", submissionImages={"allowed": ["other.example.org/"], "timeLimitSeconds": 7})
    pinned = revision(phase(children=[{"phase": "a"}], scoring=None, submissionImages=IMAGES), child)
    drive = Drive(pinned, source={"image": "r.example.org/team-red/model:1"}).through(FOUND, PREDICTS)
    assert (drive.plan().programs["submission"].time_limit, pinned.images.allowed) == (7, IMAGES["allowed"])


def test_an_outage_is_waited_for_longer_each_time_and_costs_no_quota():
    drive = with_image().through(OUTAGE, OUTAGE)
    waits = [ImageRequest.loads(drive.variables(number)["PODIUM_IMAGE"]).patience for number in (0, 1)]
    assert (drive.status.state, drive.status.reason, waits) == ("Failed", "RegistryUnavailable", [5, 15])
    assert not drive.costs_quota()
    drive.rescore(drive.pinned)
    drive.current = lifecycle.advance(drive.current, drive.pinned, {}, ATTEMPTS, NOW)
    assert drive.through(FOUND, PREDICTS, SCORES).status.state == "Succeeded"


def test_a_restored_submission_keeps_its_digest():
    drive = with_image().through(FOUND)
    again = lifecycle.begin(recreation.start_over(drive.current, NOW), drive.pinned)
    assert (again.status.resolve, again.pinned_image) == (None, REFERENCE)


def test_an_image_is_not_rescored_once_its_phase_takes_none():
    drive = with_image().through(FOUND, PREDICTS, SCORES).rescore(revision(phase()))
    assert (drive.status.scores, drive.status.conditions[-1].reason) == ({"acc": 1}, "ImageNotAllowed")


def test_requirements_are_installed_with_no_gpu_or_identity_and_again_only_for_new_predictions():
    def pinned(**rules):
        return revision(
            phase(**APART, submissionRequirements=rules), of=competition(staging={"serviceAccountName": "a"})
        )

    installed = StagingResult(sha256="key")
    drive = Drive(pinned()).through(StagingResult(Reason.VOLUME_NOT_WRITABLE), installed, PREDICTS, SCORES)
    _, installing, predicting, scoring = map(json.dumps, drive.pods)
    assert ("gpu" in json.dumps(drive.pods[1]["containers"]), "serviceAccount" in installing) == (False, False)
    assert ("packages/key/content" in predicting, "packages/key" in scoring) == (True, False)
    done = drive.current
    assert drive.rescore(pinned()).status.install is None
    drive.current = done
    assert drive.rescore(pinned(indexUrl="https://example.org/simple")).status.install.state == "Queued"


def test_a_limit_that_stops_a_look_up_or_an_install_costs_no_quota():
    resolving = with_image().through(Observation(Stage.BROKEN, Reason.TIME_LIMIT_EXCEEDED, "It took too long."))
    installing = Drive(revision(phase(**APART, submissionRequirements={}))).through(StagingResult(Reason.OUT_OF_MEMORY))
    assert (resolving.status.reason, resolving.costs_quota()) == ("RegistryUnavailable", False)
    assert (installing.status.reason, installing.costs_quota()) == ("RequirementsFailed", False)


FAILING = Pulls(failures=3, first_failure=NOW)


@pytest.mark.parametrize(
    ("reason", "detail", "pulls", "stage", "expected"),
    [
        ("PodInitializing", "", Pulls(), Stage.STARTING, "PullingImage"),
        ("ErrImagePull", "503 Service Unavailable", Pulls(), Stage.STARTING, "PullingImage"),
        ("ImagePullBackOff", "connection refused", FAILING, Stage.LOST, "RegistryUnavailable"),
        ("ErrImagePull", "failed to extract layer: no space left on device", Pulls(), Stage.STARTING, "PullingImage"),
        ("ErrImagePull", "failed to extract layer: gzip: invalid header", Pulls(), Stage.BROKEN, "InvalidImage"),
        ("ErrImagePull", "manifest unknown", Pulls(), Stage.BROKEN, "ImageNotFound"),
        ("SignatureValidationFailed", "", Pulls(), Stage.BROKEN, "ImageUnavailable"),
    ],
)
def test_the_pull_of_a_submitted_image_is_told_apart_from_the_organisers(reason, detail, pulls, stage, expected):
    states = {"referee": {"running": {}}, "submission": {"waiting": {"reason": reason, "message": detail}}}
    its_pod = pod(states, initContainerStatuses=[{"name": "image-setup", "state": exited()}])
    its_pod["metadata"]["labels"] = {"podium.dev/submitted-image": "true"}
    seen = observe(Workload(job(), [its_pod], pulls=pulls), "referee", None, NOW, 1800, after(100))
    assert (seen.stage, seen.reason) == (stage, expected)
