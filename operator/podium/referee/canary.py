"""Checks whether the pod's network is closed, by trying to reach the operator's own Service (the canary)."""

import select
import socket
import time

from podium.contract.plan import Canary
from podium.contract.reasons import Failure, Reason

# A probe opens several connections, so that one replica being down does not look like a closed network.
_CONNECTIONS = 4
_QUICK_PROBE_SECONDS = 0.25
_THOROUGH_PROBE_SECONDS = 1.5
_CLOSING_TIMEOUT_SECONDS = 30


class _Probe:
    """Starts connections to the canary without waiting for them."""

    def __init__(self, host: str, port: int) -> None:
        self._start_time = time.monotonic()
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self._sockets = [socket.socket(family) for _ in range(_CONNECTIONS)]
        for connection in self._sockets:
            connection.setblocking(False)
            connection.connect_ex((host, port))

    def connects_within(self, seconds: float) -> bool:
        """Returns whether a connection succeeds within `seconds` of the probe's creation."""
        pending = list(self._sockets)
        try:
            while pending and (finished := select.select([], pending, [], self._seconds_left(seconds))[1]):
                if any(map(_is_connected, finished)):
                    return True
                pending = [connection for connection in pending if connection not in finished]
            return False
        finally:
            for connection in self._sockets:
                connection.close()

    def _seconds_left(self, seconds: float) -> float:
        return max(0, self._start_time + seconds - time.monotonic())


def _is_connected(connection: socket.socket) -> bool:
    try:
        connection.getpeername()
    except OSError:
        return False
    return True


class NetworkCheck:
    """Probes the canary. A closed network shows only as a timeout, so the first probe runs while containers start."""

    def __init__(self, canary: Canary) -> None:
        self._canary = canary
        self._first_probe = _Probe(canary.host, canary.port) if canary.host else None

    def is_closed(self) -> bool | None:
        """Returns whether the network is closed, or None if the canary has no address."""
        canary = self._canary
        if canary.required:
            return self._await_closed()
        if self._first_probe is None:
            return None
        # If the first probe connected, probe again: the NetworkPolicy may have taken effect since.
        is_open = self._first_probe.connects_within(_QUICK_PROBE_SECONDS)
        return not (is_open and _Probe(canary.host, canary.port).connects_within(_QUICK_PROBE_SECONDS))

    def _await_closed(self) -> bool:
        probe, deadline = self._first_probe, time.monotonic() + _CLOSING_TIMEOUT_SECONDS
        while probe and time.monotonic() < deadline:
            if not probe.connects_within(_THOROUGH_PROBE_SECONDS):
                return True
            time.sleep(0.25)
            probe = _Probe(self._canary.host, self._canary.port)
        why = f"was still open after {_CLOSING_TIMEOUT_SECONDS} s" if probe else "could not be checked"
        raise Failure(
            Reason.NETWORK_NOT_ISOLATED,
            f"The pod's network {why}, so nothing was run. "
            "The cluster's admin should use a network plugin that enforces NetworkPolicy.",
        )
