"""The operator's process."""

import asyncio
import logging
import os
import signal
import sys

from prometheus_client import REGISTRY

from podium.api import settings as chart
from podium.api.settings import Settings
from podium.controller import endpoints, logs, metrics
from podium.controller.cache import Cache
from podium.controller.canary import CanaryAddress
from podium.controller.cluster import Cluster
from podium.controller.gauges import Gauges
from podium.controller.lease import Lease
from podium.controller.loop import Loop
from podium.controller.watches import Watches
from podium.kube.api import connect
from podium.kube.store import collect_garbage_rarely

log = logging.getLogger("podium.controller")


async def operate(settings: Settings) -> None:
    async with connect() as api:
        api.on_error = lambda error: metrics.API_ERRORS.labels(error.status).inc()
        cache = Cache()
        watches = Watches(api, cache, settings.watch_namespaces)
        lease = Lease(api, os.environ["POD_NAMESPACE"], os.environ["LEASE_NAME"], os.environ["POD_NAME"])
        canary = CanaryAddress(settings.service)
        loop = Loop(Cluster(api, cache, watches, lease), settings, canary)
        REGISTRY.register(Gauges(cache, loop.dispatcher, lambda: loop.running and lease.held))
        await endpoints.serve(watches)

        async def lead() -> None:
            warming = asyncio.create_task(watches.relist_until_done())
            await lease.acquire()
            warming.cancel()
            keeping = asyncio.create_task(lease.keep())
            working = asyncio.create_task(work())
            await asyncio.wait([keeping, working], return_when=asyncio.FIRST_COMPLETED)
            log.error("Lost the Lease; starting again", exc_info=working.exception() if working.done() else None)

        async def work() -> None:
            await watches.relist_until_done()  # the last leader's final writes
            await loop.run()

        await watches.await_definitions()
        await canary.look_up()
        kopf = asyncio.create_task(watches.run_kopf())
        # Kopf takes over these signals as it starts, and on them cancels every task. We want to finish and hand over.
        await asyncio.sleep(0.05)
        stop = asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        tasks = [kopf, *map(asyncio.create_task, (lead(), watches.keep_listing(), canary.keep_fresh(), _until(stop)))]
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in done:
            if not task.cancelled() and task.exception():
                log.error("Stopping", exc_info=task.exception())
        await loop.drain()
        await lease.release()
        if stop.is_set():
            os._exit(0)
        # All state is in the cluster. Starting afresh in place spares the kubelet's growing back-off.
        await asyncio.sleep(1)
        os.execv(sys.executable, sys.orig_argv)


async def _until(event: asyncio.Event) -> None:
    await event.wait()


def main() -> None:
    settings = Settings.model_validate_json(os.environ[chart.VARIABLE])
    logs.configure(settings.log_level)
    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))  # as PID 1, we would ignore it while starting
    collect_garbage_rarely()
    asyncio.run(operate(settings))


main()
