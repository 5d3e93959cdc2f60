"""Declares the API's routes for registering, and for one's account."""

from fastapi import Response

from podium.site import accounts
from podium.site.context import Context
from podium.site.routes.api_common import api_router, with_cookies
from podium.site.schemas.accounts import Account, Registered, Registration

router = api_router()


@router.post("/participants", status_code=201)
async def register(context: Context, form: Registration) -> Registered:
    return await accounts.register(context, form)


@router.get("/me")
async def get_account(context: Context) -> Account:
    return accounts.account(context)


@router.post("/me/accept-terms")
async def accept_terms(context: Context, response: Response) -> Account:
    return with_cookies(context, response, await accounts.accept_terms(context))
