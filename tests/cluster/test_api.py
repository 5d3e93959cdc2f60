"""The CRDs, as kubectl shows them."""

import pytest

from podium.kube.resources import COMPETITIONS, PHASES, SUBMISSIONS
from tests.cluster import kube
from tests.cluster.kube import Refused, until
from tests.cluster.scenario import ECHO, board
from tests.invalid_specs import INVALID


def test_kubectl_explains_lists_and_waits(contest):
    contest.phase(leaderboard=board("score"))
    name = contest.submit()
    contest.kubectl("wait", f"sub/{name}", "--for=condition=Succeeded", "--timeout=240s")
    contest.kubectl("wait", "ph/main", "comp/contest", "--for=condition=Ready", "--timeout=240s")
    contest.standings([name])

    listing = [line.split() for line in contest.kubectl("get", "podium").stdout.splitlines()]
    assert [f"submission.podium.dev/{name}", "main", "team-red", "Succeeded", "Scored", "1/1"] in [
        row[:6] for row in listing
    ]
    assert any(row[:1] == ["phase.podium.dev/main"] and "team-red" in row for row in listing)
    assert "never sees the reference data" in " ".join(
        contest.kubectl("explain", "phase.spec.ingestion").stdout.split()
    )
    until(lambda: {"Started", "Scored"} <= {event["reason"] for event in contest.events(name)}, "its Events")
    assert contest.get(PHASES, "main")["status"]["observedGeneration"] == 1


def test_the_api_server_refuses_what_cannot_work(scenario):
    resources = {resource.kind: resource for resource in (COMPETITIONS, PHASES, SUBMISSIONS)}
    for kind, spec, message in INVALID:
        with pytest.raises(Refused, match=message):
            scenario.create(resources[kind], "one", spec=spec)
    for spec, complaint in [
        ({"children": [{"phase": "a"}, {"phase": "a"}]}, "Duplicate"),
        ({"name": "x" * 64}, "at most 63 characters"),
    ]:
        with pytest.raises(Refused, match=complaint):
            scenario.phase(**spec)
    for source in ({"secret": {"name": "truth"}}, {"configMap": {"name": "truth"}}, {"url": "s3://bucket/truth"}):
        with pytest.raises(Refused, match="source"):
            scenario.submit(source=source)
    name = scenario.submit()
    for change in ({"participant": "team-blue"}, {"source": {"files": {"answer": "score: 2"}}}, {"test": True}):
        with pytest.raises(Refused, match="cannot change"):
            scenario.edit(SUBMISSIONS, name, **change)


def test_objects_may_come_in_any_order(scenario):
    name = scenario.submit()
    assert "main" in scenario.wait(name, lambda status: status["reason"] == "PhaseNotFound")["message"]
    scenario.phase(children=[{"phase": "part"}])
    scenario.wait(name, lambda status: "Competition contest does not exist" in status["message"])
    scenario.competition()
    scenario.wait(name, lambda status: "Child Phase part does not exist" in status["message"])
    assert scenario.status(name)["state"] == "Pending"
    scenario.phase("part", acceptsSubmissions=False)

    assert scenario.finished(name)["runs"][0]["scores"] == {"score": 1}
    assert "Submit to its parent" in scenario.failure(
        scenario.submit(phase="part"), "NotAcceptingSubmissions", "Rejected"
    )


def test_a_submission_gives_up_on_a_missing_phase(scenario):
    name = scenario.submit(phase="misspelt")
    conditions = scenario.wait(name, lambda status: status["state"] == "Pending")["conditions"]
    long_ago = [one | {"lastTransitionTime": "2020-01-01T00:00:00Z"} for one in conditions]
    scenario.edit_status(SUBMISSIONS, name, conditions=long_ago)
    assert "Phase misspelt does not exist" in scenario.failure(name, "PhaseNotFound")


def test_a_malformed_object_stalls_no_other(contest):
    contest.phase("broken", scoring={**ECHO, "resources": {"limits": {"memory": "lots"}}})
    contest.phase("refused", pod={"labels": {"not a label": "x"}})
    contest.phase()
    escaping = contest.submit(source={"files": {"../answer": "score: 1"}})
    refused, good = contest.submit(phase="refused"), contest.submit()

    assert "scoring.resources.limits.memory" in contest.readiness("broken", "InvalidSpec")
    assert "../answer" in contest.failure(escaping, "InvalidSpec", "Rejected")
    assert "not a label" in contest.failure(refused, "InvalidSpec")
    assert contest.scores(good) == {"score": 1}


def test_the_operator_holds_no_more_rights_than_it_needs():
    account = "--as=system:serviceaccount:podium-system:podium"
    for request in ("get secrets", "get configmaps", "create pods", "create pods --subresource=exec", "delete phases"):
        assert kube.run("kubectl", "auth", "can-i", *request.split(), account, check=False).stdout.strip() == "no"
