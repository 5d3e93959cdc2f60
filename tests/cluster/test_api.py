"""Checks the CRDs on a real API server: what kubectl shows, what is refused, and what the operator tolerates."""

import json

import pytest

from podium.kube.resources import COMPETITIONS, PARTICIPANTS, PHASES, SUBMISSIONS
from tests.cluster import kube
from tests.cluster.kube import Refused, until
from tests.cluster.scenario import ECHO, board
from tests.invalid_specs import LIST_KEYS, LOCAL, RULES

RESOURCES = {resource.kind: resource for resource in (COMPETITIONS, PHASES, SUBMISSIONS, PARTICIPANTS)}


def test_kubectl_can_explain_list_and_wait_for_the_kinds(contest):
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


def refusals(scenario, manifest):
    """Returns each reason that the API server gives for refusing a dry run of the manifest."""
    path = RESOURCES[manifest["kind"]].path(scenario.namespace)
    try:
        kube.request("POST", path, manifest, dryRun="All")
    except Refused as refused:
        return [cause["message"] for cause in json.loads(str(refused))["details"]["causes"]]
    return []


def test_the_api_server_agrees_with_the_offline_check_on_every_rule(scenario):
    for case in (*RULES, LOCAL):
        for manifest in case.refused:
            assert [reason.endswith(f": {case.message}") for reason in refusals(scenario, manifest)] == [True], manifest
        for manifest in case.accepted:
            assert refusals(scenario, manifest) == [], manifest


def test_the_api_server_agrees_with_the_offline_check_on_repeated_list_keys(scenario):
    for case in LIST_KEYS.values():
        for manifest in case.refused:
            assert [reason.startswith("Duplicate value") for reason in refusals(scenario, manifest)] == [True], manifest
        for manifest in case.accepted:
            assert refusals(scenario, manifest) == [], manifest


def test_a_submission_cannot_name_an_organisers_source_or_be_changed(scenario):
    for source in ({"secret": {"name": "truth"}}, {"configMap": {"name": "truth"}}, {"url": "s3://bucket/truth"}):
        with pytest.raises(Refused, match="source"):
            scenario.submit(source=source)
    name = scenario.submit()
    for change in ({"participant": "team-blue"}, {"source": {"files": {"answer": "score: 2"}}}, {"test": True}):
        with pytest.raises(Refused, match="cannot change"):
            scenario.edit(SUBMISSIONS, name, **change)


def test_objects_may_be_created_in_any_order(scenario):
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


def test_a_submission_fails_if_its_phase_stays_missing(scenario):
    name = scenario.submit(phase="misspelt")
    conditions = scenario.wait(name, lambda status: status["state"] == "Pending")["conditions"]
    long_ago = [condition | {"lastTransitionTime": "2020-01-01T00:00:00Z"} for condition in conditions]
    scenario.edit_status(SUBMISSIONS, name, conditions=long_ago)
    assert "Phase misspelt does not exist" in scenario.failure(name, "PhaseNotFound")


def test_a_malformed_object_does_not_block_the_others(contest):
    contest.phase("broken", scoring={**ECHO, "resources": {"limits": {"memory": "lots"}}})
    contest.phase("refused", pod={"labels": {"not a label": "x"}})
    contest.phase()
    escaping = contest.submit(source={"files": {"../answer": "score: 1"}})
    refused, good = contest.submit(phase="refused"), contest.submit()

    assert "scoring.resources.limits.memory" in contest.readiness("broken", "InvalidSpec")
    assert "../answer" in contest.failure(escaping, "InvalidSpec", "Rejected")
    assert "not a label" in contest.failure(refused, "InvalidSpec")
    assert contest.scores(good) == {"score": 1}


def test_the_operator_cannot_read_secrets_create_pods_or_delete_phases():
    account = "--as=system:serviceaccount:podium-system:podium"
    for request in ("get secrets", "get configmaps", "create pods", "create pods --subresource=exec", "delete phases"):
        assert kube.run("kubectl", "auth", "can-i", *request.split(), account, check=False).stdout.strip() == "no"
