"""Declares the routes of the HTML pages and their forms."""

import secrets
from typing import Annotated, Any
from urllib.parse import parse_qsl

from fastapi import APIRouter, Depends, Query, Response
from fastapi.responses import RedirectResponse
from pydantic import ValidationError

from podium.site import accounts, authentication, boards, content, finals, phases, results, submissions, submitting
from podium.site.context import Context, RequestContext
from podium.site.plot import plot
from podium.site.refusals import Refused
from podium.site.rendering import page
from podium.site.schemas import PhaseView, Registration

router = APIRouter(include_in_schema=False)

ROWS_PER_PAGE = 100
PageNumber = Annotated[int, Query(alias="page", ge=1, le=1_000_000)]


async def _form(context: Context) -> dict[str, str]:
    """Returns a posted form's fields, after checking its CSRF token."""
    fields = dict(parse_qsl((await context.request.body()).decode(errors="replace")))
    context.csrf.check(fields.get("csrf", ""))
    return fields


Form = Annotated[dict[str, str], Depends(_form)]


def _redirect(context: RequestContext, path: str) -> Response:
    response = RedirectResponse(path, 303)
    context.cookies.write(response)
    return response


def _form_with_error(context: RequestContext, template: str, refused: Refused, **variables: object) -> Response:
    """Shows a form again, with the reason that it was refused."""
    response = page(context, template, refused.status, error=refused.message, **variables)
    response.headers.update(refused.headers)
    return response


def _default_phase(views: list[PhaseView]) -> PhaseView | None:
    """Returns the phase that a visitor most likely wants: an open one, or else the last that has started."""
    candidates = [view for view in views if view.accepts_submissions] or views
    started = [view for view in candidates if view.state != "Upcoming"]
    return next(
        (view for view in candidates if view.state == "Open"), started[-1] if started else next(iter(candidates), None)
    )


@router.get("/")
async def home(context: Context) -> Response:
    has_overview = any(own_page.name == "overview" for own_page in content.pages(context))
    shown = content.page_view(context, "overview") if has_overview else None
    return page(context, "home", shown=shown, phases=phases.phase_views(context))


@router.get("/pages/{name}")
async def organisers_page(context: Context, name: str) -> Response:
    return page(context, "page", shown=content.page_view(context, name))


@router.get("/phases")
async def phase_list(context: Context) -> Response:
    return page(context, "phases", phases=phases.phase_views(context))


@router.get("/leaderboard")
async def current_leaderboard(context: Context) -> Response:
    views = phases.phase_views(context)
    if current := _default_phase([view for view in views if view.has_leaderboard]):
        return _redirect(context, f"/leaderboard/{current.name}")
    return page(context, "leaderboard", phases=views, phase=None, board=None)


@router.get("/leaderboard/{name}")
async def leaderboard(context: Context, name: str, number: PageNumber = 1, public: bool = False) -> Response:
    views = phases.phase_views(context)
    phase = phases.phase_view(context, context.cache.phase(name))
    if not phase.has_leaderboard:
        return page(context, "leaderboard", phases=views, phase=phase, board=None)
    public = public and boards.board_view(context, name).kind == "Private"
    board = boards.board_view(context, name, public)
    return page(
        context,
        "leaderboard",
        phases=views,
        phase=phase,
        board=board,
        public=public,
        rows=board.rows[(number - 1) * ROWS_PER_PAGE : number * ROWS_PER_PAGE],
        number=number,
        more=len(board.rows) > number * ROWS_PER_PAGE,
        plot=plot(board.progress, min(context.now, phase.end_time or context.now)),
    )


@router.get("/submit")
async def submit(context: Context, phase: str = "") -> Response:
    context.principal.signed_in()
    return page(context, "submit", error=None, image="", **_submit_variables(context, phase))


@router.post("/submit")
async def submit_image(context: Context, form: Form, phase: str = "") -> Response:
    context.principal.signed_in()
    image = form.get("image", "")
    try:
        # The key is the form's and the name's, so a double click makes one Submission and a corrected name another.
        view, _ = await submitting.submit_image(context, phase, image, form.get("key") and f"{form['key']} {image}")
    except Refused as refused:
        return _form_with_error(context, "submit", refused, image=image, **_submit_variables(context, phase))
    return _redirect(context, f"/submissions/{view.name}")


def _submit_variables(context: RequestContext, phase: str) -> dict[str, Any]:
    views = [view for view in phases.phase_views(context) if view.accepts_submissions]
    shown = next((view for view in views if view.name == phase), _default_phase(views))
    return {"phases": views, "phase": shown, "key": secrets.token_hex(16)}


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
    return _redirect(context, f"/submissions/{(await submissions.cancel(context, name)).name}")


@router.post("/submissions/{name}/choose")
async def choose(context: Context, name: str, _: Form, from_list: bool = False) -> Response:
    chosen = await submissions.choose(context, name)
    return _redirect(context, "/submissions" if from_list else f"/submissions/{chosen.name}")


@router.post("/submissions/{name}/unchoose")
async def unchoose(context: Context, name: str, _: Form, from_list: bool = False) -> Response:
    unchosen = await submissions.unchoose(context, name)
    return _redirect(context, "/submissions" if from_list else f"/submissions/{unchosen.name}")


@router.get("/register")
async def registration_form(context: Context) -> Response:
    return page(context, "register", error=None, form={})


@router.post("/register")
async def register(context: Context, form: Form) -> Response:
    try:
        registration = Registration(
            name=form.get("name", ""), contact=form.get("contact", ""), accept_terms="terms" in form
        )
        registered = await accounts.register(context, registration)
    except ValidationError:
        return page(
            context, "register", 422, error="Give a name of 1 to 100 characters, and a short contact.", form=form
        )
    except Refused as refused:
        return _form_with_error(context, "register", refused, form=form)
    context.principal = await authentication.sign_in(context.site, context.request, context.cookies, registered.token)
    return page(context, "registered", registered=registered)


@router.get("/sign-in")
async def sign_in_form(context: Context) -> Response:
    return page(context, "sign-in", error=None)


@router.post("/sign-in")
async def sign_in(context: Context, form: Form) -> Response:
    try:
        await authentication.sign_in(context.site, context.request, context.cookies, form.get("token", "").strip())
    except Refused as refused:
        return _form_with_error(context, "sign-in", refused)
    return _redirect(context, "/submissions")


@router.post("/sign-out")
async def sign_out(context: Context, _: Form) -> Response:
    authentication.sign_out(context.cookies)
    return _redirect(context, "/")


@router.get("/account")
async def account(context: Context) -> Response:
    return page(context, "account", account=accounts.account(context))


@router.post("/account/accept-terms")
async def accept_terms(context: Context, _: Form) -> Response:
    await accounts.accept_terms(context)
    return _redirect(context, "/account")
