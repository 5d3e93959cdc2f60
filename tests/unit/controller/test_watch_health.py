"""Tests when a watch counts as dead."""

import pytest

from podium.controller.watch_health import SILENCE_SECONDS, WatchHealth
from podium.kube.resources import JOBS

WATCH = (JOBS, None)


@pytest.mark.parametrize(
    ("events", "dead"),
    [
        ([], False),
        ([("expect", 5, 0)], True),
        ([("expect", 5, 1)], False),
        ([("expect", 5, 0), ("note_delivery", 5, 0)], False),
        ([("note_delivery", 6, 0), ("expect", 5, 0)], False),
        ([("expect", 5, 0), ("expect", 6, 20)], True),
        ([("expect", 5, 0), ("note_delivery", 4, 0)], True),
        ([("expect", 5, 0), ("note_delivery", 4, 20)], False),
    ],
)
def test_a_watch_is_dead_when_it_is_silent_about_a_known_version(events, dead):
    health = WatchHealth()
    for method, version, time in events:
        getattr(health, method)(WATCH, version, time)
    assert health.dead(SILENCE_SECONDS + 1) == ([WATCH] if dead else [])
