"""Reads the pages' forms, and answers them."""

from typing import Annotated
from urllib.parse import parse_qsl

from fastapi import Depends, Response
from fastapi.responses import RedirectResponse

from podium.site.context import Context, RequestContext
from podium.site.refusals import Refused
from podium.site.rendering import page


async def unchecked_form(context: RequestContext) -> dict[str, str]:
    return dict(parse_qsl((await context.request.body()).decode(errors="replace")))


async def _form(context: Context) -> dict[str, str]:
    """Returns a posted form's fields, after checking its CSRF token."""
    fields = await unchecked_form(context)
    context.csrf.check(fields.get("csrf", ""))
    return fields


Form = Annotated[dict[str, str], Depends(_form)]


def redirect(context: RequestContext, path: str) -> Response:
    response = RedirectResponse(path, 303)
    context.cookies.write(response)
    return response


def form_with_error(context: RequestContext, template: str, refused: Refused, **variables: object) -> Response:
    """Shows a form again, with the reason that it was refused."""
    response = page(context, template, refused.status, error=refused.message, **variables)
    response.headers.update(refused.headers)
    return response
