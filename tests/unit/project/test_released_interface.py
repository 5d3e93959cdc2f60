"""Checks that everything that docs/reference/compatibility.md calls public is still there."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
RELEASED = (ROOT / "tests/released/interface.txt").read_text("utf-8").splitlines()


@pytest.fixture(scope="module")
def current():
    command = [sys.executable, ROOT / "tests/released/interface.py", ROOT]
    return subprocess.check_output(command, text=True).splitlines()


def signatures(lines):
    parts = (line.removesuffix(")").partition("(") for line in lines)
    return {name: parameters.split(", ") if parameters else [] for name, _, parameters in parts}


def takes_the_same_calls(old, new):
    kept = len(new) >= len(old) and all(
        new_parameter in (old_parameter, f"{old_parameter}=")
        for old_parameter, new_parameter in zip(old, new, strict=False)
    )
    return kept and all(added.endswith("=") or added.startswith("*") for added in new[len(old) :])


def breaking_changes(released, current):
    old, new = signatures(released), signatures(current)
    gone = [name for name in old if name not in new and " requires " not in name]
    changed = [name for name in old if name in new and not takes_the_same_calls(old[name], new[name])]
    existed = {name.partition(":")[0] for name in old}
    newly_required = [
        name for name in new.keys() - old if " requires " in name and name.partition(" requires ")[0] in existed
    ]
    return sorted([*gone, *changed, *newly_required])


def test_nothing_that_was_released_is_gone(current):
    assert breaking_changes(RELEASED, current) == []


def test_the_docs_name_every_entry_point(current):
    page = (ROOT / "docs/reference/compatibility.md").read_text("utf-8")
    modules = [line.removeprefix("python -m ") for line in current if line.startswith("python -m ")]
    assert modules
    assert [module for module in modules if f"`{module}" not in page] == []


def test_the_docs_name_every_route_of_the_sites_api(current):
    page = (ROOT / "docs/reference/site-api.md").read_text("utf-8")
    rows = re.findall(r"`(GET|POST) (/\S+)`", re.sub(r"{\w+}", "*", page))
    routes = {line for line in current if " /api/v1/" in line and not line.endswith("/openapi.json")}
    assert {f"route {method} /api/v1{path}" for method, path in rows} == routes


@pytest.mark.parametrize(
    ("released", "current", "broken"),
    [
        (["reason Scored"], ["reason Scored", "reason New"], []),
        (["reason Scored"], ["reason Marked"], ["reason Scored"]),
        (["crd a.b: string"], ["crd a.b: integer"], ["crd a.b: string"]),
        (["crd a: object"], ["crd a: object", "crd a requires b"], ["crd a requires b"]),
        (["crd a: object", "crd a requires b"], ["crd a: object"], []),
        (["crd a: object"], ["crd a: object", "crd a.b: object", "crd a.b requires c"], []),
        (["import m:f(a, b=)"], ["import m:f(a=, b=, c=)"], []),
        (["import m:f(a, b=)"], ["import m:f(a, b)"], ["import m:f"]),
        (["import m:f(a, b)"], ["import m:f(b, a)"], ["import m:f"]),
        (["import m:f(a)"], ["import m:f(a, b)"], ["import m:f"]),
        (["import m:f(a)"], ["import m:f()"], ["import m:f"]),
    ],
)
def test_what_counts_as_a_break(released, current, broken):
    assert breaking_changes(released, current) == broken
