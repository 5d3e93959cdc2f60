"""Checks that the CRDs and the API reference match the models."""

from pathlib import Path

from podium.api.generate import generated

REPOSITORY = Path(__file__).parents[3]


def test_generated_files_are_current():
    stale = [name for name, text in generated().items() if (REPOSITORY / name).read_text("utf-8") != text]
    assert not stale, "Run `make generate`."
