"""Checks that `podium apply` changes all or nothing, and never takes another Competition's objects."""

import os
import pty

import pytest
import yaml

from podium.kube.resources import COMPETITIONS, CONFIG_MAPS, PARTICIPANTS, PHASES
from tests.cluster.kube import Refused
from tests.cluster.scenario import ECHO, ROOT, board
from tests.cluster.test_rules import phase_becomes

PAST = "2020-01-01T00:00:00Z"


@pytest.fixture
def bundle(tmp_path):
    def write(competition, scorer="cp $PODIUM_PREDICTIONS/answer $PODIUM_OUTPUT/scores.txt", **phase):
        def manifest(kind, name, spec):
            return {"apiVersion": "podium.dev/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec}

        scoring = {"source": {"configMap": {"name": "scorer"}}, "command": ["sh", "run.sh"]}
        objects = [
            manifest("Competition", competition, {"leaderboard": board("score")}),
            {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "scorer"}, "data": {"run.sh": scorer}},
            manifest("Phase", "final", {"competition": competition, "scoring": scoring, **phase}),
            manifest("Participant", "team-red", {"competition": competition}),
        ]
        (tmp_path / "all.yaml").write_text(yaml.safe_dump_all(objects))
        return tmp_path / "all.yaml"

    return write


def object_contents(scenario):
    return {
        (resource.kind, obj["metadata"]["name"]): (obj.get("spec"), obj.get("data"))
        for resource in (COMPETITIONS, PHASES, PARTICIPANTS, CONFIG_MAPS)
        for obj in scenario.list(resource)
    }


def test_a_second_competition_takes_nothing_from_the_first(scenario, bundle):
    scenario.podium("apply", bundle("first"))
    entry = scenario.submit(phase="final")
    scenario.standings([entry], "final")
    before = object_contents(scenario)

    refused = scenario.podium("apply", second := bundle("second", scorer="exit 1"), check=False)
    assert refused.returncode == 1
    for phrase in ("Phase final belongs to", "Participant team-red belongs to", "ConfigMap scorer is read by"):
        assert f"{phrase} Competition first" in refused.stderr
    with pytest.raises(Refused, match="a Phase that has Submissions cannot change its Competition"):
        scenario.edit(PHASES, "final", competition="second")
    assert object_contents(scenario) == before

    scenario.podium("apply", second, "--name", "copy")
    assert object_contents(scenario).items() >= before.items()
    assert sorted(team["spec"]["competition"] for team in scenario.list(PARTICIPANTS)) == ["copy", "first"]

    # Even if the Phase is deleted and made again in another Competition, its old entries do not move with it.
    scenario.delete(PHASES, "final")
    scenario.phase("final", "copy")
    new_entry = scenario.submit("score: 0", "final", "team-blue")
    scenario.standings([new_entry], "final")


def test_a_map_can_be_emptied(scenario, bundle):
    full = {"quota": {"total": 1}, "pod": {"labels": {"a": "b"}}, "submissionProgram": {"image": "a"}}
    scenario.podium("apply", bundle("first", **full))
    scenario.podium("apply", bundle("first", quota={}, pod={"labels": {}}, submissionProgram={}))
    spec = scenario.get(PHASES, "final")["spec"]
    assert [spec.get(field) for field in full] == [{"countFailed": False}, None, {"timeLimitSeconds": 600}]


def test_a_phase_with_no_submissions_can_be_corrected(contest):
    contest.phase(competition="contets")
    name = contest.submit()
    contest.wait(name, lambda status: status["reason"] == "PhaseNotReady")
    contest.edit(PHASES, "main", competition="contest")
    assert contest.scores(name) == {"score": 1}


def test_apply_changes_nothing_if_the_server_refuses_one_object(scenario, bundle):
    path = bundle("first")
    path.write_text(path.read_text().replace("name: team-red", "name: team-red\n  labels: {not a label: x}"))
    refused = scenario.podium("apply", path, check=False)
    assert (refused.returncode, "Participant team-red is refused" in refused.stderr) == (1, True)
    assert [kind for kind, name in object_contents(scenario) if name != "kube-root-ca.crt"] == []


def test_without_the_right_to_upload_nothing_is_changed(scenario, tmp_path):
    scenario.kubectl("create", "role", "writer", "--verb=get,list,create,patch", "--resource=competitions,phases")
    with open(os.environ["KUBECONFIG"]) as config_file:
        config = yaml.safe_load(config_file)
    scenario.kubectl("create", "serviceaccount", "writer")
    scenario.kubectl(
        "create", "rolebinding", "account", "--role=writer", f"--serviceaccount={scenario.namespace}:writer"
    )
    config["users"][0]["user"] = {"token": scenario.kubectl("create", "token", "writer").stdout.strip()}
    (tmp_path / "config").write_text(yaml.safe_dump(config))
    environment = os.environ | {"KUBECONFIG": str(tmp_path / "config")}
    refused = scenario.podium("apply", ROOT / "examples/codalab", check=False, env=environment)
    assert "you need the permission to get podtemplates, create pods" in refused.stderr
    assert scenario.list(COMPETITIONS) == []


def test_apply_asks_before_it_reopens_a_phase(scenario, bundle):
    def reopen(*options, typed=None):
        scenario.edit(PHASES, "final", endTime=PAST)
        phase_becomes(scenario, "Settled", "final")
        keyboard, terminal = pty.openpty()
        with open(keyboard, "wb", 0) as keys, open(terminal, "rb") as screen, open(os.devnull) as no_terminal:
            keys.write(f"{typed}\n".encode())
            result = scenario.podium("apply", path, *options, check=False, stdin=screen if typed else no_terminal)
        assert "Phase final has settled, and this reopens it until 2099-01-01T00:00:00Z" in result.stderr
        return result.returncode, "Reopen?" in result.stderr, scenario.get(PHASES, "final")["spec"]["endTime"] != PAST

    path = bundle("first", endTime="2099-01-01T00:00:00Z", scoring=ECHO)
    assert "reopens" not in scenario.podium("apply", path).stderr
    assert reopen(typed="n") == (1, True, False)
    assert reopen(typed="y") == (0, True, True)
    assert reopen("--yes", typed="n") == (0, False, True)
    assert reopen() == (0, False, True)
