"""Submits and reads boards through a Competition's site, as a participant with no kubeconfig does."""

import asyncio
import os
import secrets
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote, urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
import typer

from podium.api.analysis import Note
from podium.api.form import Question
from podium.api.leaderboard import Column, Row
from podium.cli.errors import CommandError
from podium.cli.options import ANSWER_ADVICE
from podium.cli.participants.site_connection import SiteConnection
from podium.cli.participants.site_upload import Upload
from podium.cli.status import FINAL_STATES
from podium.cli.terminal import progress_bar, tell
from podium.contract.objects import Json
from podium.contract.reasons import Failure
from podium.kube.proxy import bypasses_proxy, open_session
from podium.rules.answers import checked
from podium.rules.board import AnswerColumn, Board
from podium.rules.case_results import Analysis
from podium.store.folders import as_one_file
from podium.store.uploads import check_size

TOKEN_VARIABLE = "PODIUM_TOKEN"
T = TypeVar("T")


class SiteClient:
    """Does what the commands need from a site."""

    def __init__(self, session: aiohttp.ClientSession, url: str, token: str) -> None:
        self._site = SiteConnection(session, url, token)

    async def board(self, phase: str) -> tuple[Board, str | None]:
        """Returns a Phase's board, and the site's warning about it if there is one."""
        answer = await self._site.call("GET", f"/phases/{quote(phase, safe='')}/leaderboard")
        columns = [Column.model_validate(column) for column in answer["columns"]]
        rows = [Row.model_validate(row) for row in answer["rows"]]
        asked = [
            AnswerColumn(column["name"], column["label"], column["type"], column["onBoard"])
            for column in answer.get("answerColumns", ())
        ]
        analysis = None
        if found := answer.get("analysis"):
            notes = [Note(text=text) for text in found["notes"]]
            analysis = Analysis(found["progress"], found["level"], found["column"], notes)
        board = Board(
            columns,
            rows,
            withheld=answer.get("withheld", False),
            disqualified=answer.get("disqualified", ()),
            answer_columns=asked,
            answers=[row.get("answers", {}) for row in answer["rows"]] if asked else (),
            analysis=analysis,
        )
        return board, answer.get("warning")

    async def submit(self, phase: str, path: Path, answers: Json | None = None) -> Json:
        """Uploads a file or folder, after checking the token and the Phase's rules. Returns the new Submission."""
        address = f"/phases/{quote(phase, safe='')}"
        rules = await self._rules_for_submitting(address, answers)
        with tempfile.TemporaryDirectory() as scratch:
            file, filename = as_one_file(path, Path(scratch))
            check_size(size := file.stat().st_size, rules["maxSubmissionBytes"])
            with progress_bar(f"Uploading {filename}", size) as advance:
                upload, largest_part = Upload(self._site, address, file, filename, advance), rules.get("maxPartBytes")
                return await (upload.in_parts(largest_part, answers) if largest_part else upload.whole())

    async def submit_image(self, phase: str, image: str, answers: Json | None = None) -> Json:
        address = f"/phases/{quote(phase, safe='')}"
        if not (await self._rules_for_submitting(address, answers)).get("images"):
            raise CommandError("This Phase takes no images. Submit a file.")
        key = {"Idempotency-Key": secrets.token_hex()}
        body = {"answers": answers} if answers else None
        return await self._site.call("POST", f"{address}/images", {"image": image}, key, body=body)

    async def _rules_for_submitting(self, address: str, answers: Json | None) -> Json:
        """Returns the Phase, unless it would refuse any Submission now, or these answers."""
        if reason := (await self._site.call("GET", "/me")).get("disqualified"):
            tell(f"Warning: you are disqualified, so this will be on no leaderboard. The reason: {reason}")
        rules = await self._site.call("GET", address)
        if rules["refusal"]:
            raise CommandError(rules["refusal"]["message"])
        form = [Question.model_validate(question) for question in rules.get("form", [])]
        try:  # also since a site of an older release would drop the answers without a word
            checked(form, answers or {})
        except Failure as failure:
            raise CommandError(f"{failure.message} {ANSWER_ADVICE}" if form else failure.message) from failure
        return rules

    async def choose(self, submission: str, undo: bool) -> None:
        await self._site.call("POST", f"/submissions/{quote(submission, safe='')}/{'unchoose' if undo else 'choose'}")

    async def until_final(self, submission: Json) -> AsyncIterator[Json]:
        """Yields the Submission once a second, up to and including a version with a final state."""
        yield submission
        while submission["state"] not in FINAL_STATES:
            await asyncio.sleep(1)
            submission = await self._site.call("GET", f"/submissions/{submission['name']}")
            yield submission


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
