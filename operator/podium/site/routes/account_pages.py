"""Declares the pages with which people register, and sign in and out."""

from fastapi import APIRouter, Response
from pydantic import ValidationError

from podium.site import accounts, authentication
from podium.site.context import Context
from podium.site.refusals import Refused
from podium.site.rendering import page
from podium.site.routes.forms import Form, form_with_error, redirect
from podium.site.schemas.accounts import Registration

router = APIRouter(include_in_schema=False)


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
        return form_with_error(context, "register", refused, form=form)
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
        return form_with_error(context, "sign-in", refused)
    return redirect(context, "/submissions")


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
