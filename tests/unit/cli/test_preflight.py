"""Tests which Phases `podium apply` says need a rescore."""

import pytest

from podium.cli.competitions.preflight import _with_outdated_scores
from tests.unit.builders import PROGRAM, phase

OTHER = {"command": ["another-scorer"]}
ANSWERS = {"files": {"solution.csv": "id,y\n1,0\n"}}
INSTALLED = {
    "main": {},
    "unused": {},
    "heir": {"scoring": None, "extends": "unused"},
    "parent": {"children": [{"phase": "child"}]},
    "child": {"acceptsSubmissions": False},
}


def manifests(specs):
    return {
        name: phase(name, **spec).json_dict() | {"kind": "Phase", "status": {"hasSubmissions": name != "unused"}}
        for name, spec in specs.items()
    }


@pytest.mark.parametrize(
    ("changes", "outdated"),
    [
        ({}, []),
        ({"main": {"quota": {"total": 1}}}, []),
        ({"main": {"scoring": OTHER}}, ["main"]),
        ({"main": {"referenceData": ANSWERS}}, ["main"]),
        ({"child": {"referenceData": ANSWERS}}, ["parent"]),
        ({"unused": {"scoring": OTHER}}, ["heir"]),
        ({"main": {"scoring": None, "extends": "new"}, "new": {"scoring": PROGRAM}}, []),
        ({"main": {"scoring": None, "extends": "new"}, "new": {"scoring": OTHER}}, ["main"]),
    ],
)
def test_only_a_change_to_how_results_were_scored_calls_for_a_rescore(changes, outdated):
    edited = INSTALLED | {name: INSTALLED.get(name, {}) | spec for name, spec in changes.items()}
    assert _with_outdated_scores(manifests(INSTALLED), manifests(edited)) == outdated
