"""Checks that a run which the cluster loses or cannot start is retried, or fails with a reason."""

import pytest

from podium.kube.resources import CLAIMS, COMPETITIONS, JOBS, PHASES, PODS, SUBMISSIONS, Resource
from tests.cluster import kube, nodes, release
from tests.cluster.kube import until
from tests.cluster.scenario import ECHO, FINAL, HOLD, RUN_SUBMISSION, sh

QUOTAS = Resource("", "v1", "resourcequotas", "ResourceQuota")
VOLUMES = Resource("", "v1", "persistentvolumes", "PersistentVolume")

# Like ECHO, but it blocks until the test releases it.
HELD_ECHO = sh(f"{HOLD}; cp $input/res/answer $output/scores.txt")
ONE_TRY = {"total": 1, "countFailed": True}
MAX_ATTEMPTS = 5  # the chart's default
# Generous, because the operator reads a pod's warning Events only after 5 s, and a busy kubelet posts them late.
START_TIMEOUT = 20


def running_attempt(contest, name, attempt):
    def reached(status):
        attempts = [(run["attempt"], run["state"]) for run in status.get("runs", [])]
        return attempts == [(attempt, "Running")] or status.get("state") in FINAL

    status = contest.wait(name, reached)
    assert status["state"] == "Running", status
    return status["runs"][0]


def admitted(contest, name):
    return "revision" in contest.wait(name, lambda status: "revision" in status or status.get("state") in FINAL)


def test_a_lost_run_is_retried_at_no_cost_in_quota(contest):
    def evict(run):
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": run["pod"]}}
        kube.request("POST", PODS.path(contest.namespace, run["pod"], "eviction"), eviction)

    faults = [evict, lambda run: contest.delete(PODS, run["pod"]), lambda run: contest.delete(JOBS, run["job"])]
    contest.phase(scoring=HELD_ECHO, quota={"total": 2, "countFailed": True})
    name = contest.submit("score: 7")
    for attempt, inject_fault in enumerate(faults, 1):
        inject_fault(running_attempt(contest, name, attempt))
    last = running_attempt(contest, name, 4)
    contest.release(name)

    assert contest.scores(name) == {"score": 7}
    assert [(run["attempt"], run["job"]) for run in contest.status(name)["runs"]] == [(4, last["job"])]
    assert "Retrying" in [event["reason"] for event in contest.events(name)]
    assert admitted(contest, contest.submit())
    contest.failure(contest.submit(), "QuotaExceeded", "Rejected")


def test_retries_are_bounded_and_giving_up_costs_no_quota(contest):
    contest.phase(scoring=HELD_ECHO, quota=ONE_TRY)
    name = contest.submit()
    run = running_attempt(contest, name, 1)
    contest.edit_status(SUBMISSIONS, name, runs=[run | {"attempt": MAX_ATTEMPTS}])
    contest.delete(PODS, run["pod"])

    assert f"all {MAX_ATTEMPTS} attempts" in contest.failure(name, "Disrupted")
    assert contest.status(name)["runs"][0]["job"] == run["job"]
    assert admitted(contest, contest.submit())


@pytest.mark.parametrize(
    ("script", "limit", "reason"), [("exit 3", 120, "IngestionFailed"), ("sleep 600", 1, "TimeLimitExceeded")]
)
def test_a_participants_own_failure_is_not_retried(contest, script, limit, reason):
    contest.phase(ingestion=RUN_SUBMISSION | {"timeLimitSeconds": limit}, quota=ONE_TRY)
    name = contest.submit(script=script)
    contest.failure(name, reason)
    contest.failure(contest.submit(script=script), "QuotaExceeded", "Rejected")
    (run,) = contest.status(name)["runs"]
    assert run["attempt"] == 1
    assert {job["metadata"]["name"] for job in contest.jobs(name)} <= {run["job"]}


def assert_waits_then_fails(contest, waiting_reason, message_part, final_reason=None, **phase):
    """Submits to a Phase whose pod cannot start, and checks the reason and message while it waits and once it fails."""
    pod = {"startTimeoutSeconds": START_TIMEOUT, **phase.pop("pod", {})}
    contest.phase(pod=pod, **phase)
    name = contest.submit()
    status = contest.wait(
        name, lambda status: message_part in status.get("message", "") or status.get("state") in FINAL
    )
    assert (status["state"], status["reason"]) == ("Running", waiting_reason), status
    assert message_part in contest.failure(name, final_reason or waiting_reason)
    assert contest.status(name)["runs"][0]["attempt"] == 1
    until(lambda: not contest.jobs(name), "its Job to be removed")


def test_an_unschedulable_pod_waits_and_then_fails(contest):
    assert_waits_then_fails(contest, "Unschedulable", "selector", pod={"nodeSelector": {"pool": "absent"}})


@pytest.mark.parametrize("counted", ["pods", "count/jobs.batch"])
def test_a_run_that_a_resource_quota_refuses_waits_and_then_fails(contest, counted):
    contest.create(QUOTAS, "nothing", spec={"hard": {counted: "0"}})
    contest.wait("nothing", lambda status: counted in status.get("used", {}), QUOTAS)
    assert_waits_then_fails(contest, "PodRefused", "exceeded quota: nothing")


def test_a_run_with_an_unbound_claim_waits_and_then_fails(scenario):
    scenario.competition(storage={"storageClassName": "absent"})
    assert_waits_then_fails(scenario, "Unschedulable", "unbound")


def test_a_run_with_a_missing_config_map_waits_and_then_fails(contest):
    reference = {"configMap": {"name": "absent"}}
    assert_waits_then_fails(contest, "Starting", 'configmap "absent"', "DataMissing", referenceData=reference)


def on_node(*command):
    return nodes.run(nodes.names()[0], *command).stdout.strip()


@pytest.fixture
def small_volume(scenario, request):
    """Creates the claim `small` on a 1 MiB folder of the first node, and returns that folder."""
    folder = on_node("mktemp", "-d", "/var/tmp/podium-small-XXXXXX")
    request.addfinalizer(lambda: on_node("rmdir", folder))
    on_node("mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", folder)
    request.addfinalizer(lambda: on_node("umount", "--lazy", folder))
    that_node = {"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "In", "values": nodes.names()[:1]}]}
    common, size = {"storageClassName": "", "accessModes": ["ReadWriteOnce"]}, {"storage": "1Mi"}
    spec = {
        "capacity": size,
        "local": {"path": folder},
        "claimRef": {"namespace": scenario.namespace, "name": "small"},
        "nodeAffinity": {"required": {"nodeSelectorTerms": [that_node]}},
    }
    kube.request("POST", VOLUMES.path(None), {"metadata": {"name": scenario.namespace}, "spec": common | spec})
    # Kubernetes keeps the volume until its claim is deleted with the namespace.
    request.addfinalizer(lambda: kube.request("DELETE", VOLUMES.path(None, scenario.namespace)))
    scenario.create(CLAIMS, "small", spec=common | {"volumeName": scenario.namespace, "resources": {"requests": size}})
    return folder


def test_a_full_volume_costs_no_quota_and_works_again_when_enlarged(scenario, small_volume):
    scenario.competition(storage={"existingClaim": "small"})
    scenario.phase(scoring=sh(f"head -c 2000000 /dev/zero >$output/large; {ECHO['command'][2]}"), quota=ONE_TRY)
    name = scenario.submit()
    assert "full" in scenario.failure(name, "VolumeFull")
    assert scenario.status(name)["runs"][0]["attempt"] == 1
    assert on_node("find", small_volume, "-name", "output") == ""

    # The output would now fit, but only by taking the reserve.
    on_node("mount", "-o", "remount,size=16m", small_volume)
    scenario.edit(COMPETITIONS, "contest", storage={"reserve": "15Mi"})
    scenario.wait("contest", lambda status: status["volume"].get("reserve"), COMPETITIONS)
    assert "reserve" in scenario.failure(scenario.submit(), "VolumeFull")
    measured = {"namespace": scenario.namespace, "competition": "contest"}
    until(lambda: release.metric("podium_volume_size_bytes", **measured) == 16 << 20, "the run's measurement")

    scenario.edit(COMPETITIONS, "contest", storage={"reserve": None})
    scenario.wait("contest", lambda status: "reserve" not in status["volume"], COMPETITIONS)
    assert scenario.scores(scenario.submit()) == {"score": 1}


def test_a_volume_with_no_room_for_a_folder_is_reported_as_full(scenario, small_volume):
    on_node("mount", "-o", "remount,nr_inodes=1", small_volume)
    scenario.competition(storage={"existingClaim": "small"})
    scenario.phase()
    assert "full" in scenario.failure(scenario.submit(), "VolumeFull")


def test_a_run_finishes_after_its_phase_is_deleted(contest):
    contest.phase(scoring=HELD_ECHO)
    name = contest.submit()
    contest.running(name)
    contest.delete(PHASES, "main")
    orphaned = {"namespace": contest.namespace, "phase": ""}
    until(lambda: release.metric("podium_submissions", **orphaned), "the operator to notice")
    late = contest.wait(contest.submit(), lambda status: "state" in status)
    assert (late["state"], late["reason"]) == ("Pending", "PhaseNotFound")
    contest.release(name)
    assert contest.scores(name) == {"score": 1}


def test_deleting_a_competition_ends_its_runs(contest):
    contest.phase(scoring=HELD_ECHO)
    name = contest.submit()
    contest.running(name)
    contest.delete(COMPETITIONS, "contest")
    assert "deleted" in contest.failure(name, "CompetitionNotFound")
    until(lambda: not contest.jobs(name) and not contest.pods(name), "its Job and pod to be removed")
