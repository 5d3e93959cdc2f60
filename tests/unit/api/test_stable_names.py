"""Checks that the digests in stored objects never change. The expected values come from the first release."""

import pytest

from podium.api.programs import PodOptions, Scoring
from podium.api.revision import Revision, RunSpec
from podium.rules.readiness import resolve
from tests.unit.builders import PROGRAM, competition, family, phase

URL = {"url": "https://example.org/a.zip", "sha256": "a" * 64, "path": "x"}
PHASE_WITH_MANY_FIELDS = phase(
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
BOARD_WITH_CHILD_COLUMN = {"columns": [{"name": "a", "phase": "a"}, {"name": "total"}]}


def revision_of(*phases):
    owner = competition()
    return resolve(phases[0], owner, {member.name: member for member in phases}, "runtime", owner.status.volume)


@pytest.mark.parametrize(
    ("phases", "name", "prediction_key"),
    [
        ([phase()], "main-5e109b66b9", "69a342108a"),
        ([phase(ingestion=PROGRAM)], "main-243af22197", "b65deb42da"),
        ([PHASE_WITH_MANY_FIELDS], "main-fcdc92daa8", "aea4b6a8a7"),
        (family(leaderboard=BOARD_WITH_CHILD_COLUMN, onChildFailure="Fail"), "main-207d25fbbb", "69a342108a"),
    ],
)
def test_a_revision_keeps_its_released_name(phases, name, prediction_key):
    revision = revision_of(*phases)
    assert (revision.name, revision.runs[0].prediction_key) == (name, prediction_key)
    assert Revision.model_validate(revision.json_dict()).name == name


def test_staged_folders_keep_their_released_keys():
    keys = revision_of(PHASE_WITH_MANY_FIELDS).own.staged_keys()
    assert keys == {"ingestion": "6b4b85365357f0680980ce9b", "ingestion-packages": "a2c15ab5a196f62ddca2e2d6"}


class LaterScoring(Scoring):
    """Adds a field to scoring, as a later release might."""

    retries: int = 0


class LaterRun(RunSpec):
    """Adds fields to a run, as a later release might."""

    isolation: str = "SharedPod"
    standby_pod: PodOptions = PodOptions()
    scoring: LaterScoring | None = None


class LaterRevision(Revision):
    """Adds a field to a revision, as a later release might."""

    form: list[str] = []
    own: LaterRun | None = None


def test_a_new_field_changes_the_name_only_where_it_is_set():
    revision = revision_of(PHASE_WITH_MANY_FIELDS)
    data = revision.json_dict()
    assert LaterRevision.model_validate(data).name == revision.name
    changed = [
        data | {"form": ["method"]},
        data | {"own": data["own"] | {"isolation": "SeparatePods"}},
        data | {"own": data["own"] | {"scoring": data["own"]["scoring"] | {"retries": 1}}},
    ]
    assert len({revision.name, *(LaterRevision.model_validate(fields).name for fields in changed)}) == 4
