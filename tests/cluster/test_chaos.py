"""Runs a short version of `make chaos`."""

import pytest

from tests.cluster import chaos, release
from tests.cluster.kube import until


@pytest.mark.serial
def test_every_submission_ends_once_with_the_right_score(scenario):
    figures = chaos.run_chaos(scenario, seed=0, count=12)
    assert figures["kill_api_server"] == figures["kill_operator"] == 1
    until(lambda: chaos.retry_during_outage(lambda: release.metric("podium_leader")), "the operator to recover")
