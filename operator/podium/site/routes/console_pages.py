"""Declares the console's pages and downloads."""

from functools import partial
from typing import Annotated

from anyio.to_thread import run_sync
from fastapi import APIRouter, Depends, Response
from fastapi.responses import FileResponse

from podium.api.audit import MAX_TARGETS
from podium.api.submission import State
from podium.contract.volume import Area
from podium.kube.resources import SUBMISSIONS
from podium.rules import board_csv, case_notes, participant_table
from podium.rules.participant_table import ParticipantRow
from podium.rules.teams import has_admin
from podium.site import outcomes, submissions
from podium.site.console import audit, boards, files, overview, rescoring
from podium.site.console.actions import ON_SUBMISSIONS
from podium.site.console.context import AdminContext
from podium.site.console.submissions import Filter
from podium.site.context import RequestContext
from podium.site.refusals import not_found
from podium.site.rendering import page
from podium.site.routes.paging import Page, PageNumber
from podium.site.routes.sandbox import SANDBOX_HEADERS
from podium.store.space import measure

router = APIRouter(prefix="/admin", include_in_schema=False)

_STANDINGS = ("Waiting", "Approved", "Banned", "Disqualified")


@router.get("")
async def console_overview(context: AdminContext) -> Response:
    space = await run_sync(measure, context.site.volume / Area.SUBMISSIONS)
    unapproved = (each for each in context.cache.participants.in_group("all") if not each.spec.approved)
    waiting = sum(ParticipantRow.of(each).standing == "Waiting" for each in unapproved)
    summed = overview.overview(context, space)
    return page(context, "console/overview", overview=summed, waiting=waiting, label=outcomes.label)


@router.get("/participants")
async def console_participants(
    context: AdminContext, q: str = "", standing: str = "", number: PageNumber = "1"
) -> Response:
    rows = await _participant_rows(context, q, standing)
    query = {name: value for name, value in {"q": q, "standing": standing}.items() if value}
    waiting = [row.participant.name for row in rows if row.standing == "Waiting"][:MAX_TARGETS]
    listed, is_admin = Page.of(rows, number, query), partial(has_admin, context.competition)
    return page(
        context, "console/participants", listed=listed, standings=_STANDINGS, waiting=waiting, is_admin=is_admin
    )


@router.get("/participants.csv")
async def export_participants(context: AdminContext, q: str = "", standing: str = "") -> Response:
    text = await run_sync(participant_table.to_csv, await _participant_rows(context, q, standing))
    await audit.write(context, audit.entry(context, "ExportParticipants", []))
    return _attachment(text, "text/csv", f"{context.cache.name}-participants.csv")


@router.get("/submissions")
async def console_submissions(
    context: AdminContext, wanted: Annotated[Filter, Depends()], number: PageNumber = "1"
) -> Response:
    return page(
        context,
        "console/submissions",
        wanted=wanted,
        listed=Page.of(wanted.apply(context), number, wanted.query),
        phases=context.cache.phases(),
        states=list(State),
        reasons=sorted({cached.reason for cached in context.cache.every_submission()}.union([wanted.reason]) - {""}),
    )


@router.get("/submissions/{name}")
async def console_submission(context: AdminContext, name: str) -> Response:
    cached = await submissions.find_readable(context, name)
    logs = await run_sync(lambda: files.with_tails(files.logs(context.site.volume, cached.submission)))
    actions = {path: action for path, action in ON_SUBMISSIONS.items() if not action.obstacle(cached)}
    return page(context, "console/submission", cached=cached, logs=logs, actions=actions)


@router.get("/submissions/{name}/logs/{key:path}")
async def whole_log(context: AdminContext, name: str, key: str) -> Response:
    cached = await submissions.find_readable(context, name)
    for log in await run_sync(files.logs, context.site.volume, cached.submission):
        if log.key == key:
            return Response(await run_sync(log.file.read_bytes), media_type="text/plain", headers=SANDBOX_HEADERS)
    raise not_found("log")


@router.get("/submissions/{name}/source")
async def download_source(context: AdminContext, name: str) -> Response:
    submission, cache = (await submissions.find_readable(context, name)).submission, context.cache
    if submission.spec.source.files:  # the cache does not keep them
        if not (raw := await cache.api.get(SUBMISSIONS, cache.namespace, name)):
            raise not_found("submission")
        response = _attachment(files.inline_zip(raw["spec"]["source"]["files"]), "application/zip", f"{name}.zip")
    else:
        file, filename = await run_sync(files.stored_file, context.site.volume, submission)
        response = FileResponse(file, filename=filename, media_type="application/octet-stream", headers=SANDBOX_HEADERS)
    await audit.write(context, audit.entry(context, "DownloadSource", [name]))
    return response


@router.get("/boards")
async def console_board(context: AdminContext, phase: str = "", number: PageNumber = "1") -> Response:
    phases = boards.phases_with_boards(context)
    first = next((each for each in phases if each.spec.children), next(iter(phases), None))
    shown = context.cache.phase(phase) if phase else first
    whole = await boards.whole_board(context, shown) if shown else None
    rows = Page.of(whole.board.rows if whole else [], number, {"phase": shown.name} if shown else {})
    notes = case_notes.notes(whole.board, for_organiser=True) if whole else []
    return page(context, "console/board", phases=phases, phase=shown, whole=whole, rows=rows, notes=notes)


@router.get("/boards.csv")
async def whole_board_csv(context: AdminContext, phase: str) -> Response:
    board = (await boards.whole_board(context, context.cache.phase(phase))).board
    if not board.is_current:
        raise not_found("board")
    return _attachment(await run_sync(board_csv.to_csv, board), "text/csv", f"{phase}-whole.csv")


@router.get("/rescores/{name}")
async def rescore_progress(context: AdminContext, name: str) -> Response:
    record = await audit.rescore_record(context, name)
    progress, is_asking = rescoring.progress(context.cache, record.spec), name in context.site.rescoring
    return page(context, "console/rescore", record=record, progress=progress, is_asking=is_asking)


@router.get("/log")
async def audit_log(context: AdminContext, number: PageNumber = "1") -> Response:
    return page(context, "console/log", listed=Page.of(await audit.records(context), number))


async def _participant_rows(context: RequestContext, search: str, standing: str) -> list[ParticipantRow]:
    every = context.cache.participants.in_group("all")

    def matching() -> list[ParticipantRow]:
        rows = participant_table.rows_of(every)
        return [row for row in rows if standing in ("", *row.standing.title().split(", ")) and row.matches(search)]

    return await run_sync(matching)


def _attachment(content: str | bytes, media_type: str, filename: str) -> Response:
    return Response(
        content, media_type=media_type, headers={"Content-Disposition": f'attachment; filename="{filename}"'}
    )
