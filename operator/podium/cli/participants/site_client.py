"""Submits and reads boards through a Competition's site, as a participant with no kubeconfig does."""

import asyncio
import os
import secrets
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import parse_qsl, quote, urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
import typer

from podium.api.leaderboard import Column, Row
from podium.cli.errors import CommandError
from podium.cli.status import FINAL_STATES, summary
from podium.cli.terminal import progress_bar, tell
from podium.contract.objects import Json
from podium.contract.reasons import Failure
from podium.kube.proxy import bypasses_proxy, connection_problem, open_session
from podium.rules.board import Board
from podium.store.folders import as_one_file
from podium.store.uploads import check_size

TOKEN_VARIABLE = "PODIUM_TOKEN"
_TRIES = 5
_LONGEST_RETRY_AFTER = 30
T = TypeVar("T")


class SiteClient:
    """Calls a site's JSON API, and retries when the site cannot be reached or asks a read to wait."""

    def __init__(self, session: aiohttp.ClientSession, url: str, token: str) -> None:
        parts = urlsplit(url)
        self._session, self._query = session, dict(parse_qsl(parts.query))
        self._root = f"{parts.scheme}://{parts.netloc}/api/v1"
        self._credentials = {"Authorization": f"Bearer {token}"} if token else {}

    async def board(self, phase: str) -> tuple[Board, str | None]:
        """Returns a Phase's board, and the site's warning about it if there is one."""
        answer = await self._call("GET", f"/phases/{quote(phase, safe='')}/leaderboard")
        columns = [Column.model_validate(column) for column in answer["columns"]]
        rows = [Row.model_validate(row) for row in answer["rows"]]
        return Board(columns, rows, withheld=answer.get("withheld", False)), answer.get("warning")

    async def submit(self, phase: str, path: Path) -> Json:
        """Uploads a file or folder, after checking the token and the Phase's rules. Returns the new Submission."""
        address = f"/phases/{quote(phase, safe='')}"
        await self._call("GET", "/me")
        rules = await self._call("GET", address)
        if rules["refusal"]:
            raise CommandError(rules["refusal"]["message"])
        with tempfile.TemporaryDirectory() as scratch:
            file, filename = as_one_file(path, Path(scratch))
            check_size(size := file.stat().st_size, rules["maxSubmissionBytes"])
            headers = {"Content-Length": str(size), "Idempotency-Key": secrets.token_hex()}
            with progress_bar(f"Uploading {filename}", size) as advance:

                async def content() -> AsyncIterator[bytes]:
                    with file.open("rb") as opened:
                        while chunk := opened.read(1 << 18):
                            yield chunk
                            advance(opened.tell())

                return await self._call("POST", f"{address}/submissions", {"filename": filename}, headers, content)

    async def follow(self, submission: Json) -> Json:
        """Prints each change of a Submission's state until it is final, and returns the final Submission."""
        last_printed = None
        while True:
            line = summary({key: value for key, value in submission.items() if value})
            if (line, submission["progress"]) != last_printed:
                tell(f"{submission['name']}: {line}")
                last_printed = line, submission["progress"]
            if submission["state"] in FINAL_STATES:
                for quoted in (submission["message"] or "").splitlines()[1:]:
                    tell(f"  {quoted}")
                return submission
            await asyncio.sleep(1)
            submission = await self._call("GET", f"/submissions/{submission['name']}")

    async def _call(
        self,
        method: str,
        path: str,
        query: dict[str, str] | None = None,
        headers: dict[str, str] | None = None,
        body: Callable[[], AsyncIterator[bytes]] | None = None,
    ) -> Json:
        params, headers, problem = self._query | (query or {}), self._credentials | (headers or {}), ""
        delay = 0
        for attempt in range(_TRIES):
            await asyncio.sleep(delay)
            delay = attempt + 1
            options: dict[str, Any] = {"params": params, "headers": headers, "data": body() if body else None}
            try:
                async with self._session.request(method, self._root + path, **options) as response:
                    answer: Json = await response.json() if response.content_type == "application/json" else {}
            except (aiohttp.ClientError, OSError) as error:
                problem = f"Cannot reach the site at {self._root}: {connection_problem(error)}"
                continue
            if response.ok and answer:
                return answer
            problem = answer.get("message", f"{self._root} does not answer as a Podium site (HTTP {response.status}).")
            wait = response.headers.get("Retry-After", "")
            # A refused upload is reported at once, because its 429 may mean that the quota is used up.
            if response.status == 429 and method == "GET" and wait.isdecimal() and int(wait) <= _LONGEST_RETRY_AFTER:
                delay = int(wait)
            elif response.status not in (502, 503, 504):
                break
        raise CommandError(problem)


def with_site(url: str, work: Callable[[SiteClient], Awaitable[T]], needs_token: bool = False) -> T:
    """Calls `work` with a client for the site at `url`. An error is printed as one line, and ends the command."""
    token = os.environ.get(TOKEN_VARIABLE, "").strip()

    async def connected() -> T:
        if urlsplit(url).scheme not in ("http", "https"):
            raise CommandError("--site must start with http:// or https://.")
        if needs_token and not token:
            raise CommandError(f"Set {TOKEN_VARIABLE} to the token that you got on registering.")
        # The answer to an upload comes only once the site has unpacked it.
        limits = aiohttp.ClientTimeout(connect=30, sock_read=1800)
        async with open_session(_proxy_for(url), timeout=limits) as session:
            return await work(SiteClient(session, url, token))

    try:
        return asyncio.run(connected())
    except (CommandError, Failure, OSError, ValueError) as error:
        tell(f"Error: {' '.join(str(error).split())}")
        raise typer.Exit(1) from error


def _proxy_for(url: str) -> str | None:
    """Returns the proxy from the environment or, on macOS and Windows, from the system's settings."""
    parts = urlsplit(url)
    return None if bypasses_proxy(url) or proxy_bypass(parts.hostname or "") else getproxies().get(parts.scheme)
