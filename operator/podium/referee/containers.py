"""Runs a program in another container of the pod, through the shell wrapper that waits there."""

import os
import signal
import time
from contextlib import suppress
from pathlib import Path

from podium.contract import pod
from podium.referee import processes

_KILLED = 128 + signal.SIGKILL


class ContainerRunner:
    """Controls one container's wrapper, with signals and with files in its control folder."""

    tmp = "/tmp"
    has_own_home = True

    def __init__(self, name: str, group: int, work: Path, root: str) -> None:
        self.name, self.group, self.root = name, group, root
        self.pid: int | None = None
        self.started = False
        self._control = work / name / pod.CONTROL
        self._pipes: dict[str, int] = {}
        self._exit_code: int | None = None

    def checked_in(self) -> bool:
        """Returns whether the wrapper has written its PID and stopped itself to wait for a script."""
        with suppress(FileNotFoundError, ValueError):
            self.pid = self.pid or int((self._control / "pid").read_text())
        wrapper = processes.find(self.pid) if self.pid else None
        return wrapper is not None and wrapper.state == "T"

    def start(self, script: str) -> dict[str, int]:
        for name in ("stdout", "stderr", "exit"):
            os.mkfifo(self._control / name)
            # Open it for writing too, so that it never reads as ended and the wrapper never blocks on opening it.
            self._pipes[name] = os.open(self._control / name, os.O_RDWR | os.O_NONBLOCK)
        (self._control / "script").write_text(script, "utf-8")
        self.started = True
        if self.pid and self._wrapper_alive():
            os.kill(self.pid, signal.SIGCONT)
        return {name: self._pipes[name] for name in ("stdout", "stderr")}

    def exit_code(self) -> int | None:
        if self._exit_code is None:
            alive = self._wrapper_alive()  # check this first, since the wrapper writes its code and then exits
            try:
                text = os.read(self._pipes["exit"], 16).strip()
                self._exit_code = int(text) if text.isdigit() else 1
            except BlockingIOError:
                self._exit_code = None if alive else _KILLED
        return self._exit_code

    def wake_descriptors(self) -> list[int]:
        return [self._pipes["exit"]]

    def stop(self) -> None:
        if not self.started and self.checked_in():
            self.start("exit 0")
            self._exit_code = 0
        # Give the wrapper a moment to exit by itself, so that its container shows as Completed.
        deadline = time.monotonic() + (0.2 if self._exit_code is not None else 0)
        while self._wrapper_alive() and time.monotonic() < deadline:
            time.sleep(0.002)
        # Kill until three scans in a row find nothing: one scan can miss a process that forks and exits meanwhile.
        empty_scans = 0
        while empty_scans < 3:
            members = processes.of_group(self.group)
            empty_scans = 0 if members else empty_scans + 1
            for member in members:
                with suppress(ProcessLookupError):
                    os.kill(member.pid, signal.SIGKILL)
            if members:
                time.sleep(0.005)

    def _wrapper_alive(self) -> bool:
        wrapper = processes.find(self.pid) if self.pid else None
        return wrapper is not None and wrapper.group == self.group
