"""Draws pages."""

import math
from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import Any

from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from podium.api.common import stamp
from podium.site import content
from podium.site.context import RequestContext
from podium.site.shapes import ColumnView
from podium.store.limits import readable_size


def _time(moment: datetime) -> Markup:
    return Markup('<time datetime="{}">{}</time>').format(stamp(moment), moment.strftime("%d %b %Y, %H:%M UTC"))


def _score(value: float | None, precision: int | None = None) -> str:
    if value is None:
        return "\N{EN DASH}"
    return f"{value:.6g}" if precision is None or math.fabs(value) >= 1e15 else f"{value:.{precision}f}"


def _groups(columns: list[ColumnView]) -> list[tuple[str | None, int]]:
    return [(group, len(list(members))) for group, members in groupby(columns, lambda column: column.group)]


_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(
    time=_time,
    stamp=stamp,
    score=_score,
    size=readable_size,
    groups=_groups,
    markdown=lambda text: Markup(content.render(text)),
)


def page(visit: RequestContext | None, template: str, status: int = 200, **context: Any) -> HTMLResponse:
    """Without a visit, nothing of the competition is shown."""
    competition = content.competition_view(visit) if visit else None
    text = _TEMPLATES.get_template(f"{template}.html").render(visit=visit, competition=competition, **context)
    response = HTMLResponse(text, status)
    if visit:
        visit.write_cookies(response)
    return response
