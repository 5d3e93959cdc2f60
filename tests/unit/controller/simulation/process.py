"""Runs the real operator, from its cache to its reconcilers, against the in-memory API."""

import asyncio
from collections import deque

from podium.controller.cache import Cache
from podium.controller.canary import CanaryAddress
from podium.controller.context import Context
from podium.controller.manager import Manager
from podium.controller.watches import Watches
from tests.unit.controller.simulation.api import InMemoryApi


class OperatorProcess:
    """One leader, from its start to its crash. The test plays Kopf, and so decides how far each watch lags."""

    def __init__(self, server, loop, clock, settings):
        self._server, self._loop, self._alive = server, loop, True
        self.api, cache = InMemoryApi(server), Cache()
        self._watches = Watches(self.api, cache, [], clock)
        context = Context(settings, clock, self.api, cache, self._watches, is_leader=lambda: self._alive)
        self._manager = Manager(context, CanaryAddress(settings.service))
        self.undelivered = {resource: deque() for resource in cache.stores}
        server.watchers.append(self._note_event)
        self._task = loop.create_task(self._run())
        loop.advance()

    async def _run(self):
        await self._watches.relist_until_done()
        await asyncio.gather(self._manager.run(), self._watches.keep_listing())

    def _note_event(self, resource, event):
        if resource in self.undelivered:
            self.undelivered[resource].append(event)

    def deliver(self, resource, count=None):
        """Delivers the next events of one watch, or all of them."""
        events = self.undelivered[resource]
        for _ in range(len(events) if count is None else min(count, len(events))):
            self._loop.call_soon(self._watches.receive, resource, events.popleft())
        self._loop.advance()

    def catch_up(self, lagging=()):
        """Serves requests, and delivers the events of all but the `lagging` watches, until the operator is idle."""
        for _ in range(1000):
            for request in (requests := self.api.in_flight):
                request.serve()
            behind = [resource for resource, events in self.undelivered.items() if events and resource not in lagging]
            for resource in behind:
                self.deliver(resource)
            self._loop.advance()
            if not requests and not behind and not self.api.in_flight:
                assert not self._task.done(), self._task.exception()
                return
        raise AssertionError("The operator never stops sending requests.")

    def crash(self):
        """Ends the process. Returns the requests that it had sent, which may yet reach the server."""
        requests, self._alive = self.api.in_flight, False
        self._server.watchers.remove(self._note_event)
        self._task.cancel()
        self._loop.advance()
        assert self._task.done()
        return requests
