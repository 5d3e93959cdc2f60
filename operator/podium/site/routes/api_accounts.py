"""Declares the API's routes for registering, and for one's account."""

from typing import Annotated

from fastapi import Header, Response

from podium.site import accounts
from podium.site.context import Context
from podium.site.routes.api_common import api_router, with_cookies
from podium.site.schemas.accounts import Account, Registered, Registration

router = api_router()


@router.post(
    "/participants", status_code=201, responses={200: {"model": Registered, "description": "A repeated request"}}
)
async def register(
    context: Context, form: Registration, response: Response, idempotency_key: Annotated[str | None, Header()] = None
) -> Registered:
    """A repeat with the same Idempotency-Key, of 20 or more random characters, returns the same token. So keep the key
    as secret as the token."""
    registered, is_new = await accounts.register(context, form, idempotency_key)
    response.status_code = 201 if is_new else 200
    return registered


@router.get("/me")
async def get_account(context: Context) -> Account:
    return accounts.account(context)


@router.post("/me/accept-terms")
async def accept_terms(context: Context, response: Response) -> Account:
    return with_cookies(context, response, await accounts.accept_terms(context))
