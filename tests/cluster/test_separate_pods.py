"""Checks `isolation: SeparatePods`: what each of the two pods has, and that a run behaves as it does in one."""

import pytest

from podium.kube.resources import PHASES, PODS, SUBMISSIONS, Resource
from tests.cluster import kube, nodes
from tests.cluster.kube import until
from tests.cluster.scenario import ECHO, HOLD, RUN_SUBMISSION, sh

RUNTIME_CLASSES = Resource("node.k8s.io", "v1", "runtimeclasses", "RuntimeClass")
ANSWER = "echo score: 1 >$PODIUM_OUTPUT/answer"
# Each prediction gives another score, so one that was repeated would show.
RANDOM_ANSWER = "echo score: $(od -An -N3 -tu4 /dev/urandom) | tee $PODIUM_OUTPUT/answer"


@pytest.fixture
def runtime_class(scenario):
    body = {"apiVersion": RUNTIME_CLASSES.api_version, "kind": "RuntimeClass", "handler": "runc"}
    kube.request("POST", RUNTIME_CLASSES.path(None), body | {"metadata": {"name": scenario.namespace}})
    yield scenario.namespace
    kube.request("DELETE", RUNTIME_CLASSES.path(None, scenario.namespace))


def placement(pod):
    spec = pod["spec"]
    containers = [container["name"] for container in spec["containers"]]
    return spec["nodeName"], spec.get("runtimeClassName"), pod["metadata"]["labels"]["podium.dev/network"], containers


def test_each_pod_has_its_own_place_and_a_lost_scoring_pod_repeats_no_prediction(
    scenario, runtime_class, web, tmp_path
):
    first, second = nodes.workers()[:2]
    (web.folder / "truth").write_text("the answers")
    scenario.competition(storage={"accessMode": "ReadWriteMany"})
    scenario.phase(
        isolation="SeparatePods",
        ingestion=RUN_SUBMISSION,
        scoring=sh(f"echo scoring; {HOLD}; cp $input/res/answer $output/scores.txt", source={"files": {"a": "b"}}),
        referenceData={"url": f"{web.url}/truth"},
        pod={"nodeSelector": {"kubernetes.io/hostname": first}, "runtimeClassName": runtime_class},
        scoringPod={"nodeSelector": {"kubernetes.io/hostname": second}},
        scoringNetwork="Open",
    )
    name = scenario.submit(script=f"{HOLD}; {RANDOM_ANSWER}")

    predicting = scenario.pod_of(name, "Predict")
    assert placement(predicting) == (first, runtime_class, "None", ["referee", "ingestion"])
    assert "initContainers" not in predicting["spec"]
    mounts = [mount for container in predicting["spec"]["containers"] for mount in container["volumeMounts"]]
    assert [mount.get("subPath") for mount in mounts if mount["name"] == "store"] == ["results"]
    assert not any("configMap" in each for each in predicting["spec"]["volumes"]), "it has the scoring program"
    scenario.release(name, "ingestion")

    lost = scenario.pod_of(name, "Score")
    assert placement(lost) == (second, None, "Open", ["referee", "scoring"])
    until(lambda: len(scenario.pods(name)) == 1, "the prediction pod, with any GPU of its own, to go")
    scenario.delete(PODS, lost["metadata"]["name"])
    scenario.wait(name, lambda status: status["runs"][0]["attempt"] == 2)
    scenario.release(name)

    score = scenario.scores(name)["score"]
    [run] = scenario.status(name)["runs"]
    assert (run["predictionPod"]["name"], run["networkIsolated"]) == (predicting["metadata"]["name"], False)
    assert (set(run["images"]), set(run["digests"])) == (
        {"referee", "ingestion", "scoring"},
        {"reference-data", "scoring"},
    )
    assert run["computeSeconds"] > run["predictionPod"]["computeSeconds"] > 0
    logs = scenario.podium("logs", name).stdout.splitlines()
    assert logs == [f"[main ingestion stdout] score: {score:.0f}", "[main#2 scoring stdout] scoring"]
    scenario.podium("download", name, "-d", tmp_path / "got")
    assert (tmp_path / "got/main/predictions/answer").read_text() == (
        tmp_path / "got/main/output/scores.txt"
    ).read_text()

    scenario.edit(PHASES, "main", scoring=ECHO)
    scenario.edit(SUBMISSIONS, name, rescore=1)
    status = scenario.wait(name, lambda status: status["rescore"] == 1 and "previous" not in status)
    assert (status["scores"], status["runs"][0]["predictions"]) == ({"score": score}, run["predictions"])


def test_a_parent_separates_its_children_whose_limits_and_failures_are_as_in_one_pod(contest):
    limited = RUN_SUBMISSION | {"timeLimitSeconds": 2}
    contest.phase("strict", ingestion=limited, acceptsSubmissions=False)
    contest.phase("lenient", ingestion=limited, onIngestionFailure="Score", acceptsSubmissions=False)
    contest.phase(
        isolation="SeparatePods",
        children=[{"phase": "strict"}, {"phase": "lenient"}],
        scoring=sh("cp $input/res_lenient/scores.txt $output"),
    )
    name = contest.submit(source={"files": {"run.sh": f"{ANSWER}; sleep 100", "Dockerfile": "FROM scratch"}})

    assert contest.scores(name) == {"score": 1}
    strict, lenient, parent = contest.status(name)["runs"]
    assert (strict["step"], strict["reason"]) == ("Predict", "TimeLimitExceeded")
    assert strict["message"].endswith("This Phase does not use the submission's Dockerfile.")
    assert lenient["step"] == "Score"
    assert lenient["message"].startswith("Scored what was written before this: Ingestion was stopped at its time limit")
    assert "step" not in parent


@pytest.mark.long
def test_results_are_scored_where_code_may_come_and_a_cancel_during_scoring_costs_quota(contest):
    scoring = sh(f"grep -q hold $input/res/answer && {HOLD}; cp $input/res/answer $output/scores.txt")
    contest.phase(isolation="SeparatePods", accepts="Either", submissionProgram={}, scoring=scoring, quota={"total": 1})
    results = contest.submit("score: 2", participant="team-blue")
    code = contest.submit(source={"files": {"metadata": "command: sh -c 'echo hold >$PODIUM_OUTPUT/answer'"}})

    contest.pod_of(code, "Score")
    contest.edit(SUBMISSIONS, code, cancel=True)
    contest.failure(code, "Cancelled", "Cancelled")
    contest.failure(contest.submit(), "QuotaExceeded", "Rejected")
    assert contest.scores(results) == {"score": 2}
    until(lambda: not contest.pods(code), "its pod to go")
