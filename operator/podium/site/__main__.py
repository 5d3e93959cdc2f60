"""The site's process."""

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
from podium.site.app import create_app
from podium.site.cache import SiteCache
from podium.site.context import Site


async def serve() -> None:
    async with connect() as api:
        catalogue = SiteCache(api, api.default_namespace, os.environ["PODIUM_COMPETITION"])
        app = create_app(Site(catalogue, Path(volume.MOUNT), Path(public.MOUNT)))
        # No access log: addresses can hold a draft's key, or a ticket.
        config = uvicorn.Config(app, "", PORT, access_log=False, proxy_headers=False, timeout_graceful_shutdown=50)
        tasks = [asyncio.create_task(work) for work in (uvicorn.Server(config).serve(), catalogue.follow())]
        # A site whose cache has stopped must not go on answering from it.
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        done.pop().result()


os.umask(0o002)
logging.basicConfig(level=logging.INFO)
collect_garbage_rarely()
asyncio.run(serve())
