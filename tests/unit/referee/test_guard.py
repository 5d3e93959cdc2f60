"""Tests when a signal to stop ends the referee's work. Each case runs in a process of its own."""

import subprocess
import sys

import pytest

SCRIPT = """
import pathlib, signal
from podium.contract.reasons import Failure
from podium.referee import guard as module

module.TERMINATION_LOG, module.MAX_PROCESSES = pathlib.Path("termination-log"), 1 << 30
guard = module.PodGuard([], start_timeout=60)
steps = dict(
    arm=lambda: guard.arm(600), signal=lambda: signal.raise_signal({number}), disarm=guard.disarm, inspect=guard.inspect
)
for name in {steps}:
    try:
        steps[name]()
    except Failure as failure:
        print(name, failure.reason)
"""


@pytest.mark.parametrize("number", ["signal.SIGTERM", "signal.SIGINT"])
@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("signal signal", "signal Interference"),
        ("arm signal signal inspect", "inspect Interference"),
        ("arm signal disarm inspect", "inspect Interference"),
        ("arm disarm inspect signal", "signal Interference"),
    ],
)
def test_it_interrupts_no_work_while_untrusted_code_runs(tmp_path, number, steps, expected):
    command = [sys.executable, "-c", SCRIPT.format(number=number, steps=steps.split())]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120, check=False)
    assert result.stdout.strip() == expected, result.stderr
