"""Checks that a standby pod is the pod that its run would have had, but for the submitted files."""

from typing import get_args

import pytest

from podium.api.settings import Settings
from podium.contract.layouts import LayoutName
from podium.contract.plan import Plan
from podium.contract.standby import Assignment
from podium.rules import lifecycle, standby
from podium.workloads.runs import assignment, run_objects, standby_objects
from tests.unit import builders
from tests.unit.builders import NOW, PROGRAM

SETTINGS = Settings(image="podium", runtime_image="runtime:1")
DATA = {"inputData": {"claim": {"name": "inputs"}}, "referenceData": {"files": {"truth": "1"}}}
UPLOAD = {"upload": "a" * 64, "filename": "model.zip"}


def started(source, *phases):
    revision = builders.revision(*phases, of=builders.competition(image="runtime:1"))
    submission = lifecycle.begin(builders.submission(source=source), revision)
    return lifecycle.start(submission, revision, 9, 1, NOW), revision


def pod_spec(objects):
    return objects.job["spec"]["template"]["spec"]


@pytest.mark.parametrize("layout", get_args(LayoutName))
@pytest.mark.parametrize("fields", [{}, {"mode": "Concurrent"}, {"isolation": "SeparatePods"}])
def test_its_programs_have_the_same_containers_and_no_submitted_files(layout, fields):
    submission, revision = started(UPLOAD, builders.phase(ingestion=PROGRAM, layout=layout, **DATA, **fields))
    spec = standby.pod_specs(revision)[standby.shape_for(submission, revision, submission.status.runs[0])]
    ordinary = pod_spec(run_objects(SETTINGS, submission, revision, "main", "job"))
    early = pod_spec(standby_objects(SETTINGS, revision, spec, {}, "job"))

    for container in ordinary["containers"][1:]:
        container["volumeMounts"] = [
            each for each in container["volumeMounts"] if "uploads" not in each.get("subPath", "")
        ]
    assert early["containers"][1:] == ordinary["containers"][1:]
    assert (early["volumes"], early["affinity"]) == (ordinary["volumes"], ordinary["affinity"])
    on_volume = [each for each in early["containers"][0]["volumeMounts"] if each["name"] == "store"]
    assert [(each["subPath"], each.get("readOnly")) for each in on_volume] == [
        ("results", None),
        ("uploads/submissions", True),
    ]


@pytest.mark.parametrize(("source", "upload"), [(UPLOAD, "a" * 64), ({"files": {"a/b": "ü\n\u2028" * 9000}}, None)])
def test_an_assignment_is_one_line_with_all_that_was_submitted(source, upload):
    submission, revision = started(source, builders.phase())
    line = assignment(submission, revision, "main").dumps()
    given = Assignment.loads(line)

    assert len(line.splitlines()) == 1
    assert (given.upload, given.plan.files, given.results) == (upload, source.get("files"), "results/uid-red-1")


@pytest.mark.parametrize(("size", "config_maps"), [(4095, 0), (4096, 1)])
def test_small_inline_files_need_no_config_map(size, config_maps):
    files = {"a": "$" * size}
    objects = run_objects(SETTINGS, *started({"files": files}, builders.phase()), "main", "job")
    referee = pod_spec(objects)["containers"][0]
    plan = Plan.from_variables({each["name"]: each.get("value", "").replace("$$", "$") for each in referee["env"]})

    assert (len(objects.config_maps), plan.files) == (config_maps, None if config_maps else files)
    assert sum(each["name"] == "source-submission" for each in referee["volumeMounts"]) == config_maps
