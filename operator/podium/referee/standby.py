"""Keeps a standby pod waiting until the operator gives it a Submission, and then referees that run."""

import importlib
import json
import os
import socket
from contextlib import suppress
from pathlib import Path

from podium.contract import standby, volume
from podium.contract.plan import SOURCES, Plan
from podium.contract.pod import NO_SUBMITTED_CODE
from podium.contract.reasons import Failure, Reason
from podium.contract.standby import Assignment
from podium.referee.environment import NeedsOwnPod
from podium.referee.guard import TERMINATION_LOG, PodGuard, leave_note
from podium.referee.in_pod import Pod

# A run imports these only when it needs them. A standby has the time to do it first.
_NEEDED_LATER = ("store.archive", "store.documents", "store.metadata", "store.unpacking", "store.uploads")


def stand_by(plan: Plan) -> None:
    """Runs the one Submission that the pod is given, if any, and leaves the termination message."""
    pod = Pod(plan)
    leave_note(message := standby.NOT_USED)
    operator = OperatorLine(pod.guard, plan.start_timeout)
    try:
        if given := operator.await_assignment():
            upload = Path(standby.UPLOADS, given.upload) if given.upload else None
            message = pod.run(given.plan, Path(volume.MOUNT, given.results), upload)
    except NeedsOwnPod:
        pass
    except Failure as failure:
        if operator.has_assigned:
            raise
        message = f"{standby.NOT_USED}: {failure.message}".partition("\n")[0]
    TERMINATION_LOG.write_text(message, "utf-8")
    operator.say(message)
    for runner in pod.runners.values():  # a container that waits does not react to the kubelet's SIGTERM
        runner.stop()


class OperatorLine:
    """Holds the pod's one connection. The referee has stopped listening before any submitted code runs."""

    def __init__(self, guard: PodGuard, start_timeout: int) -> None:
        self._guard, self._start_timeout = guard, start_timeout
        self._connection: socket.socket | None = None
        self.has_assigned = False

    def await_assignment(self) -> Assignment | None:
        """Returns None if the operator has gone, or if the pod is no longer as good as a new one."""
        with socket.create_server(("127.0.0.1", standby.PORT)) as listener:
            for module in _NEEDED_LATER:
                importlib.import_module(f"podium.{module}")
            self._guard.await_containers()
            listener.settimeout(self._start_timeout)
            with suppress(TimeoutError):
                self._connection, _ = listener.accept()
        if not (connection := self._connection):
            return None
        connection.settimeout(standby.SILENCE_SECONDS)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        if slot := _moved_source():
            message = f"It cannot follow the path of the {slot} claim. Let Podium's user enter each folder on it."
            raise Failure(Reason.DATA_MISSING, message)
        self.say(standby.READY)
        with suppress(OSError), connection.makefile(encoding="utf-8", newline="\n") as lines:
            for line in lines:
                if not line.endswith("\n") or not self._guard.containers_wait() or _moved_source():
                    break
                if line.strip():
                    self.has_assigned = True
                    leave_note(NO_SUBMITTED_CODE)
                    self.say(standby.TAKEN)
                    return Assignment.loads(line)
                self._guard.probe_network_again()
                self.say(standby.READY)
        return None

    def say(self, line: str) -> None:
        """Sends a line if it can. The operator can do without: it also reads the termination message."""
        if self._connection:
            with suppress(OSError):
                self._connection.sendall(f"{line}\n".encode())


def _moved_source() -> str | None:
    """Names a claim source whose path no longer leads to the folder that is mounted: a new pod would get another."""
    for slot, path in json.loads(os.environ[standby.VARIABLE]).items():
        with suppress(OSError):
            if Path(standby.CLAIMS, slot, path).samefile(Path(SOURCES, slot)):
                continue
        return str(slot)
    return None
