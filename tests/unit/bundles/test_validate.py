"""`podium validate` refuses offline what the API server would."""

from pathlib import Path

import pytest
import yaml

from podium.bundles.load import Options, load
from podium.bundles.model import maps_in
from tests.invalid_specs import INVALID, phase


def errors(folder, kind, spec):
    manifest = {"apiVersion": "podium.dev/v1alpha1", "kind": kind, "metadata": {"name": "one"}, "spec": spec}
    (folder / "one.yaml").write_text(yaml.safe_dump(manifest))
    return [one for one in load(folder / "one.yaml", Options(), folder).problems if one.severity == "error"]


def test_every_rule_has_a_case():
    definitions = [yaml.safe_load(path.read_text()) for path in (Path(__file__).parents[3] / "crds").iterdir()]
    rules = [rule for found in maps_in(definitions) for rule in found.get("x-kubernetes-validations", [])]
    on_specs = {rule["message"] for rule in rules if "oldSelf" not in rule["rule"] and "metadata" not in rule["rule"]}
    assert on_specs == {message for *_, message in INVALID}


def test_the_cases_start_from_a_valid_spec(tmp_path):
    assert errors(tmp_path, *phase("")[:2]) == []


@pytest.mark.parametrize(("kind", "spec", "message"), INVALID, ids=[message for *_, message in INVALID])
def test_a_broken_rule_is_one_error(tmp_path, kind, spec, message):
    assert len(errors(tmp_path, kind, spec)) == 1
