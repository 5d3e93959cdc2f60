"""Tests the Job that installs a program's requirements."""

import pytest

from podium.api.programs import Program
from podium.api.settings import Settings
from podium.contract.install import InstallPlan
from podium.contract.plan import Installation
from podium.workloads.installs import install_objects
from tests.unit.builders import competition

SETTINGS = Settings(image="podium", runtime_image="runtime", package_index_url="https://example.org/simple")
SOURCES = {
    "projected": {"files": {"requirements.txt": "numpy"}},
    "claim": {"claim": {"name": "datasets", "path": "scorer"}},
    "staged": {"url": "https://example.org/scorer.zip"},
}


def pod_for(source, requirements):
    digits = competition()
    program = Program.model_validate({"image": "theirs", "source": source, "requirements": requirements})
    return install_objects(SETTINGS, digits, digits.status.volume, program, "key", "job").job["spec"]["template"][
        "spec"
    ]


def plan_of(pod):
    return InstallPlan.from_variables({entry["name"]: entry.get("value") for entry in pod["containers"][0]["env"]})


@pytest.mark.parametrize("kind", SOURCES)
def test_pip_has_its_own_container_and_only_the_referee_writes_to_the_volume(kind):
    pod = pod_for(SOURCES[kind], {"file": "requirements.txt"})
    referee, pip = pod["containers"]
    assert [(one["name"], one["image"]) for one in (referee, pip)] == [("referee", "podium"), ("install", "theirs")]
    assert {"name": "store", "subPath": "data/key", "mountPath": "/podium-results"} in referee["volumeMounts"]
    assert {mount["name"] for mount in pip["volumeMounts"] if not mount.get("readOnly")} == {"work", "shm"}
    assert pip["securityContext"]["runAsGroup"] != referee["securityContext"]["runAsGroup"]
    mounted = {mount["name"] for mount in referee["volumeMounts"] + pip["volumeMounts"]}
    assert sorted(mounted) == sorted(volume["name"] for volume in pod["volumes"])
    assert plan_of(pod).source == kind


def test_a_list_of_packages_needs_no_source_and_uses_the_charts_index():
    pod = pod_for(SOURCES["claim"], {"packages": ["numpy"]})
    assert [volume["name"] for volume in pod["volumes"]] == ["store", "work", "shm"]
    assert plan_of(pod).source is None
    assert plan_of(pod).installation == Installation(None, ["numpy"], False, "https://example.org/simple")
