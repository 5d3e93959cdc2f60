"""Checks whether the pod's network is closed, by trying to reach the operator's own Service (the canary)."""

import select
import socket
import time
from contextlib import closing, suppress
from enum import Enum, auto

from podium.contract import pod
from podium.contract.plan import Canary
from podium.contract.reasons import Failure, Reason

# The Service picks a replica for each connection, and may pick one on a dead node. So a probe that gets nowhere with
# its first connections opens many: with one of two replicas dead, all 32 miss the other once in 4 billion probes.
_FIRST_CONNECTIONS = 2
_ALL_CONNECTIONS = 32
_FIRST_CONNECT_SECONDS = 0.01
_QUICK_PROBE_SECONDS = 0.25
_THOROUGH_PROBE_SECONDS = 1.5
_ANSWER_SECONDS = 5
_CLOSING_TIMEOUT_SECONDS = 30

_REQUEST = f"GET {pod.CANARY_PATH} HTTP/1.1\r\nHost: podium\r\nConnection: close\r\n\r\n".encode()
_ANSWERS = (pod.CANARY_ANSWER.encode(), b"404: Not Found")  # the second is an older release's operator's
_REPLY_BYTES = 4096


class _Network(Enum):
    """What a probe found."""

    OPEN = auto()
    CLOSED = auto()
    # Something accepted the connection, but the canary did not answer. A mesh's proxy does that at the pod's end if
    # the network is closed, and at the operator's end if it is open.
    UNKNOWN = auto()


class _Probe:
    """Starts connections to the canary, and leaves them to complete while the referee does other work."""

    def __init__(self, canary: Canary) -> None:
        self._address = canary.host, canary.port
        self._sockets: list[socket.socket] = []
        self._connecting: list[socket.socket] = []
        self._replies: dict[socket.socket, bytes] = {}  # of the connections that have been asked, and are still open
        self._connected = False
        self._open(_FIRST_CONNECTIONS)
        if not self.connects_within(_FIRST_CONNECT_SECONDS):
            self._open(_ALL_CONNECTIONS)

    def close(self) -> None:
        for connection in self._sockets:
            connection.close()

    def connects_within(self, seconds: float) -> bool:
        """Returns whether a connection succeeds within `seconds` of the last one's start."""
        while not self._connected and self._wait(self._start_time + seconds):
            pass
        return self._connected

    def is_answered(self) -> bool:
        """Returns whether the canary itself answers."""
        if self._answers_by(time.monotonic() + _QUICK_PROBE_SECONDS):
            return True
        self._open(_ALL_CONNECTIONS)  # the first ones may have reached a replica that hangs
        return self._answers_by(time.monotonic() + _ANSWER_SECONDS)

    def _open(self, total: int) -> None:
        while len(self._sockets) < total:
            connection = socket.socket(socket.AF_INET6 if ":" in self._address[0] else socket.AF_INET)
            connection.setblocking(False)
            connection.connect_ex(self._address)
            self._sockets.append(connection)
            self._connecting.append(connection)
        self._start_time = time.monotonic()

    def _answers_by(self, deadline: float) -> bool:
        while not any(answer in reply for reply in self._replies.values() for answer in _ANSWERS):
            if not self._wait(deadline):
                return False
        return True

    def _wait(self, deadline: float) -> bool:
        """Sends requests and reads replies as connections become ready. Returns False if none does in time."""
        if not (self._connecting or self._replies):
            return False
        readable, writable, _ = select.select(self._replies, self._connecting, [], max(0, deadline - time.monotonic()))
        for connection in writable:
            self._connecting.remove(connection)
            try:
                connection.send(_REQUEST)
                self._replies[connection] = b""
                self._connected = True
            except ConnectionResetError:  # it was accepted first, unlike one that is refused
                self._connected = True
            except OSError:
                pass
        for connection in readable:
            reply, data = self._replies.pop(connection), b""
            with suppress(OSError):
                data = connection.recv(_REPLY_BYTES)
            if data and len(reply) < _REPLY_BYTES:
                self._replies[connection] = reply + data
        return bool(readable or writable)


class NetworkCheck:
    """Probes the canary. A closed network shows only as a timeout, so the first probe runs while containers start."""

    def __init__(self, canary: Canary) -> None:
        self._canary = canary
        self._seconds = _THOROUGH_PROBE_SECONDS if canary.required else _QUICK_PROBE_SECONDS
        self._first_probe = _Probe(canary) if canary.host else None

    def restart(self) -> None:
        """Replaces the first probe with a new one."""
        if self._first_probe:
            self._first_probe.close()
            self._first_probe = _Probe(self._canary)

    def is_closed(self) -> bool | None:
        """Returns whether the network is closed, or None if that cannot be told. If it is required, waits for it."""
        if self._first_probe is None:
            if self._canary.required:
                raise _not_isolated("could not be checked")
            return None
        deadline = time.monotonic() + _CLOSING_TIMEOUT_SECONDS
        with closing(self._first_probe) as first:
            if not first.connects_within(self._seconds):
                return True
        # Probe again: the NetworkPolicy may have taken effect since.
        while (network := self._probe()) is not _Network.CLOSED:
            if not self._canary.required:
                return False if network is _Network.OPEN else None
            if time.monotonic() < deadline:
                time.sleep(0.25)
            elif network is _Network.OPEN:
                raise _not_isolated(f"was still open after {_CLOSING_TIMEOUT_SECONDS} s")
            else:
                raise Failure(
                    Reason.NETWORK_NOT_ISOLATED,
                    "The pod's network could not be checked, so nothing was run: a connection to the operator was "
                    "accepted, but the operator did not answer. "
                    "The cluster's admin should keep both pods out of any service mesh or proxy.",
                )
        return True

    def _probe(self) -> _Network:
        with closing(_Probe(self._canary)) as probe:
            if not probe.connects_within(self._seconds):
                return _Network.CLOSED
            return _Network.OPEN if probe.is_answered() else _Network.UNKNOWN


def _not_isolated(why: str) -> Failure:
    return Failure(
        Reason.NETWORK_NOT_ISOLATED,
        f"The pod's network {why}, so nothing was run. "
        "The cluster's admin should use a network plugin that enforces NetworkPolicy.",
    )
