"""Lists the pod's processes from its shared /proc. It starts no process or thread to do so."""

import os
from typing import NamedTuple


class Process(NamedTuple):
    """Describes one process. `state` is the letter from /proc, such as T for stopped."""

    pid: int
    state: str
    group: int


def pids() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdigit()]


def find(pid: int) -> Process | None:
    """Returns the process, or None if it has ended."""
    try:
        with open(f"/proc/{pid}/status", "rb") as file:
            status = dict(line.split(b":", 1) for line in file.read().split(b"\n") if b":" in line)
        state, group = status[b"State"].split()[0].decode(), int(status[b"Gid"].split()[0])
        # A process whose first thread has ended shows as a zombie while its other threads run on.
        return None if state in "ZX" and int(status[b"Threads"]) <= 1 else Process(pid, state, group)
    except (OSError, KeyError):
        return None


def of_group(group: int) -> list[Process]:
    return [process for pid in pids() if (process := find(pid)) and process.group == group]
