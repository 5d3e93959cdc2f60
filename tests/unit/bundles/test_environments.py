"""Tests what `validate` and the importers say of images, requirements and separate pods."""

import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from podium.cli.main import app
from tests.invalid_specs import PROGRAM, phase
from tests.unit.bundles.samples import CODALAB, specs, warnings

EXAMPLES = Path(__file__).parents[3] / "examples"
ALLOWED = ["r.example.org/{participant}/"]


def test_codalabs_own_images_map_where_code_runs_and_the_organiser_names_what_is_allowed(import_bundle):
    bundle = CODALAB.replace("label: ", "disable_custom_docker_image: false, label: ")
    imported = import_bundle(bundle)
    assert [spec.get("submissionImages") for spec in specs(imported).values()] == [None, {"timeLimitSeconds": 300}]
    assert "cannot name an image here" in warnings(imported)
    assert "--set 'tiny-final/submissionImages.allowed=" in warnings(imported)

    imported = import_bundle(bundle, f"tiny-final/submissionImages.allowed={json.dumps(ALLOWED)}", gpus=2)
    images = specs(imported)["tiny-final"]["submissionImages"]
    assert (images["allowed"], images["resources"]) == (ALLOWED, {"limits": {"nvidia.com/gpu": 2}})
    assert "takes no image until" not in warnings(imported)


@pytest.mark.parametrize(
    ("other", "words"),
    [
        ({"children": [{"phase": "one"}]}, "Its submissionRequirements does nothing in a Submission to other"),
        ({"migrateFrom": {"phase": "one"}}, "It lacks the submissionRequirements of one"),
    ],
)
def test_a_setting_that_a_parent_or_a_later_phase_lacks_gets_a_warning(import_bundle, other, words):
    phases = [phase(ingestion=PROGRAM, submissionRequirements={}), phase(**other) | {"metadata": {"name": "other"}}]
    assert words in warnings(import_bundle({"phases.yaml": "\n---\n".join(map(json.dumps, phases))}))


@pytest.mark.parametrize(
    ("example", "flags", "is_suggested"),
    [
        ("codalab", [], True),
        ("codalab", ["--set", "Phase/isolation=SeparatePods"], False),
        ("learning-curve", [], False),
        ("pi", [], False),
        ("segmentation", [], False),
    ],
)
def test_validate_suggests_separate_pods_only_for_sequential_code(example, flags, is_suggested):
    result = CliRunner().invoke(app, ["validate", str(EXAMPLES / example), *flags])
    assert (result.exit_code, "isolation: SeparatePods" in result.stderr) == (0, is_suggested)
