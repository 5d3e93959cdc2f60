"""Checks the published JSON Schema with an independent validator."""

import json
from pathlib import Path

import pytest
from jsonschema_rs import Draft7Validator, meta

from podium.bundles.objects import without_nulls
from podium.store import documents
from tests.invalid_specs import LOCAL, RULES, competition, phase

ROOT = Path(__file__).parents[3]
SCHEMA = json.loads((ROOT / "schema/podium.schema.json").read_text("utf-8"))
EXAMPLES = [path for path in ROOT.glob("examples/*/*.yaml") if "podium.dev" in path.read_text("utf-8")]


def errors(manifest):
    return [
        ".".join(map(str, error.instance_path))
        for error in Draft7Validator(SCHEMA).iter_errors(without_nulls(manifest))
    ]


def test_it_is_a_schema_with_none_of_kubernetes_extensions():
    assert meta.is_valid(SCHEMA)
    assert "x-kubernetes" not in json.dumps(SCHEMA)


def test_valid_manifests_pass():
    examples = [manifest for path in EXAMPLES for manifest in documents.load_all(path.read_bytes())]
    assert examples
    for manifest in [*examples, *LOCAL.refused, *(manifest for case in RULES for manifest in case.accepted)]:
        assert errors(manifest) == [], manifest


@pytest.mark.parametrize(
    ("manifest", "path"),
    [
        (phase(refrenceData={"local": "a"}), "spec"),
        (phase(scoring={"metric": {"name": "acuracy"}}), "spec.scoring.metric.name"),
        (phase(quota={"perDay": "five"}), "spec.quota.perDay"),
        (competition(storage={"size": "10 GB"}), "spec.storage.size"),
        (competition() | {"kind": "Contest"}, "kind"),
    ],
)
def test_a_mistake_is_found_where_it_is(manifest, path):
    assert errors(manifest) == [path]
