"""Checks the pod before untrusted code starts, and watches it while that code runs."""

import os
import signal
import time
from collections.abc import Sequence
from types import FrameType

from podium.contract.plan import Canary
from podium.contract.reasons import Failure, Reason
from podium.contract.views import Role
from podium.referee import processes
from podium.referee.canary import NetworkCheck
from podium.referee.containers import ContainerRunner
from podium.referee.watchdog import Watchdog

MAX_PROCESSES = 1024
_CHECK_IN_GRACE_SECONDS = 90
_WATCHDOG_GRACE_SECONDS = 15


class PodGuard:
    """Implements Guard for a pod whose containers share a process namespace."""

    def __init__(self, runners: Sequence[ContainerRunner], start_timeout: int, canary: Canary | None = None) -> None:
        self._runners, self._start_timeout = runners, start_timeout
        self._watchdog: Watchdog | None = None
        self._network = NetworkCheck(canary) if canary else None
        self._was_paused = False
        self._stopping = False
        signal.signal(signal.SIGTERM, self._on_terminated)
        signal.signal(signal.SIGINT, self._on_terminated)

    def await_containers(self) -> None:
        # The kubelet starts containers in order, so the others need little more time once the last has checked in.
        self._await_check_in(self._runners[-1], self._start_timeout)
        for runner in self._runners:
            self._await_check_in(runner, _CHECK_IN_GRACE_SECONDS)
        for runner in self._runners:
            wrapper = processes.find(runner.pid or 0)
            if wrapper is None or wrapper.group != runner.group or os.access(f"/proc/{runner.pid}/root/", os.X_OK):
                raise Failure(
                    Reason.NOT_ISOLATED,
                    f"The {runner.name} container's files can be read from another container, so nothing was run. "
                    "The cluster's admin should check that no policy or runtime overrides runAsGroup.",
                )

    def network_is_closed(self) -> bool | None:
        return self._network.is_closed() if self._network else None

    def arm(self, seconds: float) -> None:
        signal.signal(signal.SIGCONT, self._on_resumed)
        self._watchdog = Watchdog(seconds + _WATCHDOG_GRACE_SECONDS)

    def inspect(self) -> None:
        if len(processes.pids()) > MAX_PROCESSES:
            raise Failure(Reason.TOO_MANY_PROCESSES, f"The run started over {MAX_PROCESSES} processes. Start fewer.")
        scoring = next(runner for runner in self._runners if runner.name == Role.SCORING)
        members = processes.of_group(scoring.group)
        signalled = any(member.state == "T" for member in members) if scoring.started else not scoring.checked_in()
        if signalled or self._was_paused:
            raise Failure(
                Reason.INTERFERENCE,
                "The submission signalled the referee or the scorer. Signal only its own processes.",
            )

    def disarm(self) -> None:
        if self._watchdog:
            self._watchdog.cancel()
            self._watchdog = None

    def _await_check_in(self, runner: ContainerRunner, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not runner.checked_in():
            if time.monotonic() > deadline:
                raise Failure(
                    Reason.START_FAILED,
                    f"The {runner.name} container did not start. The organiser should check that its image has sh, "
                    "and that its ENTRYPOINT runs the arguments it is given.",
                )
            time.sleep(0.01)

    def _on_resumed(self, _signal: int, _frame: FrameType | None) -> None:
        self._was_paused = True

    def _on_terminated(self, _signal: int, _frame: FrameType | None) -> None:
        # If the cluster sent the signal, the operator sees that in the pod's status and ignores this reason.
        if not self._stopping:
            self._stopping = True
            raise Failure(Reason.INTERFERENCE, "The referee was told to stop. Signal only the submission's processes.")
