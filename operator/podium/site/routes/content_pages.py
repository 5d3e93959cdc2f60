"""Declares the front page, and the organiser's own pages."""

from html import escape

from fastapi import APIRouter, Response

from podium.site import content, phases
from podium.site.context import Context
from podium.site.refusals import Refused
from podium.site.rendering import page
from podium.site.schemas.pages import PageView

router = APIRouter(include_in_schema=False)


@router.get("/")
async def home(context: Context) -> Response:
    has_overview = any(own_page.name == "overview" for own_page in content.pages(context))
    try:
        shown = await content.read_page(context, "overview") if has_overview else None
    except Refused as refused:  # the rest of the front page is still of use
        shown = PageView(name="overview", title="Overview", html=f"<p>{escape(refused.message)}</p>")
    return page(context, "home", shown=shown, phases=phases.phase_views(context))


@router.get("/pages/{name}")
async def organisers_page(context: Context, name: str) -> Response:
    return page(context, "page", shown=await content.read_page(context, name))
