"""Gathers what a route needs to know about its request."""

from datetime import UTC, datetime
from functools import cached_property
from typing import Annotated

from fastapi import Depends, Request

from podium.rules.feedback import FeedbackPolicy
from podium.site.authentication import authenticate
from podium.site.cache import SiteCache
from podium.site.cookies import Cookies
from podium.site.csrf import CsrfGuard
from podium.site.drafts import check_secret_link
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
        self.principal = authenticate(self.site, request, self.cookies)

    @cached_property
    def feedback_policy(self) -> FeedbackPolicy:
        return FeedbackPolicy(self.competition, self.cache.phases(), self.now, self.principal.is_admin)


async def _checked_context(request: Request) -> RequestContext:
    """Returns the request's context, or refuses a visitor who may not see the site."""
    context = RequestContext(request)
    if context.competition.spec.visibility != "Public" and not context.principal.participant:
        check_secret_link(request.query_params.get("key", ""), context.cookies, context.cache.signing_key)
    request.state.context = context  # only after the check, because error pages show the Competition if it is set
    return context


Context = Annotated[RequestContext, Depends(_checked_context)]
