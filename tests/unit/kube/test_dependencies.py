"""Checks the lower bounds of the dependencies in pyproject.toml."""

import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

PROJECT = tomllib.loads((Path(__file__).parents[3] / "pyproject.toml").read_text("utf-8"))["project"]
ALLOWED = {requirement.name: requirement.specifier for requirement in map(Requirement, PROJECT["dependencies"])}


def test_every_dependency_has_a_lower_bound():
    assert [name for name, versions in ALLOWED.items() if "0" in versions] == []


@pytest.mark.parametrize(
    ("name", "version"),
    [
        ("pydantic", "2.11.10"),  # model_validate_json has no `extra`, so `podium validate` crashes
    ],
)
def test_versions_that_break_podium_are_not_allowed(name, version):
    assert version not in ALLOWED[name]
