"""A program's container, driven through the wrapper that it runs."""

import os
import signal
import time
from contextlib import suppress
from pathlib import Path

from podium.contract import pod
from podium.referee import processes

_KILLED = 128 + signal.SIGKILL


class ContainerRunner:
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
        with suppress(FileNotFoundError, ValueError):
            self.pid = self.pid or int((self._control / "pid").read_text())
        wrapper = processes.find(self.pid) if self.pid else None
        return wrapper is not None and wrapper.state == "T"

    def start(self, script: str) -> dict[str, int]:
        for name in ("stdout", "stderr", "exit"):
            os.mkfifo(self._control / name)
            # Opened for writing too, so that it never reads as ended and the wrapper never waits for us.
            self._pipes[name] = os.open(self._control / name, os.O_RDWR | os.O_NONBLOCK)
        (self._control / "script").write_text(script, "utf-8")
        self.started = True
        if self.pid and self._wrapper_alive():
            os.kill(self.pid, signal.SIGCONT)
        return {name: self._pipes[name] for name in ("stdout", "stderr")}

    def exit_code(self) -> int | None:
        if self._exit_code is None:
            alive = self._wrapper_alive()  # before reading, since the wrapper writes and then ends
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
        # A wrapper that ends by itself leaves its container Completed.
        patience = time.monotonic() + (0.2 if self._exit_code is not None else 0)
        while self._wrapper_alive() and time.monotonic() < patience:
            time.sleep(0.002)
        # One look can miss a process that forks and exits as we read.
        quiet_looks = 0
        while quiet_looks < 3:
            members = processes.of_group(self.group)
            quiet_looks = 0 if members else quiet_looks + 1
            for member in members:
                with suppress(ProcessLookupError):
                    os.kill(member.pid, signal.SIGKILL)
            if members:
                time.sleep(0.005)

    def _wrapper_alive(self) -> bool:
        wrapper = processes.find(self.pid) if self.pid else None
        return wrapper is not None and wrapper.group == self.group
