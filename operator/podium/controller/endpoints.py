"""/metrics and the health probes."""

import time

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from podium.api.settings import PORT
from podium.controller.watches import Watches


async def serve(watches: Watches) -> web.AppRunner:
    async def metrics(_: web.Request) -> web.Response:
        return web.Response(body=generate_latest(), headers={"Content-Type": CONTENT_TYPE_LATEST})

    async def alive(_: web.Request) -> web.Response:
        if dead := watches.pulse.dead(time.monotonic()):
            names = ", ".join(sorted({resource.plural for resource, _ in dead}))
            return web.Response(status=503, text=f"dead watch: {names}\n")
        return web.Response(text="ok\n")

    async def ready(request: web.Request) -> web.Response:
        return await alive(request) if watches.listed.is_set() else web.Response(status=503, text="listing\n")

    app = web.Application()
    app.add_routes([web.get("/metrics", metrics), web.get("/healthz", alive), web.get("/readyz", ready)])
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, port=PORT).start()
    return runner
