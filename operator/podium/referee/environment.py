"""What differs between a run in a pod and a run on this machine."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from podium.contract.views import Role, Slot


class ProgramRunner(Protocol):
    """Where one program runs."""

    root: str  # the layout's root, as the program sees it
    tmp: str
    has_own_home: bool  # whether $HOME belongs to this run

    def start(self, script: str) -> dict[str, int]:
        """Runs a shell script, and gives the descriptors of its stdout and stderr."""

    def exit_code(self) -> int | None:
        """As a shell gives it: 128 + N after signal N."""

    def wake_descriptors(self) -> list[int]:
        """Descriptors that become readable when the program ends."""

    def stop(self) -> None:
        """Returns once the program and all that it forked are gone."""


class Guard(Protocol):
    """Watches over a pod while untrusted code runs. Each call may raise a Failure."""

    def await_containers(self) -> None:
        """Returns once every program is ready to start."""

    def network_is_closed(self) -> bool | None:
        """None if that was not checked."""

    def arm(self, seconds: float) -> None:
        """Untrusted code is about to run for at most this long."""

    def inspect(self) -> None: ...

    def disarm(self) -> None: ...


@dataclass(frozen=True)
class RunEnvironment:
    work: Path
    sources: Mapping[Slot, Path]
    results: Path  # the Submission's folder, which holds one folder for each run
    run_name: str
    runners: Mapping[Role, ProgramRunner]
    guard: Guard | None = None
    echo_logs: bool = False
    warn: Callable[[str], None] = print

    @property
    def run_folder(self) -> Path:
        return self.results / self.run_name
