"""Tests which sources start staging when only a few may at a time."""

from podium.api.competition import StagedSource
from podium.rules.staging import is_under_way, start_waiting
from tests.unit.builders import NOW, after


def source(key, reason="Staging", **fields):
    return StagedSource(key=key, origin=key, reason=reason, **fields)


SOURCES = [
    source("retry", "DownloadFailed", start_time=after(-60), retry_time=NOW),
    source("later", "DownloadFailed", start_time=after(-60), retry_time=after(1)),
    source("active", start_time=after(-60)),
    source("ready", "Ready", start_time=after(-60)),
    source("new-1"),
    source("new-2"),
]


def under_way(limit):
    return {one.key: one.attempt for one in start_waiting(SOURCES, limit, NOW) if is_under_way(one)}


def test_new_sources_start_before_retries_and_never_past_the_limit():
    assert under_way(1) == {"active": 1}
    assert under_way(2) == {"active": 1, "new-1": 1}
    assert under_way(9) == {"active": 1, "new-1": 1, "new-2": 1, "retry": 2}
