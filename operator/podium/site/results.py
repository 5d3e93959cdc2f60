"""Links to a run's files on the volume, and checks those links.

Each link carries a signed ticket. A scorer's page runs in a sandbox, where the browser sends no cookie, so the URL
itself must carry the right to read it. What may be read is still decided again for each request.

A page's script can read its own URL, so a ticket opens only one file. The ticket for detailed results also opens the
pictures that they embed.
"""

import asyncio
import os
from contextlib import suppress
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from podium.api.public import sign
from podium.api.submission import Run
from podium.contract import volume
from podium.contract.views import Role
from podium.kube.api import ApiError
from podium.rules.feedback import FeedbackPolicy, RunPermissions, is_page_part
from podium.site import catching_up
from podium.site.cache import CachedSubmission
from podium.site.comparison import matches_secret
from podium.site.context import RequestContext
from podium.site.principal import is_admin_name
from podium.site.refusals import Refused, not_found
from podium.site.schemas.submissions import FileView, LogView
from podium.store.revalidation import revalidate

_LOG_BYTES = 64 << 10
_MAX_LISTED = 500
_ANYONE = "anyone"
_WATCH_SECONDS = 1


def permissions_for(feedback_policy: FeedbackPolicy, cached: CachedSubmission, run: Run) -> RunPermissions:
    return feedback_policy.permissions(cached.entry.phase, run.phase, run.scores)


def _on_volume(context: RequestContext, run: Run, path: str | PurePosixPath) -> Path:
    """Returns the path of a run's file, as the run's node last wrote it."""
    return revalidate(context.site.volume, context.site.volume / (run.folder_of(str(path)) or "") / path)


def _holder(context: RequestContext, for_anyone: bool) -> str:
    """Returns whom a ticket is for: the hash of the visitor's token, so that a ban or a new token ends it too."""
    return _ANYONE if for_anyone or not context.principal.participant else context.principal.token_hash


def link(context: RequestContext, cached: CachedSubmission, run: Run, path: str, for_anyone: bool = False) -> str:
    """Returns the signed URL of one file. With `for_anyone` it suits a public board, and names no participant."""
    holder, folder = _holder(context, for_anyone), run.folder_of(path) or ""
    name = cached.entry.name if holder != _ANYONE else cached.submission.metadata.uid
    ticket = f"{holder}.{sign(context.cache.signing_key, holder, folder, path)}"
    return f"/results/{ticket}/{name}/{run.phase}/{quote(os.fsencode(path))}"


def media_links(
    context: RequestContext, cached: CachedSubmission, run: Run, for_anyone: bool = False
) -> dict[str, str]:
    """Returns the URLs of the run's media by kind, or none if they are withheld."""
    feedback_policy = (
        FeedbackPolicy(context.competition, context.cache.phases(), context.now, False)
        if for_anyone
        else context.feedback_policy
    )
    if not run.media or not permissions_for(feedback_policy, cached, run).detailed_results:
        return {}
    paths = {kind: path.removeprefix(f"{run.results}/") for kind, path in run.media.items()}
    return {kind: link(context, cached, run, path, for_anyone) for kind, path in paths.items()}


def page_link(context: RequestContext, cached: CachedSubmission, run: Run) -> str | None:
    """Returns the URL of the detailed results, which changes whenever they do, or None."""
    if not run.results or not permissions_for(context.feedback_policy, cached, run).detailed_results:
        return None
    try:
        version = _on_volume(context, run, volume.DETAILED_RESULTS).stat().st_mtime_ns
    except FileNotFoundError:
        return None
    return f"{link(context, cached, run, volume.DETAILED_RESULTS)}?v={version}"


async def find(context: RequestContext, ticket: str, name: str, phase: str, requested: str) -> Path:
    """Is `resolve`, but catches up before it refuses: the link may come from a replica whose cache is ahead."""
    try:
        return resolve(context, ticket, name, phase, requested)
    except Refused:
        if reader := context.cache.participant_by_token_hash(ticket.partition(".")[0]):
            with suppress(ApiError):
                await catching_up.refresh_submission(context.site, reader, name)
        else:  # anyone can send such a link, so it costs the API server nothing and only waits for the watch
            await asyncio.sleep(_WATCH_SECONDS)
    return resolve(context, ticket, name, phase, requested)


def resolve(context: RequestContext, ticket: str, name: str, phase: str, requested: str) -> Path:
    """Returns the file that a signed URL names, or refuses it if the ticket's holder may not read it now."""
    holder, _, signature = ticket.partition(".")
    cache, path = context.cache, PurePosixPath(requested)
    cached = cache.submission_by_uid(name) if holder == _ANYONE else cache.submission(name)
    reader = cache.participant_by_token_hash(holder)
    if not cached or not requested.isprintable() or (holder != _ANYONE and (not reader or reader.spec.banned)):
        raise not_found("file")
    status, entry = cached.submission.status, cached.entry

    def signed_for(run: Run, file: str) -> bool:
        return matches_secret(signature, sign(cache.signing_key, holder, run.folder_of(file) or "", file))

    for run in (*status.runs, *(status.previous.runs if status.previous else ())):
        if run.phase != phase or not run.folder_of(requested):
            continue
        if signed_for(run, requested):
            break
        # The page is served from the run's folder, but names its pictures relative to output/.
        if signed_for(run, volume.DETAILED_RESULTS) and is_page_part(volume.OUTPUT / path):
            path = volume.OUTPUT / path
            break
    else:
        raise not_found("file")
    admin = reader is not None and is_admin_name(context.competition, reader.shown_name)
    permissions = permissions_for(FeedbackPolicy(context.competition, cache.phases(), context.now, admin), cached, run)
    if reader is None:
        is_listed = entry.competes and (entry.baseline or not cache.disqualification_of(entry.participant))
        allowed = permissions.leaderboard and is_listed and f"{run.results}/{path}" in (run.media or {}).values()
    else:
        allowed = admin or (reader.shown_name == entry.participant and not entry.baseline)
    if allowed and permissions.may_read(path) and os.path.isfile(file := _on_volume(context, run, path)):
        return file
    raise not_found("file")


def logs(context: RequestContext, cached: CachedSubmission) -> list[LogView]:
    """Returns the end of each log that the visitor may read."""
    views = []
    for run in cached.submission.status.runs:
        permissions = permissions_for(context.feedback_policy, cached, run)
        for role, stream in ((role, stream) for role in Role for stream in ("stdout", "stderr")):
            path = volume.log(role, stream)
            if not run.folder_of(path) or not permissions.may_read(PurePosixPath(path)):
                continue
            if (file := _on_volume(context, run, path)).is_file() and (size := file.stat().st_size):
                with file.open("rb") as opened:
                    opened.seek(max(0, size - _LOG_BYTES))
                    text = opened.read(_LOG_BYTES).decode(errors="replace")
                views.append(
                    LogView(phase=run.phase, role=role, stream=stream, text=text, url=link(context, cached, run, path))
                )
    return views


def files(context: RequestContext, cached: CachedSubmission) -> list[FileView]:
    """Lists the outputs and predictions that the visitor may read."""
    views: list[FileView] = []
    for run in cached.submission.status.runs:
        permissions = permissions_for(context.feedback_policy, cached, run)
        subfolders = (volume.OUTPUT, volume.PREDICTIONS) if run.state.final and permissions.outputs else ()
        for subfolder in filter(run.folder_of, subfolders):
            for file in (folder := _on_volume(context, run, subfolder)).rglob("*"):
                path = str(file.relative_to(folder.parent))
                if len(views) >= _MAX_LISTED:
                    return views
                if path.isprintable() and permissions.may_read(PurePosixPath(path)) and file.is_file():
                    url = link(context, cached, run, path)
                    views.append(FileView(phase=run.phase, path=path, size=file.stat().st_size, url=url))
    return views
