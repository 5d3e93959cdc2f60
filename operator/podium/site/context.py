"""Gathers what a route needs to know about its request."""

from datetime import UTC, datetime
from functools import cached_property
from typing import Annotated

from fastapi import Depends, Request

from podium.rules.feedback import FeedbackPolicy
from podium.site import catching_up
from podium.site.authentication import authenticate
from podium.site.cache import SiteCache
from podium.site.cookies import Cookies
from podium.site.csrf import CsrfGuard
from podium.site.drafts import has_secret_link
from podium.site.principal import Principal, banned
from podium.site.refusals import not_found
from podium.site.returning import sign_in_url
from podium.site.state import SiteState


class RequestContext:
    """A RequestContext holds one request's principal and cookies, and the Competition and time at its arrival."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.site: SiteState = request.app.state.site
        self.cache: SiteCache = self.site.cache
        self.competition = self.cache.competition
        self.now = datetime.now(UTC)
        self.cookies = Cookies(request, self.competition)
        self.csrf = CsrfGuard(self.cookies, self.cache.signing_key)
        self.principal = Principal()
        self.may_see_site = False

    async def identify(self) -> None:
        """Finds the principal, and makes sure that the cache has what this client last wrote."""
        self.principal = await authenticate(self.site, self.request, self.cookies)
        if self.principal.participant:
            await catching_up.read_own_writes(self.site, self.principal.participant, self.cookies)
            self._reread_principal()

    async def catch_up(self) -> None:
        """Brings the principal and their Submissions up to date, before a decision that depends on them."""
        await catching_up.refresh_own(self.site, self.principal.signed_in())
        self._reread_principal()

    def _reread_principal(self) -> None:
        before = self.principal
        if participant := self.cache.participant_by_token_hash(before.token_hash):
            self.principal = Principal.of(participant, self.competition, before.token_hash, before.from_cookie)

    @property
    def disqualification(self) -> str | None:
        """Returns why the visitor is disqualified, or None."""
        return self.cache.disqualification_of(self.principal.name) if self.principal.name else None

    @property
    def sign_in_url(self) -> str:
        return sign_in_url(self.request)

    @cached_property
    def feedback_policy(self) -> FeedbackPolicy:
        return FeedbackPolicy(self.competition, self.cache.phases(), self.now, self.principal.is_admin)


async def _unchecked_context(request: Request) -> RequestContext:
    """Returns the request's context, also for a visitor from whom a draft is kept."""
    context = RequestContext(request)
    await context.identify()
    context.may_see_site = (
        context.competition.spec.visibility == "Public"
        or context.principal.participant is not None
        or has_secret_link(request.query_params.get("key", ""), context.cookies, context.cache.signing_key)
    )
    if context.may_see_site:
        request.state.context = context  # error pages show the Competition if it is set
    return context


async def _checked_context(request: Request) -> RequestContext:
    """Returns the request's context, or refuses a visitor who may not see the site."""
    context = await _unchecked_context(request)
    if not context.may_see_site:
        raise banned() if context.principal.is_banned else not_found("site")
    return context


async def _context_in_turn(request: Request) -> RequestContext:
    """Returns the context of a request that many repeat, such as a board's, once its turn has come."""
    await request.app.state.site.cache.turns.wait()
    return await _checked_context(request)


Context = Annotated[RequestContext, Depends(_checked_context)]
WatcherContext = Annotated[RequestContext, Depends(_context_in_turn)]
UncheckedContext = Annotated[RequestContext, Depends(_unchecked_context)]
