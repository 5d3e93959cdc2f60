"""Turns a request's token into a Principal, and signs browsers in and out."""

from contextlib import suppress

from fastapi import Request

from podium.api.participant import Participant, token_hash
from podium.kube.api import ApiError
from podium.site.addresses import client_address
from podium.site.cookies import Cookies
from podium.site.csrf import forget_forms
from podium.site.principal import Principal, banned
from podium.site.refusals import Refused
from podium.site.state import SiteState


async def authenticate(site: SiteState, request: Request, cookies: Cookies) -> Principal:
    """Returns who makes the request. A bad bearer token is refused, but a bad cookie only means not signed in."""
    scheme, _, credentials = request.headers.get("Authorization", "").partition(" ")
    # Any other scheme is meant for a proxy in front of the site, and a browser sends it with every request.
    if scheme.lower() == "bearer" and (token := credentials.strip()):
        owner = await _owner_of(token, site, request)
        return Principal.of(owner, site.cache.competition, token_hash(token), from_cookie=False)
    if token := cookies.get("token"):
        with suppress(ApiError):  # the public pages need no API server
            await site.tokens.settle(token_hash(token))
    participant = site.cache.participant_by_token_hash(token_hash(token)) if token else None
    if not participant:
        return Principal()
    return Principal.of(participant, site.cache.competition, token_hash(token), from_cookie=True)


async def sign_in(site: SiteState, request: Request, cookies: Cookies, token: str) -> Principal:
    """Checks the token, keeps it in the browser's cookie, and returns its owner."""
    participant = await _owner_of(token, site, request)
    cookies.set("token", token)
    return Principal.of(participant, site.cache.competition, token_hash(token), from_cookie=True)


def sign_out(cookies: Cookies) -> None:
    cookies.set("token", "")
    forget_forms(cookies)


async def _owner_of(token: str, site: SiteState, request: Request) -> Participant:
    """Returns the token's Participant, or refuses a token that is unknown or banned."""
    if token:
        await site.tokens.settle(token_hash(token))
    # Only wrong tokens are rate limited. A right one cannot be guessed, and must work when others at its address err.
    if not token or not (participant := site.cache.participant_by_token_hash(token_hash(token))):
        site.wrong_tokens.spend(client_address(request, site.cache.competition))
        raise Refused(401, "WrongToken", "That token is not known. Check it, or ask the organiser for a new one.")
    if participant.spec.banned:
        raise banned()
    return participant
