import pytest

from podium.controller.watches import SILENCE_SECONDS, Pulse
from podium.kube.resources import JOBS

WATCH = (JOBS, None)


@pytest.mark.parametrize(
    ("events", "dead"),
    [
        ([], False),
        ([("expect", 5, 0)], True),
        ([("expect", 5, 1)], False),
        ([("expect", 5, 0), ("heard", 5, 0)], False),
        ([("heard", 6, 0), ("expect", 5, 0)], False),
        ([("expect", 5, 0), ("expect", 6, 20)], True),
        ([("expect", 5, 0), ("heard", 4, 0)], True),
        ([("expect", 5, 0), ("heard", 4, 20)], False),
    ],
)
def test_a_watch_is_dead_when_it_is_silent_about_a_known_version(events, dead):
    pulse = Pulse()
    for method, version, time in events:
        getattr(pulse, method)(WATCH, version, time)
    assert pulse.dead(SILENCE_SECONDS + 1) == ([WATCH] if dead else [])
