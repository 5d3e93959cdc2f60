"""A run's files on the volume.

They are linked by signed addresses. A scorer's page runs in a sandbox, where the browser sends no cookie, so the
address itself has to carry the right to read it. What may be read is still decided anew for each request.
A page's script can read its own address, so each opens one file only, and that of detailed results also its pictures.
"""

import hmac
import os
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from podium.api.participant import normalised_name
from podium.api.public import sign
from podium.api.submission import Run
from podium.contract import volume
from podium.contract.views import Role
from podium.rules.feedback import FeedbackPolicy, Rights, is_page_part
from podium.site.cache import Held
from podium.site.context import RequestContext
from podium.site.refusals import not_found
from podium.site.shapes import FileView, LogView

_LOG_BYTES = 64 << 10
_MAX_LISTED = 500
_ANYONE = "anyone"


def rights_of(feedback_policy: FeedbackPolicy, held: Held, run: Run) -> Rights:
    return feedback_policy.rights(held.entry.phase, run.phase, run.scores)


def _holder(visit: RequestContext, only_media: bool) -> str:
    """Names the visitor's own token, so that a ban or its replacement ends the links too."""
    return _ANYONE if only_media or not visit.participant else visit.token_hash


def link(visit: RequestContext, held: Held, run: Run, path: str, only_media: bool = False) -> str:
    holder, folder = _holder(visit, only_media), run.results or ""
    name = held.entry.name if holder != _ANYONE else held.submission.metadata.uid
    ticket = f"{holder}.{sign(visit.catalogue.key, holder, folder, path)}"
    return f"/results/{ticket}/{name}/{run.phase}/{quote(os.fsencode(path))}"


def media_links(visit: RequestContext, held: Held, run: Run, only_media: bool = False) -> dict[str, str]:
    feedback_policy = (
        FeedbackPolicy(visit.competition, visit.catalogue.phases(), visit.now, False)
        if only_media
        else visit.feedback_policy
    )
    if not run.media or not rights_of(feedback_policy, held, run).detailed_results:
        return {}
    paths = {kind: path.removeprefix(f"{run.results}/") for kind, path in run.media.items()}
    return {kind: link(visit, held, run, path, only_media) for kind, path in paths.items()}


def page_link(visit: RequestContext, held: Held, run: Run) -> str | None:
    if not run.results or not rights_of(visit.feedback_policy, held, run).detailed_results:
        return None
    try:
        version = (visit.site.volume / run.results / volume.DETAILED_RESULTS).stat().st_mtime_ns
    except FileNotFoundError:
        return None
    return f"{link(visit, held, run, volume.DETAILED_RESULTS)}?v={version}"


def resolve(visit: RequestContext, ticket: str, name: str, phase: str, wanted: str) -> Path:
    holder, _, signature = ticket.partition(".")
    catalogue, path = visit.catalogue, PurePosixPath(wanted)
    held = catalogue.submission_by_uid(name) if holder == _ANYONE else catalogue.submission(name)
    reader = catalogue.participant("token", holder)
    if not held or not wanted.isprintable() or (holder != _ANYONE and (not reader or reader.spec.banned)):
        raise not_found("file")
    status = held.submission.status

    def signed_for(run: Run, file: str) -> bool:
        expected = sign(catalogue.key, holder, run.results or "", file)
        return hmac.compare_digest(signature.encode(errors="replace"), expected.encode())

    for run in (*status.runs, *(status.previous.runs if status.previous else ())):
        if run.phase != phase or not run.results:
            continue
        if signed_for(run, wanted):
            break
        # The page is served from the run's folder, and names its pictures as they lie in output/.
        if signed_for(run, volume.DETAILED_RESULTS) and is_page_part(volume.OUTPUT / path):
            path = volume.OUTPUT / path
            break
    else:
        raise not_found("file")
    admin = reader is not None and normalised_name(reader.shown_name) in map(
        normalised_name, visit.competition.spec.admins
    )
    rights = rights_of(FeedbackPolicy(visit.competition, catalogue.phases(), visit.now, admin), held, run)
    if reader is None:
        allowed = rights.leaderboard and held.entry.competes and f"{run.results}/{path}" in (run.media or {}).values()
    else:
        allowed = admin or reader.shown_name == held.entry.participant
    if allowed and rights.may_read(path) and os.path.isfile(file := visit.site.volume / run.results / path):
        return file
    raise not_found("file")


def logs(visit: RequestContext, held: Held) -> list[LogView]:
    found = []
    for run in held.submission.status.runs:
        rights = rights_of(visit.feedback_policy, held, run)
        for role, stream in ((role, stream) for role in Role for stream in ("stdout", "stderr") if run.results):
            path = volume.log(role, stream)
            file = visit.site.volume / (run.results or "") / path
            if rights.may_read(PurePosixPath(path)) and file.is_file() and (size := file.stat().st_size):
                with file.open("rb") as opened:
                    opened.seek(max(0, size - _LOG_BYTES))
                    text = opened.read(_LOG_BYTES).decode(errors="replace")
                found.append(
                    LogView(phase=run.phase, role=role, stream=stream, text=text, url=link(visit, held, run, path))
                )
    return found


def files(visit: RequestContext, held: Held) -> list[FileView]:
    found: list[FileView] = []
    for run in held.submission.status.runs:
        rights, folder = rights_of(visit.feedback_policy, held, run), visit.site.volume / (run.results or "")
        for top in (volume.OUTPUT, volume.PREDICTIONS) if run.results and run.state.final and rights.outputs else ():
            for file in (folder / top).rglob("*"):
                path = str(file.relative_to(folder))
                if len(found) >= _MAX_LISTED:
                    return found
                if path.isprintable() and rights.may_read(PurePosixPath(path)) and file.is_file():
                    url = link(visit, held, run, path)
                    found.append(FileView(phase=run.phase, path=path, size=file.stat().st_size, url=url))
    return found
