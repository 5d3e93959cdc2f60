"""Checks that `podium validate` refuses what the API server refuses, on the cases in tests/invalid_specs.py."""

import pytest
import yaml

from podium.api.crds import KINDS, schema
from podium.bundles.model import maps_in
from tests.invalid_specs import LIST_KEYS, LOCAL, PROGRAM, RULES, phase

SCHEMA_NODES = list(maps_in([schema(kind) for kind in KINDS]))

every_case = pytest.mark.parametrize("case", [*RULES, *LIST_KEYS.values()], ids=lambda case: case.message)


@pytest.fixture
def errors(import_bundle):
    def messages(manifest, *settings):
        imported = import_bundle({"one.yaml": yaml.safe_dump(manifest)}, *settings)
        return [problem.message for problem in imported.problems if problem.severity == "error"]

    return messages


def test_every_rule_that_applies_on_creation_has_a_case_with_its_expression():
    rules = [rule for node in SCHEMA_NODES for rule in node.get("x-kubernetes-validations", [])]
    on_creation = {(rule["message"], rule["rule"]) for rule in rules if "oldSelf" not in rule["rule"]}
    assert on_creation == {(case.message, case.expression) for case in (*RULES, LOCAL)}, (
        "A CEL rule is new or changed. Update its case in tests/invalid_specs.py and its check in bundles/crd_rules.py."
    )


def test_every_list_with_keys_has_a_case():
    fields = [field for node in SCHEMA_NODES for field in node.get("properties", {}).items()]
    assert {name for name, node in fields if "x-kubernetes-list-map-keys" in node} == LIST_KEYS.keys()


@every_case
def test_a_broken_rule_is_one_error_with_its_message(errors, case):
    assert case.refused
    for manifest in case.refused:
        messages = errors(manifest)
        assert [case.message in message for message in messages] == [True], (messages, "See bundles/crd_rules.py.")


@every_case
def test_a_near_miss_is_accepted(errors, case):
    assert case.accepted
    for manifest in case.accepted:
        assert errors(manifest) == [], manifest


def test_a_null_counts_as_unset(errors):
    assert errors(phase(), "Phase/scoring={command: [run], evaluator: null}") == []


@pytest.mark.parametrize("value", [1, "text", [1], [[]], {"a": 1}])
@pytest.mark.parametrize("field", ["children", "downloads", "leaderboard", "referenceData", "startTime"])
def test_a_value_of_the_wrong_type_hides_no_broken_rule(errors, field, value):
    manifest = phase(scoring=PROGRAM | {"requirements": {}}, **{field: value})
    assert "set file, packages, or both." in errors(manifest)
