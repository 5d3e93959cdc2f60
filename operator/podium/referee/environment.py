"""Defines what differs between a run in a pod and a run on this machine."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Protocol

from podium.contract.views import Role, Slot


class MemoryKill(Enum):
    """Says how the referee knows that a program was killed for memory."""

    COUNTED = auto()  # its cgroup counted a kill
    INFERRED = auto()  # its container died whole, and left nobody to read the count


class NeedsOwnPod(BaseException):
    """Ends a standby pod's run before any program starts. It is no failure, so nothing may report it as one."""


class ProgramRunner(Protocol):
    """Starts and stops one program, in a container or as a local process."""

    root: str  # the layout's root, as the program sees it
    tmp: str
    has_own_home: bool  # whether $HOME belongs to this run
    memory_kill: MemoryKill | None  # final once `stop` has returned

    def start(self, script: str) -> dict[str, int]:
        """Starts a shell script, and returns the descriptors of its stdout and stderr."""

    def exit_code(self) -> int | None:
        """Returns the code as a shell gives it (128 + N after signal N), or None while the program runs."""

    def wake_descriptors(self) -> list[int]:
        """Returns descriptors that become readable when the program ends."""

    def stop(self) -> None:
        """Returns once the program and all that it forked are gone."""


class Guard(Protocol):
    """Checks a pod's isolation before and while untrusted code runs. Each call may raise a Failure."""

    def await_containers(self) -> None:
        """Returns once every program is ready to start."""

    def network_is_closed(self) -> bool | None:
        """Returns whether the pod's network is closed, or None if that was not checked."""

    def arm(self, seconds: float) -> None:
        """Starts watching for interference from untrusted code, which may run for at most `seconds`."""

    def inspect(self) -> None:
        """Fails the run if it has too many processes, or if one has signalled the referee or the scorer."""

    def disarm(self) -> None:
        """Cancels the timers that `arm` set. Call it once untrusted code is gone, and before the last `inspect`."""


@dataclass(frozen=True)
class RunEnvironment:
    """Holds the folders and the program runners that the referee uses for one run."""

    work: Path
    sources: Mapping[Slot, Path]
    results: Path  # the Submission's folder, which holds one folder for each run
    run_name: str
    runners: Mapping[Role, ProgramRunner]
    guard: Guard | None = None
    echo_logs: bool = False
    warn: Callable[[str], None] = print
    python: str = "python"  # runs a metric
    can_link_submission: bool = True  # not in a standby pod, whose programs have no mount of it

    @property
    def run_folder(self) -> Path:
        return self.results / self.run_name
