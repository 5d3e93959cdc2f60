"""Checks the pod before untrusted code starts, and watches it while that code runs."""

import os
import signal
import time
from collections.abc import Mapping
from types import FrameType

from podium.contract.plan import Plan
from podium.contract.reasons import Failure, Reason
from podium.contract.views import Role
from podium.referee import processes
from podium.referee.canary import NetworkCheck
from podium.referee.containers import ContainerRunner
from podium.referee.watchdog import Watchdog

MAX_PROCESSES = 1024
_CHECK_IN_GRACE = 90
_WATCHDOG_GRACE = 15


class PodGuard:
    def __init__(self, plan: Plan, seats: Mapping[Role, ContainerRunner]) -> None:
        self._plan, self._seats = plan, seats
        self._watchdog: Watchdog | None = None
        self._network = NetworkCheck(plan.canary) if plan.canary else None
        self._was_paused = False
        self._stopping = False
        signal.signal(signal.SIGTERM, self._terminated)
        signal.signal(signal.SIGINT, self._terminated)

    def admit(self) -> None:
        # Scoring's container starts last, so once it is here the others have had their chance.
        self._await_check_in(Role.SCORING, self._plan.start_timeout)
        for role in self._seats:
            self._await_check_in(role, _CHECK_IN_GRACE)
        for role, seat in self._seats.items():
            wrapper = processes.find(seat.pid or 0)
            if wrapper is None or wrapper.group != seat.group or os.access(f"/proc/{seat.pid}/root/", os.X_OK):
                raise Failure(
                    Reason.NOT_ISOLATED,
                    f"The {role} container's files can be read from another container, so nothing was run. "
                    "The cluster's admin should check that no policy or runtime overrides runAsGroup.",
                )

    def network_is_closed(self) -> bool | None:
        return self._network.is_closed() if self._network else None

    def arm(self, seconds: float) -> None:
        signal.signal(signal.SIGCONT, self._resumed)
        self._watchdog = Watchdog(seconds + _WATCHDOG_GRACE)

    def inspect(self) -> None:
        if len(processes.pids()) > MAX_PROCESSES:
            raise Failure(Reason.TOO_MANY_PROCESSES, f"The run started over {MAX_PROCESSES} processes. Start fewer.")
        scoring = self._seats[Role.SCORING]
        members = processes.of_group(scoring.group)
        disturbed = any(member.state == "T" for member in members) if scoring.started else not scoring.checked_in()
        if disturbed or self._was_paused:
            raise Failure(
                Reason.INTERFERENCE,
                "The submission signalled the referee or the scorer. Signal only its own processes.",
            )

    def disarm(self) -> None:
        if self._watchdog:
            self._watchdog.cancel()
            self._watchdog = None

    def _await_check_in(self, role: Role, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not self._seats[role].checked_in():
            if time.monotonic() > deadline:
                raise Failure(
                    Reason.START_FAILED,
                    f"The {role} container did not start. The organiser should check that its image has sh, "
                    "and that its ENTRYPOINT runs the arguments it is given.",
                )
            time.sleep(0.01)

    def _resumed(self, _signal: int, _frame: FrameType | None) -> None:
        self._was_paused = True

    def _terminated(self, _signal: int, _frame: FrameType | None) -> None:
        # When the cluster is the one that stops the pod, the operator knows, and disregards this reason.
        if not self._stopping:
            self._stopping = True
            raise Failure(Reason.INTERFERENCE, "The referee was told to stop. Signal only the submission's processes.")
