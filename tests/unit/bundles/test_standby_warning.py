"""Checks that `podium validate` warns of a `standby` that the operator could not honour."""

import pytest

from tests.unit.bundles.samples import warnings
from tests.unit.bundles.test_warnings import manifests, phase


@pytest.mark.parametrize(("count", "warns"), [(0, False), (8, False), (9, True)])
def test_more_standby_pods_than_slots_is_a_warning(import_bundle, count, warns):
    reported = warnings(import_bundle(manifests(phase(standby=count))))
    assert ("Standby pods use free slots" in reported, "standby" in reported) == (warns, warns)
