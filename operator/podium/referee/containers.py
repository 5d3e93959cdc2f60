"""Runs a program in another container of the pod, through the shell wrapper that waits there."""

import os
import signal
import time
from contextlib import suppress
from pathlib import Path

from podium.contract import pod
from podium.referee import processes
from podium.referee.environment import MemoryKill

_KILLED = 128 + signal.SIGKILL
_WRAPPER_EXIT_SECONDS = 0.2


class ContainerRunner:
    """Controls one container's wrapper, with signals and with files in its control folder."""

    tmp = "/tmp"
    has_own_home = True

    def __init__(self, name: str, group: int, work: Path, root: str) -> None:
        self.name, self.group, self.root = name, group, root
        self.pid: int | None = None
        self.started = False
        self.memory_kill: MemoryKill | None = None
        self._control = work / name / pod.CONTROL
        self._pipes: dict[str, int] = {}
        self._exit_code: int | None = None
        self._killed = False  # by the referee

    def checked_in(self) -> bool:
        """Returns whether the wrapper has written its PID and stopped itself to wait for a script."""
        with suppress(FileNotFoundError, ValueError):
            self.pid = self.pid or int((self._control / "pid").read_text())
        wrapper = processes.find(self.pid) if self.pid else None
        return wrapper is not None and wrapper.state == "T"

    def is_cut_off(self) -> bool:
        """Returns whether the wrapper waits, but cannot check in because the referee does not see its files."""
        # Look for the process first, since the wrapper writes its PID and then stops.
        is_waiting = any(member.state == "T" for member in processes.of_group(self.group))
        return is_waiting and not self.checked_in() and self.pid is None

    def offer_pipes(self) -> None:
        """Makes the FIFOs, and wakes the wrapper to look for them. It then checks in again."""
        self._open_pipes()
        self._resume()

    def sees_pipes(self) -> bool:
        """Returns the wrapper's answer to `offer_pipes`. Untrusted code could forge it, so ask before that starts."""
        try:
            return (self._control / "pipes").read_text().strip() != pod.NO_PIPES
        except FileNotFoundError:  # an older release's wrapper does not answer
            return True

    def start(self, script: str) -> dict[str, int]:
        self._open_pipes()
        with (self._control / "script").open("x", encoding="utf-8") as file:  # so it follows no link
            file.write(script)
        self.started = True
        self._resume()
        return {name: self._pipes[name] for name in ("stdout", "stderr")}

    def exit_code(self) -> int | None:
        if self._exit_code is None:
            alive = self._wrapper_alive()  # check this first, since the wrapper writes its code and then exits
            try:
                code, _, note = os.read(self._pipes["exit"], 16).strip().partition(b" ")
                self._exit_code = int(code) if code.isdigit() else 1
                self.memory_kill = MemoryKill.COUNTED if note == pod.OOM_KILL.encode() else None
            except BlockingIOError:
                if not alive and not self._killed:
                    self._exit_code, self.memory_kill = _KILLED, MemoryKill.INFERRED
        return self._exit_code

    def wake_descriptors(self) -> list[int]:
        return [self._pipes["exit"]]

    def stop(self) -> None:
        if not self.started and self.checked_in():
            self.start("exit 0")
            self._exit_code = 0
        if self.started:
            if self.exit_code() is None:
                self._kill_members(spared=self.pid)
            # Give the wrapper a moment to report any kill for memory, and to exit so that it shows as Completed.
            deadline = time.monotonic() + _WRAPPER_EXIT_SECONDS
            while self._wrapper_alive() and time.monotonic() < deadline:
                time.sleep(0.002)
            self.exit_code()
        # Kill until three scans in a row find nothing: one scan can miss a process that forks and exits meanwhile.
        empty_scans = 0
        while empty_scans < 3:
            if self.kill():
                empty_scans = 0
                time.sleep(0.005)
            else:
                empty_scans += 1

    def kill(self) -> bool:
        """Kills the container's processes without waiting, so a signal handler may call it. Returns if it had any."""
        self._killed = True
        # The wrapper goes first, or it could report this kill as its program's own end.
        if self.pid and self._wrapper_alive():
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)
        return self._kill_members()

    def _kill_members(self, spared: int | None = None) -> bool:
        members = [member for member in processes.of_group(self.group) if member.pid != spared]
        for member in members:
            with suppress(ProcessLookupError):
                os.kill(member.pid, signal.SIGKILL)
        return bool(members)

    def _open_pipes(self) -> None:
        for name in {"stdout", "stderr", "exit"} - self._pipes.keys():
            os.mkfifo(self._control / name)
            # Open it for writing too, so that it never reads as ended and the wrapper never blocks on opening it.
            self._pipes[name] = os.open(self._control / name, os.O_RDWR | os.O_NONBLOCK | os.O_NOFOLLOW)

    def _resume(self) -> None:
        if self.pid and self._wrapper_alive():
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGCONT)

    def _wrapper_alive(self) -> bool:
        wrapper = processes.find(self.pid) if self.pid else None
        return wrapper is not None and wrapper.group == self.group
