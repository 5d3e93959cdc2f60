"""Tests the mounts and the isolation of a run's pod."""

import pytest

from podium.api.settings import Settings
from podium.rules import lifecycle
from podium.rules.readiness import resolve
from podium.workloads.runs import run_objects
from tests.unit.builders import PROGRAM, competition, phase, submission

SETTINGS = Settings(image="podium", runtime_image="runtime")
SOURCES = {
    "files": lambda name: {"files": {name: "1"}},
    "secret": lambda name: {"secret": {"name": name}},
    "configMap": lambda name: {"configMap": {"name": name}},
    "claim": lambda name: {"claim": {"name": "datasets", "path": name}},
    "own claim": lambda name: {"claim": {"name": "podium-digits", "path": name}},
    "url": lambda name: {"url": f"https://example.org/{name}.zip"},
}


@pytest.fixture(params=SOURCES)
def pod(request):
    source, digits = SOURCES[request.param], competition()
    main = phase(
        ingestion=PROGRAM | {"source": source("ingest")},
        scoring=PROGRAM | {"source": source("score")},
        submissionProgram={},
        inputData=source("input"),
        referenceData=source("truth"),
    )
    revision = resolve(main, digits, {}, "runtime", digits.status.volume)
    admitted = lifecycle.begin(submission(source={"upload": "0" * 64}), revision)
    return run_objects(SETTINGS, admitted, revision, "main", "job").job["spec"]["template"]["spec"]


def test_each_claim_has_one_volume_and_each_mount_a_volume(pod):
    claims = [one["persistentVolumeClaim"]["claimName"] for one in pod["volumes"] if "persistentVolumeClaim" in one]
    assert len(claims) == len(set(claims)) > 0
    mounted = {mount["name"] for container in pod["containers"] for mount in container["volumeMounts"]}
    assert sorted(mounted) == sorted(one["name"] for one in pod["volumes"])


def test_untrusted_containers_never_mount_the_reference_data(pod):
    mounts = {container["name"]: container["volumeMounts"] for container in pod["containers"]}
    hidden = [("work", "scoring/"), ("work", "private/"), ("source-reference-data", ""), ("source-scoring", "")]
    hidden += [
        (mount["name"], f"{mount['subPath']}/")
        for mount in mounts["scoring"]
        if mount["mountPath"].endswith(("/input/ref", "/scoring"))
    ]
    for mount in mounts["ingestion"] + mounts["submission"]:
        mounted_path = f"{mount['subPath']}/" if "subPath" in mount else ""
        for name, path in hidden:
            assert name != mount["name"] or not (path.startswith(mounted_path) or mounted_path.startswith(path)), mount
        assert mount["name"] in ("work", "shm-untrusted") or mount["readOnly"]


def test_containers_share_a_user_but_no_group_or_token(pod):
    contexts = [container["securityContext"] for container in pod["containers"]]
    assert len({context["runAsUser"] for context in contexts}) == 1
    assert len({context["runAsGroup"] for context in contexts}) == 4
    assert pod["automountServiceAccountToken"] is False
