"""Runs one replica of the operator: it keeps its cache filled, waits for the Lease, and then reconciles."""

import asyncio
import logging
import os
import sys
from contextlib import AsyncExitStack
from typing import NoReturn, Self

from prometheus_client import REGISTRY

from podium.controller import endpoints, metrics
from podium.controller.cache import Cache
from podium.controller.canary import CanaryAddress
from podium.controller.clock import Clock
from podium.controller.context import Context
from podium.controller.environment import Environment
from podium.controller.gauges import Gauges
from podium.controller.lease import Lease
from podium.controller.manager import Manager
from podium.controller.sites import Sites
from podium.controller.watches import Watches
from podium.kube.api import Api, connect
from podium.kube.proxy import NO_LIMIT
from podium.kube.store import collect_garbage_rarely

RESTART_DELAY_SECONDS = 1

log = logging.getLogger(__name__)


class Replica:
    """The parts of one operator process, between Kopf's startup and its cleanup."""

    def __init__(self, api: Api, environment: Environment) -> None:
        settings, cache, clock = environment.settings, Cache(), Clock()
        api.on_error = lambda error: metrics.API_ERRORS.labels(error.status).inc()
        self.watches = Watches(api, cache, settings.watch_namespaces, clock)
        self._lease = Lease(api, environment.lease_namespace, environment.lease_name, environment.identity)
        self._canary = CanaryAddress(settings.service)
        self._in_pod = environment.in_pod
        self._sites = Sites(Sites.IN_CLUSTER if environment.in_pod else None)  # a Service has no address elsewhere
        context = Context(settings, clock, api, cache, self.watches, lambda: self._lease.held, self._sites)
        self._manager = Manager(context, self._canary)
        self._free_space, self._standby = context.free_space, context.standby
        REGISTRY.register(
            Gauges(cache, self._manager.dispatcher, self._is_acting, clock, self._free_space, self._standby)
        )
        self._tasks: list[asyncio.Task[None]] = []
        self._connections = AsyncExitStack()

    @classmethod
    async def start(cls, environment: Environment) -> Self:
        """Returns once Kopf can begin to watch. The rest goes on in the background."""
        collect_garbage_rarely()
        async with AsyncExitStack() as connections:
            # Each standby pod holds a connection, and must not leave the Lease without one.
            replica = cls(await connections.enter_async_context(connect(max_connections=NO_LIMIT)), environment)
            await connections.enter_async_context(endpoints.serve(replica.watches, environment.in_pod))
            await replica.watches.wait_for_definitions()
            await replica._start_tasks()
            replica._connections = connections.pop_all()
        return replica

    async def stop(self) -> None:
        """Hands over to the next leader, and closes everything."""
        await self._step_down()
        self._tasks += self._standby.connections()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self._connections.aclose()

    def _is_acting(self) -> bool:
        return self._manager.running and self._lease.held

    async def _start_tasks(self) -> None:
        if self._in_pod:
            await self._canary.look_up()
            self._tasks.append(asyncio.create_task(self._canary.keep_fresh()))
        else:
            log.warning("Runs will not check their network: the canary is the operator's pod, and this is not one")
        self._tasks += map(asyncio.create_task, (self._lead(), self.watches.keep_listing()))
        self._tasks.append(asyncio.create_task(self._restart_when_one_ends(list(self._tasks))))

    async def _lead(self) -> None:
        """Waits for the Lease, and reconciles until it is lost."""
        first_list = asyncio.create_task(self.watches.relist_until_done())  # so that it is quick to take over
        self._tasks.append(first_list)
        await self._lease.acquire()
        first_list.cancel()
        leading = [asyncio.create_task(self._lease.keep()), asyncio.create_task(self._reconcile())]
        leading.append(asyncio.create_task(self._free_space.keep_asking(self._sites)))
        self._tasks += leading
        done, _ = await asyncio.wait(leading, return_when=asyncio.FIRST_COMPLETED)
        done.pop().result()  # raises if the task failed
        log.error("Lost the Lease; starting again")

    async def _reconcile(self) -> None:
        await self.watches.relist_until_done()  # picks up the last leader's final writes
        await self._manager.run()

    async def _restart_when_one_ends(self, tasks: list[asyncio.Task[None]]) -> None:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for error in filter(None, (task.exception() for task in done)):
            log.error("A task failed; starting again", exc_info=error)
        await self._step_down()
        await asyncio.sleep(RESTART_DELAY_SECONDS)
        restart_process()

    async def _step_down(self) -> None:
        await self._manager.drain()
        await self._lease.release()


def restart_process() -> NoReturn:
    """Starts this program again in place. All state is in the cluster, and an exit would cost a kubelet's back-off."""
    os.execv(sys.executable, sys.orig_argv)
