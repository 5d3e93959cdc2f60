"""Elects the one replica that acts, with a Kubernetes Lease."""

import asyncio
import logging
import time
from contextlib import suppress
from datetime import UTC, datetime

from podium.contract.objects import Json
from podium.kube.api import Api, ApiError
from podium.kube.resources import LEASES

_DURATION_SECONDS = 15  # how long after its last renewal another replica may take the Lease
_VALID_SECONDS = 10  # how long the holder acts on one renewal, so that it stops well before another starts
_RENEW_SECONDS = 2
_POLL_SECONDS = 0.5

log = logging.getLogger(__name__)


class Lease:
    """One replica's side of the election. The official client's elector never releases, and can outstay its Lease."""

    def __init__(self, api: Api, namespace: str, name: str, identity: str) -> None:
        self._api, self._namespace, self._name, self._identity = api, namespace, name, identity
        self._stored: Json | None = None
        self._renewed_at = float("-inf")
        # Keeps a renewal from landing after the release, which would leave the Lease with a process that is gone.
        self._writing = asyncio.Lock()
        self._released = False

    @property
    def held(self) -> bool:
        """Whether this replica may act. It goes by the monotonic clock, which runs on while a process is frozen."""
        return time.monotonic() < self._renewed_at + _VALID_SECONDS

    async def acquire(self) -> None:
        """Waits until the Lease is free or has expired, and takes it."""
        last_spec: Json = {}
        changed_at = time.monotonic()
        while True:
            with suppress(ApiError):
                self._stored = await self._api.get(LEASES, self._namespace, self._name, timeout=3)
                spec = self._stored["spec"] if self._stored else {}
                holder = spec.get("holderIdentity")
                if holder and holder not in (self._identity, last_spec.get("holderIdentity")):
                    log.info("Waiting for the Lease, which %s holds", holder)
                if spec != last_spec:
                    last_spec, changed_at = spec, time.monotonic()
                # Take it at once if it has our own name: that was an earlier container of this pod.
                if holder in (None, "", self._identity) or time.monotonic() - changed_at > _DURATION_SECONDS:
                    async with self._writing:
                        if not self._released:
                            await self._write(self._identity)
                            log.info("Took the Lease")
                            return
            await asyncio.sleep(_POLL_SECONDS)

    async def keep(self) -> None:
        """Renews the Lease, and returns when it is lost."""
        while self.held:
            await asyncio.sleep(_RENEW_SECONDS)
            async with self._writing:
                if self.held:
                    await self._renew()

    async def release(self) -> None:
        """Frees the Lease for good, so that the next leader need not wait for it to expire."""
        async with self._writing:
            self._released = True
            if self.held:
                self._renewed_at = float("-inf")
                with suppress(ApiError):
                    if await self._is_ours():
                        await self._write("")

    async def _renew(self) -> None:
        try:
            await self._write(self._identity)
        except ApiError as error:
            log.warning("Could not renew the Lease: %s", error)
            with suppress(ApiError):
                if not await self._is_ours():
                    self._renewed_at = float("-inf")

    async def _is_ours(self) -> bool:
        self._stored = await self._api.get(LEASES, self._namespace, self._name, timeout=2)
        return self._stored is not None and self._stored["spec"].get("holderIdentity") == self._identity

    async def _write(self, holder: str) -> None:
        started = time.monotonic()
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        spec = {"holderIdentity": holder, "leaseDurationSeconds": _DURATION_SECONDS, "renewTime": now}
        if self._stored:
            self._stored = await self._api.replace(LEASES, self._namespace, self._stored | {"spec": spec}, timeout=3)
        else:
            lease = {"metadata": {"name": self._name}, "spec": spec}
            self._stored = await self._api.create(LEASES, self._namespace, lease, timeout=3)
        if holder:
            self._renewed_at = started
