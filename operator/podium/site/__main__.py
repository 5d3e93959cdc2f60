"""Starts the site's web server, and the watches that fill its cache."""

import asyncio
import logging
import os
from pathlib import Path

import uvicorn

from podium.api import public
from podium.api.settings import PORT
from podium.contract import volume
from podium.kube.api import connect
from podium.kube.store import collect_garbage_rarely
from podium.site.app import TIMEOUTS, create_app
from podium.site.cache import SiteCache
from podium.site.state import SiteState
from podium.site.uploading import remove_abandoned_regularly


async def serve() -> None:
    async with connect() as api:
        cache = SiteCache(api, api.default_namespace, os.environ["PODIUM_COMPETITION"])
        app = create_app(SiteState(cache, Path(volume.MOUNT), Path(public.MOUNT)))
        # The access log is off, because a URL can hold a draft's key or a ticket.
        config = uvicorn.Config(app, "", PORT, access_log=False, proxy_headers=False, **TIMEOUTS)
        work = uvicorn.Server(config).serve(), cache.follow(), remove_abandoned_regularly(Path(volume.MOUNT))
        tasks = [asyncio.create_task(coroutine) for coroutine in work]
        # The process ends when any task does, so that it never answers from a cache that has stopped.
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        done.pop().result()


os.umask(0o002)
logging.basicConfig(level=logging.INFO)
collect_garbage_rarely()
asyncio.run(serve())
