"""One operator acts at a time: the one that holds the Lease."""

import asyncio
import logging
import time
from contextlib import suppress
from datetime import UTC, datetime

from podium.contract.objects import Json
from podium.kube.api import Api, ApiError
from podium.kube.resources import LEASES

DURATION = 15
# We stop acting well before anyone else may start.
_VALID_FOR = 10
_RENEW_EVERY = 2
_LOOK_EVERY = 0.5

log = logging.getLogger(__name__)


class Lease:
    def __init__(self, api: Api, namespace: str, name: str, identity: str) -> None:
        self._api, self._namespace, self._name, self._identity = api, namespace, name, identity
        self._stored: Json | None = None
        self._renewed = float("-inf")
        # A write that crossed the release would leave the Lease with a process that is gone.
        self._writing = asyncio.Lock()
        self._released = False

    @property
    def held(self) -> bool:
        """By this process's own clock, which also runs while the process is frozen."""
        return time.monotonic() < self._renewed + _VALID_FOR

    async def acquire(self) -> None:
        seen, since = None, time.monotonic()
        while True:
            with suppress(ApiError):
                self._stored = await self._api.get(LEASES, self._namespace, self._name, timeout=3)
                spec = self._stored["spec"] if self._stored else {}
                if spec != seen:
                    seen, since = spec, time.monotonic()
                # Our own name is an earlier container of this pod, which is gone.
                if spec.get("holderIdentity") in (None, "", self._identity) or time.monotonic() - since > DURATION:
                    async with self._writing:
                        if not self._released:
                            await self._write(self._identity)
                            log.info("Took the Lease")
                            return
            await asyncio.sleep(_LOOK_EVERY)

    async def keep(self) -> None:
        """Returns when the Lease is lost."""
        while self.held:
            await asyncio.sleep(_RENEW_EVERY)
            async with self._writing:
                if self.held:
                    await self._renew()

    async def release(self) -> None:
        async with self._writing:
            self._released = True
            if self.held:
                self._renewed = float("-inf")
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
                    self._renewed = float("-inf")

    async def _is_ours(self) -> bool:
        self._stored = await self._api.get(LEASES, self._namespace, self._name, timeout=2)
        return self._stored is not None and self._stored["spec"].get("holderIdentity") == self._identity

    async def _write(self, holder: str) -> None:
        started = time.monotonic()
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        spec = {"holderIdentity": holder, "leaseDurationSeconds": DURATION, "renewTime": now}
        if self._stored:
            self._stored = await self._api.replace(LEASES, self._namespace, self._stored | {"spec": spec}, timeout=3)
        else:
            lease = {"metadata": {"name": self._name}, "spec": spec}
            self._stored = await self._api.create(LEASES, self._namespace, lease, timeout=3)
        if holder:
            self._renewed = started
