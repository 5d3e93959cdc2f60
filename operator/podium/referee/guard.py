"""Checks the pod before untrusted code starts, and watches it while that code runs."""

import os
import signal
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from types import FrameType

from podium.contract import pod
from podium.contract.layouts import HOME
from podium.contract.plan import Canary
from podium.contract.reasons import Failure, Reason
from podium.contract.views import Role
from podium.referee import processes
from podium.referee.canary import NetworkCheck
from podium.referee.containers import ContainerRunner
from podium.referee.waiting import PeriodicTask
from podium.referee.watchdog import Watchdog

MAX_PROCESSES = 1024
_CHECK_IN_GRACE_SECONDS = 90
_IMAGE_CHECK_IN_SECONDS = 30
_WATCHDOG_GRACE_SECONDS = 15
_KILL_GRACE_SECONDS = 300  # long enough that a referee which only lacks CPU time is not killed
_TOLD_TO_STOP = "The referee was told to stop. Signal only the submission's processes."
TERMINATION_LOG = Path("/dev/termination-log")


class PodGuard:
    """Implements Guard for a pod whose containers share a process namespace."""

    def __init__(
        self,
        runners: Sequence[ContainerRunner],
        start_timeout: int,
        canary: Canary | None = None,
        is_image: bool = False,
    ) -> None:
        """With `is_image`, the one runner's container is a submitted image."""
        self._runners, self._start_timeout, self._is_image = runners, start_timeout, is_image
        self._watchdog: Watchdog | None = None
        self._network = NetworkCheck(canary) if canary else None
        self._was_paused = False
        self._stopping = False
        signal.signal(signal.SIGTERM, self._on_terminated)
        signal.signal(signal.SIGINT, self._on_terminated)
        leave_note(pod.NO_SUBMITTED_CODE)

    def await_containers(self) -> None:
        if self._is_image:
            self._await_image(self._runners[-1])
        # The kubelet starts containers in order, so the others need little more time once the last has checked in.
        self._await_check_in(self._runners[-1], self._start_timeout)
        for runner in self._runners:
            self._await_check_in(runner, _CHECK_IN_GRACE_SECONDS)
            runner.offer_pipes()
        for runner in self._runners:
            self._await_check_in(runner, _CHECK_IN_GRACE_SECONDS)
            if not runner.sees_pipes():
                raise _not_shared(runner, "FIFOs")
            wrapper = processes.find(runner.pid or 0)
            if wrapper is None or wrapper.group != runner.group or os.access(f"/proc/{runner.pid}/root/", os.X_OK):
                raise Failure(
                    Reason.NOT_ISOLATED,
                    f"The {runner.name} container's files can be read from another container, so nothing was run. "
                    "The cluster's admin should check that no policy or runtime overrides runAsGroup.",
                )

    def containers_wait(self) -> bool:
        """Returns whether every container still waits for its command."""
        return all(runner.checked_in() for runner in self._runners)

    def probe_network_again(self) -> None:
        """Starts the network check anew, so that a pod which has waited does not rely on an old answer."""
        if self._network:
            self._network.restart()

    def network_is_closed(self) -> bool | None:
        return self._network.is_closed() if self._network else None

    def arm(self, seconds: float) -> None:
        TERMINATION_LOG.write_text("")
        self._watchdog = Watchdog(
            seconds + _WATCHDOG_GRACE_SECONDS, self._kill_untrusted, seconds + _KILL_GRACE_SECONDS
        )

    def inspect(self) -> None:
        if self._stopping:
            raise Failure(Reason.INTERFERENCE, _TOLD_TO_STOP)
        if len(processes.pids()) > MAX_PROCESSES:
            raise Failure(Reason.TOO_MANY_PROCESSES, f"The run started over {MAX_PROCESSES} processes. Start fewer.")
        if self._was_paused or any(_was_signalled(runner) for runner in self._runners if runner.name == Role.SCORING):
            raise Failure(
                Reason.INTERFERENCE,
                "The referee or the scorer was killed or paused. Signal only the submission's processes.",
            )

    def disarm(self) -> None:
        if self._watchdog:
            self._was_paused = self._watchdog.cancel()
            self._watchdog = None
            leave_note(pod.NO_SUBMITTED_CODE)

    def _kill_untrusted(self) -> None:
        for runner in self._runners:
            if runner.name != Role.SCORING:
                runner.kill()

    def _await_image(self, runner: ContainerRunner) -> None:
        """Waits for the pull. An image whose links put its own program in the shell's place then gains little time."""
        deadline = time.monotonic() + self._start_timeout
        while (
            not (runner.checked_in() or runner.pid or processes.of_group(runner.group)) and time.monotonic() < deadline
        ):
            time.sleep(0.05)
        self._await_check_in(runner, _IMAGE_CHECK_IN_SECONDS)

    def _await_check_in(self, runner: ContainerRunner, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        diagnosis = PeriodicTask(0.5, lambda: _require_reachable(runner))
        while not runner.checked_in():
            diagnosis.run_if_due()
            if time.monotonic() > deadline and self._is_image:
                raise Failure(Reason.START_FAILED, f"The image did not start. Check that it has nothing at {HOME}.")
            if time.monotonic() > deadline:
                raise Failure(
                    Reason.START_FAILED,
                    f"The {runner.name} container did not start. The organiser should check that its image has sh, "
                    "and that its ENTRYPOINT runs the arguments it is given.",
                )
            time.sleep(0.001 if runner.pid else 0.01)

    def _on_terminated(self, _signal: int, _frame: FrameType | None) -> None:
        # If the cluster sent the signal, the operator sees that in the pod's status and ignores this reason.
        is_first, self._stopping = not self._stopping, True
        # While untrusted code runs, leave it to `inspect`. Raised at a moment of that code's choosing, it could break
        # the work in hand, and the run would fail as Podium's fault.
        if is_first and not self._watchdog:
            raise Failure(Reason.INTERFERENCE, _TOLD_TO_STOP)


def _was_signalled(scoring: ContainerRunner) -> bool:
    if scoring.started:
        return any(member.state == "T" for member in processes.of_group(scoring.group))
    return not scoring.checked_in()


def _require_reachable(runner: ContainerRunner) -> None:
    """Fails if the container has started and will never check in, so that the run does not wait for its time-out."""
    if runner.is_cut_off():
        raise _not_shared(runner, "files")
    if runner.pid == 1:
        raise _not_shared(runner, "processes")
    if runner.pid and processes.find(runner.pid) is None:
        raise Failure(
            Reason.START_FAILED,
            f"The {runner.name} container ended before it was given its command, or its processes are hidden. "
            "The organiser should check its memory limit, and pod.runtimeClassName.",
        )


def _not_shared(runner: ContainerRunner, what: str) -> Failure:
    return Failure(
        Reason.START_FAILED,
        f"The {runner.name} container does not share {what} with the referee, so nothing was run. "
        "A sandbox such as gVisor causes that. The organiser should choose another pod.runtimeClassName.",
    )


def leave_note(text: str) -> None:
    """Writes the termination message that stands if the referee dies. A full disk is reported elsewhere."""
    with suppress(OSError):
        TERMINATION_LOG.write_text(text)
