"""Checks that a submission's requirements.txt is installed once, from the organiser's index and as wheels only."""

import pytest

from podium.kube.resources import SUBMISSIONS
from tests import wheels
from tests.cluster.scenario import ECHO, RUN_SUBMISSION, sh
from tests.cluster.site import Site

USES_THEM = """python -c 'import tool, helper, numpy; assert numpy.__file__.startswith("/opt/"); \
print("score:", tool.VERSION + helper.VERSION)' >$PODIUM_OUTPUT/answer"""


@pytest.fixture
def index(web):
    for version in (10, 20):
        wheels.add_wheel(web.folder, "tool", version, requires=["helper", "numpy"])  # the image has numpy
    wheels.add_wheel(web.folder, "helper", 1)
    wheels.add_wheel(web.folder, "large", 1, "#" * (3 << 20))
    wheels.add_source_package(web.folder, "unbuilt")
    return {"indexUrl": web.url, "maxSize": "1Mi"}


def with_requirements(text, script=USES_THEM):
    return {"files": {"run.sh": script, "requirements.txt": text}}


def test_equal_files_share_one_installation_for_all_children_until_gc_finds_it_unused(contest, index, web):
    (web.folder / "truth").write_text("the answers")
    unseen = sh("if python -c 'import tool' 2>/dev/null; then exit 1; fi; cp $input/res/answer $output/scores.txt")
    shared = {"ingestion": RUN_SUBMISSION, "scoring": unseen, "referenceData": {"url": f"{web.url}/truth"}}
    contest.phase("a", **shared, acceptsSubmissions=False)
    contest.phase("b", **shared, acceptsSubmissions=False, isolation="SeparatePods")
    contest.phase(children=[{"phase": "a"}, {"phase": "b"}], submissionRequirements=index)

    first = contest.submit(source=with_requirements("tool==10\nhelper\n"))
    contest.scores(first)
    assert [run["scores"] for run in contest.status(first)["runs"]] == [{"score": 11}] * 2
    [pod] = [pod for pod in contest.pods(first) if pod["metadata"]["labels"].get("podium.dev/step") == "Install"]
    mounts = {
        (container["name"], mount["name"], mount.get("subPath"))
        for container in (*pod["spec"].get("initContainers", []), *pod["spec"]["containers"])
        for mount in container["volumeMounts"]
        if mount["name"] not in ("work", "shm")
    }
    assert mounts == {("referee", "store", "packages"), ("referee", "source-submission", None)}

    asked = len(web.requests)
    second = contest.submit(
        source=with_requirements("\ufeff# mine\r\nHelper\r\n\r\ntool == 10\r\n"), participant="blue"
    )
    contest.scores(second)
    packages = contest.status(first)["packages"]
    assert (contest.status(second)["packages"], len(web.requests)) == (packages, asked)

    contest.delete(SUBMISSIONS, first)
    assert packages not in contest.podium("gc", "contest", "--older-than", "0").stdout
    contest.delete(SUBMISSIONS, second)
    assert packages in contest.podium("gc", "contest", "--older-than", "0").stdout


def test_a_failure_shows_its_cause_in_a_blind_phase_and_so_do_requirements_that_were_not_used(scenario, index):
    scenario.competition(site={})
    blind = {"ingestion": RUN_SUBMISSION, "scoring": ECHO, "feedback": {"scores": "AfterEnd", "logs": "Never"}}
    scenario.phase(**blind, submissionRequirements=index)
    scenario.phase("plain", **blind)
    texts = {"unbuilt": "unbuilt", "elsewhere": "--extra-index-url http://127.0.0.1:9\ntool", "large": "large"}
    names = {kind: scenario.submit(source=with_requirements(text)) for kind, text in texts.items()}
    ignored = scenario.submit(phase="plain", source=with_requirements("tool"))
    red = Site(scenario).enrol("team-red")

    assert "No matching distribution found for unbuilt" in red.sees(names["unbuilt"], "Failed")["message"]
    assert "only from the organiser's index" in scenario.failure(names["elsewhere"], "RequirementsFailed")
    assert "over 1 MiB once installed" in scenario.failure(names["large"], "TooLarge", "Rejected")
    assert red.sees(ignored, "Failed")["message"].endswith("does not use the submission's requirements.txt.")
