"""Digests that stored objects hold. The expected values come from the first release."""

import pytest

from podium.api.programs import PodOptions, Scoring
from podium.api.revision import Revision, RunSpec
from podium.rules.readiness import resolve
from tests.unit.builders import PROGRAM, competition, family, phase

URL = {"url": "https://example.org/a.zip", "sha256": "a" * 64, "path": "x"}
EVERYTHING = phase(
    mode="Concurrent",
    layout="CodaLab",
    topFolder="Keep",
    maxSubmissionSize="1Mi",
    ingestion={"source": URL, "env": [{"name": "A", "value": "1"}], "requirements": {"file": "requirements.txt"}},
    submissionProgram={"resources": {"limits": {"cpu": 0.5}}},
    scoring={"source": {"configMap": {"name": "scorer"}}, "evaluator": {"keywords": {"round": None}}},
    inputData={"claim": {"name": "data"}},
    referenceData={"files": {"truth": "1"}},
    pod={"tolerations": [{"key": "gpu"}], "imagePullSecrets": [{"name": "login"}]},
    leaderboard={"columns": [{"name": "a"}, {"name": "b", "computed": {"function": "Mean", "of": ["a"]}}]},
)
BY_CHILD = {"columns": [{"name": "a", "phase": "a"}, {"name": "total"}]}


def resolved(*phases):
    owner = competition()
    return resolve(phases[0], owner, {one.name: one for one in phases}, "runtime", owner.status.volume)


@pytest.mark.parametrize(
    ("phases", "name", "prediction_key"),
    [
        ([phase()], "main-5e109b66b9", "69a342108a"),
        ([phase(ingestion=PROGRAM)], "main-243af22197", "b65deb42da"),
        ([EVERYTHING], "main-fcdc92daa8", "aea4b6a8a7"),
        (family(leaderboard=BY_CHILD, onChildFailure="Fail"), "main-207d25fbbb", "69a342108a"),
    ],
)
def test_a_revision_keeps_its_released_name(phases, name, prediction_key):
    revision = resolved(*phases)
    assert (revision.name, revision.runs[0].prediction_key) == (name, prediction_key)
    assert Revision.model_validate(revision.json_dict()).name == name


def test_staged_folders_keep_their_released_keys():
    keys = resolved(EVERYTHING).own.staged_keys()
    assert keys == {"ingestion": "6b4b85365357f0680980ce9b", "ingestion-packages": "a2c15ab5a196f62ddca2e2d6"}


class LaterScoring(Scoring):
    retries: int = 0


class LaterRun(RunSpec):
    isolation: str = "SharedPod"
    standby_pod: PodOptions = PodOptions()
    scoring: LaterScoring | None = None


class LaterRevision(Revision):
    form: list[str] = []
    own: LaterRun | None = None


def test_a_new_field_changes_the_name_only_where_it_is_set():
    today = resolved(EVERYTHING)
    data = today.json_dict()
    assert LaterRevision.model_validate(data).name == today.name
    changed = [
        data | {"form": ["method"]},
        data | {"own": data["own"] | {"isolation": "SeparatePods"}},
        data | {"own": data["own"] | {"scoring": data["own"]["scoring"] | {"retries": 1}}},
    ]
    assert len({today.name, *(LaterRevision.model_validate(one).name for one in changed)}) == 4
