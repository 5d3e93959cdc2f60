"""Declares the front page, and the organiser's own pages."""

from fastapi import APIRouter, Response

from podium.site import content, phases
from podium.site.context import Context
from podium.site.rendering import page

router = APIRouter(include_in_schema=False)


@router.get("/")
async def home(context: Context) -> Response:
    has_overview = any(own_page.name == "overview" for own_page in content.pages(context))
    shown = content.page_view(context, "overview") if has_overview else None
    return page(context, "home", shown=shown, phases=phases.phase_views(context))


@router.get("/pages/{name}")
async def organisers_page(context: Context, name: str) -> Response:
    return page(context, "page", shown=content.page_view(context, name))
