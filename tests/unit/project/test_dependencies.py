"""Checks the lower bounds of the dependencies in pyproject.toml."""

import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from typer.testing import CliRunner

from podium.cli.main import app

PROJECT = tomllib.loads((Path(__file__).parents[3] / "pyproject.toml").read_text("utf-8"))["project"]
ALLOWED = {requirement.name: requirement.specifier for requirement in map(Requirement, PROJECT["dependencies"])}


def test_every_dependency_has_a_lower_bound():
    assert [name for name, versions in ALLOWED.items() if "0" in versions] == []


@pytest.mark.parametrize(
    ("name", "version"),
    [
        ("pydantic", "2.11.10"),  # model_validate_json has no `extra`, so `podium validate` crashes
        ("pydantic", "2.14.1"),  # `podium validate` does not report a field that is spelt in snake_case
        ("python-socks", "2.5.1"),  # it imports async_timeout, which it does not install
        ("typer", "0.17.4"),  # with a recent Click, it does not check that required arguments are given
    ],
)
def test_versions_that_break_podium_are_not_allowed(name, version):
    assert version not in ALLOWED[name]


def test_the_installed_typer_and_click_report_a_missing_argument():
    result = CliRunner().invoke(app, ["submit"])
    assert (result.exit_code, "Missing argument" in result.output) == (2, True)
