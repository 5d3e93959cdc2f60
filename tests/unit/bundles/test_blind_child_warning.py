"""Checks that `podium validate` warns of a blind parent's child that takes Submissions of its own."""

import pytest

from tests.unit.bundles.samples import warnings
from tests.unit.bundles.test_warnings import manifests, phase


@pytest.mark.parametrize(("child", "warns"), [({}, True), ({"acceptsSubmissions": False}, False)])
def test_a_blind_parents_child_is_a_warning_unless_it_is_only_a_task(import_bundle, child, warns):
    parent = phase(children=[{"phase": "task"}], feedback={"scores": "AfterEnd"})
    reported = warnings(import_bundle(manifests(parent, phase("task", **child))))
    assert ("its parent main withholds scores" in reported) == warns
