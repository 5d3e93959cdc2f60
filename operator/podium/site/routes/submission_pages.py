"""Declares the pages that show Submissions, and their forms."""

from fastapi import APIRouter, Response

from podium.site import finals, phases, results, submissions
from podium.site.context import Context
from podium.site.rendering import page
from podium.site.routes.forms import Form, redirect
from podium.site.routes.paging import ROWS_PER_PAGE, PageNumber

router = APIRouter(include_in_schema=False)


@router.get("/submissions")
async def submission_list(context: Context, number: PageNumber = 1) -> Response:
    listed = submissions.listing(context)
    views = [
        submissions.view(context, cached) for cached in listed[(number - 1) * ROWS_PER_PAGE : number * ROWS_PER_PAGE]
    ]
    titles = {phase.name: phases.title_of(phase) for phase in context.cache.phases()}
    return page(
        context,
        "submissions",
        submissions=views,
        titles=titles,
        pickings={phase.name: found for phase in context.cache.phases() if (found := finals.picking(context, phase))},
        number=number,
        more=len(listed) > number * ROWS_PER_PAGE,
    )


@router.get("/submissions/{name}")
async def submission(context: Context, name: str) -> Response:
    cached = await submissions.find_readable(context, name)
    return page(
        context,
        "submission",
        submission=submissions.view(context, cached),
        phase=phases.phase_view(context, context.cache.phase(cached.entry.phase)),
        picking=finals.picking(context, context.cache.phase(cached.entry.phase)),
        logs=results.logs(context, cached),
        files=results.files(context, cached),
    )


@router.post("/submissions/{name}/cancel")
async def cancel(context: Context, name: str, _: Form) -> Response:
    return redirect(context, f"/submissions/{(await submissions.cancel(context, name)).name}")


@router.post("/submissions/{name}/choose")
async def choose(context: Context, name: str, _: Form, from_list: bool = False) -> Response:
    chosen = await submissions.choose(context, name)
    return redirect(context, "/submissions" if from_list else f"/submissions/{chosen.name}")


@router.post("/submissions/{name}/unchoose")
async def unchoose(context: Context, name: str, _: Form, from_list: bool = False) -> Response:
    unchosen = await submissions.unchoose(context, name)
    return redirect(context, "/submissions" if from_list else f"/submissions/{unchosen.name}")
