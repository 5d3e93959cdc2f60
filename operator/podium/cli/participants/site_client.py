"""Submits and reads boards through a Competition's site, as a participant with no kubeconfig does."""

import asyncio
import os
import secrets
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import parse_qsl, quote, urlsplit

import aiohttp
import typer

from podium.api.leaderboard import Column, Row
from podium.cli.cluster import FINAL_STATES, CommandError, summary
from podium.cli.terminal import progress_bar, tell
from podium.contract.objects import Json
from podium.contract.reasons import Failure
from podium.rules.board import Board
from podium.store.folders import as_one_file
from podium.store.uploads import check_size

TOKEN_VARIABLE = "PODIUM_TOKEN"
_TRIES = 5
T = TypeVar("T")


class SiteClient:
    def __init__(self, session: aiohttp.ClientSession, url: str) -> None:
        parts = urlsplit(url)
        self._session, self._query = session, dict(parse_qsl(parts.query))
        self._root = f"{parts.scheme}://{parts.netloc}/api/v1"

    async def board(self, phase: str) -> tuple[Board, str | None]:
        """With the site's warning about it."""
        found = await self._call("GET", f"/phases/{quote(phase, safe='')}/leaderboard")
        columns = [Column.model_validate(one) for one in found["columns"]]
        rows = [Row.model_validate(row) for row in found["rows"]]
        return Board(columns, rows, withheld=found.get("withheld", False)), found.get("warning")

    async def submit(self, phase: str, path: Path) -> Json:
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
        told = None
        while True:
            line = summary({key: value for key, value in submission.items() if value})
            if (line, submission["progress"]) != told:
                tell(f"{submission['name']}: {line}")
                told = line, submission["progress"]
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
        params, trouble = self._query | (query or {}), ""
        for attempt in range(_TRIES):
            await asyncio.sleep(attempt)
            options: dict[str, Any] = {"params": params, "headers": headers, "data": body() if body else None}
            try:
                async with self._session.request(method, self._root + path, **options) as response:
                    found: Json = await response.json() if response.content_type == "application/json" else {}
            except (aiohttp.ClientError, TimeoutError) as error:
                trouble = f"Cannot reach the site at {self._root}: {getattr(error, 'os_error', type(error).__name__)}"
                continue
            if response.ok and found:
                return found
            trouble = found.get("message", f"{self._root} does not answer as a Podium site (HTTP {response.status}).")
            if response.status not in (502, 503, 504):
                break
        raise CommandError(trouble)


def with_site(url: str, work: Callable[[SiteClient], Awaitable[T]], needs_token: bool = False) -> T:
    token = os.environ.get(TOKEN_VARIABLE, "").strip()

    async def connected() -> T:
        if urlsplit(url).scheme not in ("http", "https"):
            raise CommandError("--site must start with http:// or https://.")
        if needs_token and not token:
            raise CommandError(f"Set {TOKEN_VARIABLE} to the token that you got on registering.")
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        # The answer to an upload comes only once the site has unpacked it.
        limits = aiohttp.ClientTimeout(connect=30, sock_read=1800)
        async with aiohttp.ClientSession(headers=headers, timeout=limits, trust_env=True) as session:
            return await work(SiteClient(session, url))

    try:
        return asyncio.run(connected())
    except (CommandError, Failure, OSError, ValueError) as error:
        tell(f"Error: {' '.join(str(error).split())}")
        raise typer.Exit(1) from error
