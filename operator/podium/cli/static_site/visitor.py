"""Reaches a Competition's site as an anonymous visitor, through a command in its pod.

That needs no Ingress, and no right beyond the organisers' Role. The API server's service proxy would need one, and it
rewrites the links in HTML.
"""

import asyncio
import inspect
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from podium.api.settings import PORT
from podium.cli.errors import CommandError
from podium.cli.static_site import relay
from podium.contract import labels
from podium.contract.objects import Json
from podium.kube.api import Api
from podium.kube.execute import Exit, execute
from podium.kube.resources import PODS

_TRIES = 6
_LONGEST_PAUSE_SECONDS = 60
_CLOSING_SECONDS = 5


@dataclass(frozen=True)
class Reply:
    """Holds the status and the headers of an answer."""

    status: int
    headers: dict[str, str]  # by lower-case name

    @property
    def media_type(self) -> str:
        return self.headers.get("content-type", "").partition(";")[0].strip()


async def find_pod(api: Api, ns: str, competition: Json) -> str:
    """Returns the name of the site's newest ready pod, or says why a visitor would see nothing."""
    name = competition["metadata"]["name"]
    if competition["spec"].get("site") is None:
        raise CommandError(f"Competition {name} has no site. To give it one, set `site: {{}}` in its spec.")
    if competition["spec"].get("visibility") == "Draft":
        raise CommandError(f"Competition {name} is a draft, so visitors see nothing. Set `visibility: Public` first.")
    selector = f"{labels.ROLE}=site,{labels.COMPETITION}={name}"
    if not (ready := [pod["metadata"] async for pod in api.list(PODS, ns, selector) if _is_ready(pod)]):
        raise CommandError(
            f"The site of Competition {name} is not up. See why with `kubectl get pods -n {ns} -l {selector}`."
        )
    return str(max(ready, key=lambda metadata: metadata["creationTimestamp"])["name"])


def _is_ready(pod: Json) -> bool:
    conditions = {each["type"]: each["status"] for each in pod.get("status", {}).get("conditions", [])}
    return conditions.get("Ready") == "True" and "deletionTimestamp" not in pod["metadata"]


class Visitor:
    """A Visitor asks for one address at a time, so that it takes little from the site's other visitors."""

    def __init__(self, api: Api, ns: str, pod: str) -> None:
        self._addresses: asyncio.Queue[str] = asyncio.Queue()
        self._answers = asyncio.StreamReader()
        command = ["python", "-I", "-c", f"{inspect.getsource(relay)}\nmain()", str(PORT)]
        self._relay: asyncio.Task[Exit] = asyncio.create_task(
            execute(api, ns, pod, "site", command, self._answers.feed_data, self._lines())
        )
        self._relay.add_done_callback(lambda _: self._answers.feed_eof())

    async def get(self, address: str, body: Path) -> Reply:
        """Saves the answer's body in a file. It waits and asks again if the site tells it to."""
        for _ in range(_TRIES - 1):
            reply = await self._get_once(address, body)
            if reply.status not in (429, 503) or "retry-after" not in reply.headers:
                return reply
            await asyncio.sleep(min(int(reply.headers["retry-after"]), _LONGEST_PAUSE_SECONDS))
        return await self._get_once(address, body)

    async def close(self) -> None:
        self._addresses.put_nowait("")
        with suppress(Exception):  # get() has reported any failure that matters
            await asyncio.wait_for(self._relay, _CLOSING_SECONDS)

    async def _lines(self) -> AsyncIterator[bytes]:
        while address := await self._addresses.get():
            yield f"{address}\n".encode()
        yield b"\n"

    async def _get_once(self, address: str, body: Path) -> Reply:
        self._addresses.put_nowait(address)
        try:
            reply = Reply(**json.loads(await self._answers.readuntil()))
            with body.open("wb") as file:
                while size := int(await self._answers.readuntil()):
                    file.write(await self._answers.readexactly(size))
        except asyncio.IncompleteReadError:
            ended = await self._relay
            cause = (ended.stderr.strip().rpartition("\n")[2] or ended.message).rstrip(".")
            raise CommandError(f"The site stopped answering: {cause}. Try again when it is up.") from None
        return reply


@asynccontextmanager
async def visiting(api: Api, ns: str, pod: str) -> AsyncIterator[Visitor]:
    visitor = Visitor(api, ns, pod)
    try:
        yield visitor
    finally:
        await visitor.close()
