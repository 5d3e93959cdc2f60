"""Declares the pages with which people register, and sign in and out."""

import secrets

from fastapi import APIRouter, Response
from pydantic import ValidationError

from podium.site import accounts, authentication
from podium.site.comparison import matches_secret
from podium.site.context import Context, RequestContext, UncheckedContext
from podium.site.csrf import forget_forms
from podium.site.refusals import Refused
from podium.site.rendering import page
from podium.site.returning import return_path
from podium.site.routes.forms import Form, form_with_error, redirect, unchecked_form
from podium.site.schemas.accounts import Registration

router = APIRouter(include_in_schema=False)


@router.get("/register")
async def registration_form(context: Context) -> Response:
    return page(context, "register", error=None, form={"key": secrets.token_hex(16)})


@router.post("/register")
async def register(context: Context) -> Response:
    form, earlier = await unchecked_form(context), context.principal.name
    context.csrf.check(form.get("csrf", ""), registering=True)
    try:
        registration = Registration(
            name=form.get("name", ""), contact=form.get("contact", ""), accept_terms="terms" in form
        )
        # Only this form, in this browser, leads to the same token again.
        registered, _ = await accounts.register(context, registration, f"{context.csrf.nonce} {form.get('key', '')}")
    except ValidationError:
        return page(
            context, "register", 422, error="Give a name of 1 to 100 characters, and a short contact.", form=form
        )
    except Refused as refused:
        return form_with_error(context, "register", refused, form=form)
    context.principal = await authentication.sign_in(context.site, context.request, context.cookies, registered.token)
    return page(context, "registered", registered=registered, earlier=None if earlier == registered.name else earlier)


def sign_in_page(context: RequestContext, status: int = 200, error: str | None = None) -> Response:
    """Shows the form, with nothing of a draft unless the visitor may see it."""
    shown, action = context if context.may_see_site else None, context.sign_in_url
    response = page(shown, "sign-in", status, error=error, csrf=context.csrf.token, action=action)
    if not shown:
        context.cookies.write(response)
    return response


@router.get("/sign-in")
async def sign_in_form(context: UncheckedContext) -> Response:
    return sign_in_page(context)


@router.post("/sign-in")
async def sign_in(context: UncheckedContext) -> Response:
    form = await unchecked_form(context)
    token = form.get("token", "").strip()
    try:
        if not token or not matches_secret(token, context.cookies.get("token")):  # a second click changes nothing
            context.csrf.check(form.get("csrf", ""))
        context.principal = await authentication.sign_in(context.site, context.request, context.cookies, token)
    except Refused as refused:
        response = sign_in_page(context, refused.status, refused.message)
        response.headers.update(refused.headers)
        return response
    forget_forms(context.cookies)
    response = redirect(context, path := return_path(context.request))
    if path.startswith("/downloads/"):  # a redirect to a file would leave the form on the screen
        refresh = f"0; url={response.headers['Location']}"
        response = page(context, "signed-in", download=path)
        response.headers["Refresh"] = refresh
    return response


@router.post("/sign-out")
async def sign_out(context: Context, _: Form) -> Response:
    authentication.sign_out(context.cookies)
    return redirect(context, "/")


@router.get("/account")
async def account(context: Context) -> Response:
    return page(context, "account", account=accounts.account(context))


@router.post("/account/accept-terms")
async def accept_terms(context: Context, _: Form) -> Response:
    await accounts.accept_terms(context)
    return redirect(context, "/account")
