"""The pages."""

from typing import Annotated
from urllib.parse import parse_qsl

from fastapi import APIRouter, Depends, Query, Response
from fastapi.responses import RedirectResponse
from pydantic import ValidationError

from podium.site import accounts, boards, content, phases, results, submissions
from podium.site.context import RequestContext, Visiting
from podium.site.plot import plot
from podium.site.refusals import Refused
from podium.site.rendering import page
from podium.site.shapes import PhaseView, Registration

router = APIRouter(include_in_schema=False)

ROWS = 100
PageNumber = Annotated[int, Query(alias="page", ge=1, le=1_000_000)]


async def _form(visit: Visiting) -> dict[str, str]:
    fields = dict(parse_qsl((await visit.request.body()).decode(errors="replace")))
    visit.check_csrf(fields.get("csrf", ""))
    return fields


Form = Annotated[dict[str, str], Depends(_form)]


def _go(visit: RequestContext, path: str) -> Response:
    response = RedirectResponse(path, 303)
    visit.write_cookies(response)
    return response


def _ask_again(visit: RequestContext, template: str, refused: Refused, **context: object) -> Response:
    response = page(visit, template, refused.status, error=refused.message, **context)
    response.headers.update(refused.headers)
    return response


def _current(views: list[PhaseView]) -> PhaseView | None:
    """The phase that a visitor most likely wants: an open one, or else the last that has started."""
    main = [view for view in views if view.accepts_submissions] or views
    started = [view for view in main if view.state != "Upcoming"]
    return next((view for view in main if view.state == "Open"), started[-1] if started else next(iter(main), None))


@router.get("/")
async def home(visit: Visiting) -> Response:
    has_overview = any(one.name == "overview" for one in content.pages(visit))
    shown = content.page_view(visit, "overview") if has_overview else None
    return page(visit, "home", shown=shown, phases=phases.phase_views(visit))


@router.get("/pages/{name}")
async def organisers_page(visit: Visiting, name: str) -> Response:
    return page(visit, "page", shown=content.page_view(visit, name))


@router.get("/phases")
async def phase_list(visit: Visiting) -> Response:
    return page(visit, "phases", phases=phases.phase_views(visit))


@router.get("/leaderboard")
async def current_leaderboard(visit: Visiting) -> Response:
    views = phases.phase_views(visit)
    if current := _current([view for view in views if view.has_leaderboard]):
        return _go(visit, f"/leaderboard/{current.name}")
    return page(visit, "leaderboard", phases=views, phase=None, board=None)


@router.get("/leaderboard/{name}")
async def leaderboard(visit: Visiting, name: str, number: PageNumber = 1) -> Response:
    views = phases.phase_views(visit)
    phase = phases.phase_view(visit, visit.catalogue.phase(name))
    if not phase.has_leaderboard:
        return page(visit, "leaderboard", phases=views, phase=phase, board=None)
    board = boards.board_view(visit, name)
    return page(
        visit,
        "leaderboard",
        phases=views,
        phase=phase,
        board=board,
        rows=board.rows[(number - 1) * ROWS : number * ROWS],
        number=number,
        more=len(board.rows) > number * ROWS,
        plot=plot(board.progress, min(visit.now, phase.end_time or visit.now)),
    )


@router.get("/submit")
async def submit(visit: Visiting, phase: str = "") -> Response:
    visit.signed_in()
    views = [view for view in phases.phase_views(visit) if view.accepts_submissions]
    return page(visit, "submit", phases=views, phase=next((one for one in views if one.name == phase), _current(views)))


@router.get("/submissions")
async def submission_list(visit: Visiting, number: PageNumber = 1) -> Response:
    held = submissions.listing(visit)
    views = [submissions.view(visit, one) for one in held[(number - 1) * ROWS : number * ROWS]]
    titles = {one.name: phases.title_of(one) for one in visit.catalogue.phases()}
    return page(visit, "submissions", submissions=views, titles=titles, number=number, more=len(held) > number * ROWS)


@router.get("/submissions/{name}")
async def submission(visit: Visiting, name: str) -> Response:
    held = submissions.readable(visit, name)
    return page(
        visit,
        "submission",
        submission=submissions.view(visit, held),
        phase=phases.phase_view(visit, visit.catalogue.phase(held.entry.phase)),
        logs=results.logs(visit, held),
        files=results.files(visit, held),
    )


@router.post("/submissions/{name}/cancel")
async def cancel(visit: Visiting, name: str, _: Form) -> Response:
    return _go(visit, f"/submissions/{(await submissions.cancel(visit, name)).name}")


@router.post("/submissions/{name}/choose")
async def choose(visit: Visiting, name: str, _: Form) -> Response:
    return _go(visit, f"/submissions/{(await submissions.choose(visit, name)).name}")


@router.get("/register")
async def registration_form(visit: Visiting) -> Response:
    return page(visit, "register", error=None, form={})


@router.post("/register")
async def register(visit: Visiting, form: Form) -> Response:
    try:
        wanted = Registration(name=form.get("name", ""), contact=form.get("contact", ""), accept_terms="terms" in form)
        registered = await accounts.register(visit, wanted)
    except ValidationError:
        return page(visit, "register", 422, error="Give a name of 1 to 100 characters, and a short contact.", form=form)
    except Refused as refused:
        return _ask_again(visit, "register", refused, form=form)
    visit.participant = visit.identify(registered.token)
    visit.set_cookie("token", registered.token)
    return page(visit, "registered", registered=registered)


@router.get("/sign-in")
async def sign_in_form(visit: Visiting) -> Response:
    return page(visit, "sign-in", error=None)


@router.post("/sign-in")
async def sign_in(visit: Visiting, form: Form) -> Response:
    try:
        visit.identify(token := form.get("token", "").strip())
    except Refused as refused:
        return _ask_again(visit, "sign-in", refused)
    visit.set_cookie("token", token)
    return _go(visit, "/submissions")


@router.post("/sign-out")
async def sign_out(visit: Visiting, _: Form) -> Response:
    visit.set_cookie("token", "")
    return _go(visit, "/")


@router.get("/account")
async def account(visit: Visiting) -> Response:
    return page(visit, "account", account=accounts.account(visit))


@router.post("/account/accept-terms")
async def accept_terms(visit: Visiting, _: Form) -> Response:
    await accounts.accept_terms(visit)
    return _go(visit, "/account")
