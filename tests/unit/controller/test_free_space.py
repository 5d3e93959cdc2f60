"""Tests how a pod's measurement of the volume reaches the gauges and the Competition's status."""

import pytest

from podium.api.competition import VolumeSpace
from podium.api.settings import Settings
from podium.contract import labels
from podium.contract.report import Report
from podium.contract.staging import StagingResult
from podium.controller.cache import Cache
from podium.controller.clock import Clock
from podium.controller.competitions.decide import Observed, decide
from podium.controller.free_space import FreeSpace
from tests.unit.builders import after, competition, exited, pod


def measured(free, seconds=0):
    return VolumeSpace(free_bytes=free, total_bytes=2000, reserve_bytes=100, time=after(seconds))


@pytest.mark.parametrize(
    ("container", "message", "free"),
    [
        ("referee", Report("Scored", space=[7, 2000, 100]).dumps(), 7),
        ("staging", StagingResult(space=[7, 2000, 100]).dumps(), 7),
        ("referee", Report("Scored").dumps(), 1000),
        ("referee", "cut sho", 1000),
        ("scoring", Report("Scored", space=[7, 2000, 100]).dumps(), 1000),
    ],
)
def test_podiums_own_containers_update_what_the_status_kept_over_a_restart(container, message, free):
    raw, ended = competition().json_dict(), pod({container: exited(message=message)})
    raw["metadata"]["resourceVersion"], raw["status"]["space"] = "1", measured(1000).json_dict()
    ended["metadata"]["labels"] = {labels.COMPETITION: "digits"}
    free_space = FreeSpace(cache := Cache(), Clock())
    cache.competitions.put(raw)
    free_space.note_pod("contest", pod(), ended)
    assert free_space.latest(("contest", "digits")).free_bytes == free


@pytest.mark.parametrize(
    ("new", "kept"), [(measured(950, 60), 1000), (measured(850, 60), 850), (measured(950, 3600), 950)]
)
def test_the_status_is_rewritten_only_for_a_large_change_or_hourly(new, kept):
    status = (contest := competition()).status.model_copy(update={"space": measured(1000)})
    observed = Observed(status, 1, new.time, contest, status.volume, [], None, new)
    assert decide(observed, Settings(image="podium", runtime_image="runtime")).space.free_bytes == kept
