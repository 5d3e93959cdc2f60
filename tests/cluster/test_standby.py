"""Checks that standby pods do a run as an ordinary pod would, and that they are never in a run's way."""

import zipfile
from datetime import UTC, datetime

import pytest

from podium.api.common import stamp
from podium.kube.resources import COMPETITIONS, CONFIG_MAPS, PHASES, PODS, Resource
from tests.cluster import nodes, release, test_isolation
from tests.cluster.kube import condition, until
from tests.cluster.scenario import HOLD, RUN_SUBMISSION, sh
from tests.cluster.standby import StandbyScenario, await_ready, count, idle_jobs, idle_pods
from tests.cluster.test_fan_out import SUM, child
from tests.cluster.test_faults import HELD_ECHO
from tests.cluster.test_network import closed_network
from tests.cluster.test_placement import device_on

QUOTAS = Resource("", "v1", "resourcequotas", "ResourceQuota")
WRITES_SCORE = "echo score: 3 >$PODIUM_OUTPUT/answer"


def how_it_ran(scenario, name):
    """Returns, for each run, whether it had a standby pod, and its attempt."""
    return [(run.get("standby", False), run["attempt"]) for run in scenario.finished(name)["runs"]]


def await_condition(scenario, status, phase="main"):
    found = scenario.wait(phase, lambda now: condition({"status": now}, "Standby").get("status") == status, PHASES)
    return condition({"status": found}, "Standby")["message"]


def test_each_pod_is_used_once_and_an_edit_or_the_deadline_removes_it(contest, tmp_path):
    contest.phase(standby=1, ingestion=RUN_SUBMISSION)
    await_ready(contest)
    [first] = idle_jobs(contest)
    (tmp_path / "run.sh").write_text(f"echo it ran; touch /tmp/left; {WRITES_SCORE}")
    contest.podium("submit", "main", tmp_path / "run.sh", "--participant", "team-red", "--name", "uploaded")

    assert contest.scores("uploaded") == {"score": 3}
    [run] = contest.status("uploaded")["runs"]
    assert (run["job"], run["standby"], run["images"].keys()) == (first, True, {"referee", "ingestion", "scoring"})
    assert "it ran" in contest.podium("logs", "uploaded").stdout
    assert [job["metadata"]["ownerReferences"][0]["name"] for job in contest.jobs("uploaded")] == ["uploaded"]

    await_ready(contest)
    inline = contest.submit(script=f"test ! -e /tmp/left; {WRITES_SCORE}")
    assert (contest.scores(inline), how_it_ran(contest, inline)) == ({"score": 3}, [(True, 1)])

    await_ready(contest)
    outdated = idle_jobs(contest)
    contest.edit(PHASES, "main", scoring=sh("echo score: 9 >$output/scores.txt"))
    until(lambda: not outdated & idle_jobs(contest), "the outdated pod to go")
    await_ready(contest)
    edited = contest.submit(script=WRITES_SCORE)
    assert (contest.scores(edited), how_it_ran(contest, edited)) == ({"score": 9}, [(True, 1)])
    until(lambda: count(contest, "hits_total") == 3, "the hits to be counted")
    assert count(contest, "misses_total") == 0

    await_ready(contest)
    contest.edit(PHASES, "main", endTime=stamp(datetime.now(UTC)))
    until(lambda: not contest.list(PODS, "podium.dev/standby,!podium.dev/submission"), "the last pod to go")


def test_a_parent_keeps_pods_for_its_children_and_for_itself(contest):
    for name in "ab":
        child(contest, name)
    contest.phase(children=[{"phase": name} for name in "ab"], scoring=SUM, standby=1)
    await_ready(contest, 3)
    name = contest.submit("a 2\nb 5\n")

    assert contest.scores(name) == {"folders": 2, "total": 7}
    assert how_it_ran(contest, name) == [(True, 1)] * 3


def test_a_probe_finds_no_other_submission_although_the_referee_mounts_them_all(web):
    scenario = StandbyScenario()
    try:
        test_isolation.test_a_source_cannot_name_the_organisers_data_or_see_another_upload(scenario, web)
    finally:
        scenario.close()


def test_a_pod_that_cannot_take_the_run_costs_no_attempt(contest, tmp_path):
    contest.phase(standby=1, ingestion=RUN_SUBMISSION, pod={"scratchSize": "64Mi"})
    await_ready(contest)
    with zipfile.ZipFile(tmp_path / "large.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("run.sh", 'echo score: $(wc -c <"$PODIUM_SUBMISSION_PROGRAM/weights") >$PODIUM_OUTPUT/answer')
        archive.writestr("weights", bytes(40 << 20))
    contest.podium("submit", "main", tmp_path / "large.zip", "--participant", "team-red", "--name", "large")

    assert (contest.scores("large"), how_it_ran(contest, "large")) == ({"score": 40 << 20}, [(False, 1)])
    assert contest.status("large")["runs"][0]["restarts"] == 1
    until(lambda: count(contest, "misses_total") == 1, "the miss to be counted")
    assert count(contest, "hits_total") == 0


@pytest.mark.long
def test_a_pod_that_hangs_costs_no_attempt_and_one_that_is_deleted_is_replaced(contest):
    contest.phase(standby=1)
    await_ready(contest)
    [pod] = idle_pods(contest)
    contest.delete(PODS, pod["metadata"]["name"])
    until(lambda: pod["metadata"]["labels"]["job-name"] not in idle_jobs(contest), "its Job to go")
    await_ready(contest)

    [pod] = idle_pods(contest)
    pause = f"{test_isolation.SIGNAL_HELPERS}send STOP $referee"
    contest.kubectl("exec", pod["metadata"]["name"], "-c", "scoring", "--", "sh", "-c", pause)
    name = contest.submit()
    assert (contest.scores(name), how_it_ran(contest, name)) == ({"score": 1}, [(False, 1)])
    assert contest.status(name)["runs"][0]["restarts"] == 1


@pytest.mark.long
def test_a_pod_whose_data_was_moved_away_is_not_used(contest):
    claims = Resource("", "v1", "persistentvolumeclaims", "PersistentVolumeClaim")
    contest.create(
        claims, "data", spec={"accessModes": ["ReadWriteMany"], "resources": {"requests": {"storage": "1Gi"}}}
    )
    security = {
        "runAsNonRoot": True,
        "allowPrivilegeEscalation": False,
        "capabilities": {"drop": ["ALL"]},
        "seccompProfile": {"type": "RuntimeDefault"},
    }
    container = {
        "name": "shell",
        "image": release.pods()[0]["spec"]["containers"][0]["image"],
        "command": ["sleep", "600"],
        "securityContext": security,
        "volumeMounts": [{"name": "data", "mountPath": "/data"}],
    }
    volumes = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]
    contest.create(
        PODS, "shell", spec={"containers": [container], "volumes": volumes, "securityContext": {"fsGroup": 65532}}
    )
    contest.kubectl("wait", "--for=condition=Ready", "pod/shell", "--timeout=120s")
    contest.kubectl("exec", "shell", "--", "sh", "-c", "mkdir /data/truth; echo score: 1 >/data/truth/scores.txt")
    reference = {"claim": {"name": "data", "path": "truth"}}
    contest.phase(standby=1, referenceData=reference, scoring=sh("cp $hidden/scores.txt $output"))
    await_ready(contest)

    swap = "cd /data; mv truth old; mkdir truth; echo score: 2 >truth/scores.txt"
    contest.kubectl("exec", "shell", "--", "sh", "-c", swap)
    assert contest.scores(contest.submit()) == {"score": 2}

    for folder, score in (("old", 1), ("new", 2)):
        await_ready(contest)
        link = f"cd /data; test -L truth || mv truth new; ln -sfn {folder} truth"
        contest.kubectl("exec", "shell", "--", "sh", "-c", link)
        assert contest.scores(contest.submit()) == {"score": score}
    await_ready(contest)
    assert how_it_ran(contest, contest.submit()) == [(True, 1)]


def test_pods_use_only_free_slots(scenario):
    scenario.competition(maxConcurrentRuns=1)
    scenario.phase(standby=2)
    scenario.phase("other", scoring=HELD_ECHO)
    assert "maxConcurrentRuns is 1" in await_condition(scenario, "False")
    await_ready(scenario)
    name = scenario.submit(phase="other")

    scenario.running(name)
    until(lambda: not idle_jobs(scenario), "the standby pod to give way")
    scenario.release(name)
    assert scenario.scores(name) == {"score": 1}
    await_ready(scenario)


@pytest.mark.long
@pytest.mark.serial  # every namespace's standby pods give way
def test_a_pod_gives_its_gpu_to_another_phases_run(scenario):
    gpu = f"example.org/gpu-{scenario.namespace}"
    scoring = HELD_ECHO | {"resources": {"limits": {gpu: 1}}}
    scenario.competition()
    with device_on(nodes.workers()[0], gpu):
        scenario.phase(standby=1, scoring=scoring)
        scenario.phase("other", scoring=scoring)
        await_ready(scenario)
        name = scenario.submit(phase="other")
        scenario.release(name)
        assert (scenario.scores(name), how_it_ran(scenario, name)) == ({"score": 1}, [(False, 1)])
        await_ready(scenario)


@pytest.mark.long
def test_a_pod_gives_its_place_in_the_namespaces_quota_to_a_run(contest):
    contest.create(QUOTAS, "one-pod", spec={"hard": {"pods": 1}})
    contest.phase(standby=1)
    contest.phase("other")
    await_ready(contest)
    name = contest.submit(phase="other")
    assert (contest.scores(name), how_it_ran(contest, name)) == ({"score": 1}, [(False, 1)])


@pytest.mark.long
def test_the_organiser_is_told_why_there_is_no_pod(contest):
    contest.create(CONFIG_MAPS, "truth", data={"truth": "1"})
    contest.phase(standby=1, referenceData={"configMap": {"name": "truth"}})
    contest.phase("broken", standby=1, pod={"nodeSelector": {"no": "such-node"}})

    assert "reference-data ConfigMap" in await_condition(contest, "False")
    name = contest.submit()
    assert (contest.scores(name), how_it_ran(contest, name)) == ({"score": 1}, [(False, 1)])
    assert "didn't match Pod's node affinity/selector" in await_condition(contest, "False", "broken")
    contest.edit(PHASES, "broken", pod=None)
    await_condition(contest, "True", "broken")
    await_ready(contest, phase="broken")
    contest.delete(COMPETITIONS, "contest")
    until(lambda: not idle_jobs(contest), "the standby pods to go")


@pytest.mark.long
@pytest.mark.serial
def test_a_run_outlives_the_operator_that_gave_it_its_pod(contest):
    contest.phase(standby=2, ingestion=sh(f"{HOLD}; {WRITES_SCORE}"))
    await_ready(contest, 2)
    name = contest.submit()
    contest.running(name)
    until(lambda: contest.jobs(name), "the Job to become the Submission's")
    before = idle_jobs(contest)

    with release.stopped():  # as if it had crashed before it could label them
        contest.kubectl("label", "jobs,pods", "-l", f"podium.dev/submission={name}", "podium.dev/submission-")
    until(lambda: contest.jobs(name) and contest.pods(name), "the next leader to label them")
    contest.release(name, "ingestion")
    assert (contest.scores(name), how_it_ran(contest, name)) == ({"score": 3}, [(True, 1)])
    await_ready(contest, 2)
    assert not before & idle_jobs(contest)


@pytest.mark.long
@pytest.mark.serial
def test_a_network_that_opened_while_the_pod_waited_is_noticed(contest):
    with closed_network():
        contest.phase(standby=2, ingestion=RUN_SUBMISSION)
        await_ready(contest, 2)
        closed = contest.submit(script=WRITES_SCORE)
        assert contest.finished(closed)["runs"][0]["networkIsolated"] is True
    await_ready(contest, 2)

    [run] = contest.finished(contest.submit(script=WRITES_SCORE))["runs"]  # the oldest pod is used first
    assert (run["standby"], run["networkIsolated"]) == (True, False)
