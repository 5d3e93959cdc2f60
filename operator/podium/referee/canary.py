"""Finds out whether the pod's network is closed, by trying to reach the operator's own Service."""

import select
import socket
import time

from podium.contract.plan import Canary
from podium.contract.reasons import Failure, Reason

# Several, so that one replica being down does not look like a closed network.
_CONNECTIONS = 4
_QUICK_SECONDS = 0.25
_SURE_SECONDS = 1.5
_PATIENCE_SECONDS = 30


class _Probe:
    def __init__(self, host: str, port: int) -> None:
        self._began = time.monotonic()
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self._sockets = [socket.socket(family) for _ in range(_CONNECTIONS)]
        for one in self._sockets:
            one.setblocking(False)
            one.connect_ex((host, port))

    def gets_through(self, seconds: float) -> bool:
        """Waits until the probe is this old, at most."""
        pending = list(self._sockets)
        try:
            while pending and (done := select.select([], pending, [], self._left(seconds))[1]):
                if any(map(_is_connected, done)):
                    return True
                pending = [one for one in pending if one not in done]
            return False
        finally:
            for one in self._sockets:
                one.close()

    def _left(self, seconds: float) -> float:
        return max(0, self._began + seconds - time.monotonic())


def _is_connected(connection: socket.socket) -> bool:
    try:
        connection.getpeername()
    except OSError:
        return False
    return True


class NetworkCheck:
    """It probes as soon as it is made, so that the silence of a closed network passes while containers start."""

    def __init__(self, canary: Canary) -> None:
        self._canary = canary
        self._first = _Probe(canary.host, canary.port) if canary.host else None

    def is_closed(self) -> bool | None:
        """None if there is no canary to ask."""
        canary = self._canary
        if canary.required:
            return self._await_closed()
        if self._first is None:
            return None
        # If it got through, the policy may have come since.
        is_open = self._first.gets_through(_QUICK_SECONDS)
        return not (is_open and _Probe(canary.host, canary.port).gets_through(_QUICK_SECONDS))

    def _await_closed(self) -> bool:
        probe, deadline = self._first, time.monotonic() + _PATIENCE_SECONDS
        while probe and time.monotonic() < deadline:
            if not probe.gets_through(_SURE_SECONDS):
                return True
            time.sleep(0.25)
            probe = _Probe(self._canary.host, self._canary.port)
        why = f"was still open after {_PATIENCE_SECONDS} s" if probe else "could not be checked"
        raise Failure(
            Reason.NETWORK_NOT_ISOLATED,
            f"The pod's network {why}, so nothing was run. "
            "The cluster's admin should use a network plugin that enforces NetworkPolicy.",
        )
