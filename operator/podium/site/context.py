"""One request: who makes it, and whether they may."""

import hmac
import secrets
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Annotated

from fastapi import Depends, Request, Response

from podium.api.participant import Participant, normalised_name, token_hash
from podium.api.public import draft_secret, sign
from podium.rules.feedback import FeedbackPolicy
from podium.site.cache import SiteCache
from podium.site.refusals import RateLimit, Refused, not_found

_COOKIE_SECONDS = 90 * 86400


@dataclass
class Site:
    catalogue: SiteCache
    volume: Path
    public: Path
    registrations: RateLimit = field(default_factory=lambda: RateLimit("registrations", 30, 600))
    wrong_tokens: RateLimit = field(default_factory=lambda: RateLimit("wrong tokens", 20, 60))
    uploads: RateLimit = field(default_factory=lambda: RateLimit("uploads", 30, 60))
    changes: RateLimit = field(default_factory=lambda: RateLimit("changes", 60, 60))
    uploading: dict[str, int] = field(default_factory=dict)  # by participant


def _same(given: str, wanted: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), wanted.encode())


class RequestContext:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.site: Site = request.app.state.site
        self.catalogue: SiteCache = self.site.catalogue
        self.competition = self.catalogue.competition
        self.now = datetime.now(UTC)
        self._new_cookies: dict[str, str] = {}
        scheme, _, credentials = request.headers.get("Authorization", "").partition(" ")
        # Any other scheme is for a proxy in front of the site, and a browser sends it unasked.
        self.bearer = credentials.strip() if scheme.lower() == "bearer" else ""
        self.participant = self.identify(self.bearer) if self.bearer else self._by_token(self.cookie("token"))
        if self.participant and self.participant.spec.banned:
            self.participant = None

    def identify(self, token: str) -> Participant:
        # A right token always works: it cannot be guessed, and a neighbour's mistakes must not lock anybody out.
        if not (found := self._by_token(token.strip())):
            self.site.wrong_tokens.spend(self.address)
            raise Refused(401, "WrongToken", "That token is not known. Check it, or ask the organiser for a new one.")
        if found.spec.banned:
            raise Refused(403, "Banned", "The organiser has banned this participant.")
        return found

    @property
    def name(self) -> str | None:
        return self.participant.shown_name if self.participant else None

    @property
    def token_hash(self) -> str:
        return token_hash(self.bearer or self.cookie("token"))

    @cached_property
    def is_admin(self) -> bool:
        return self.name is not None and normalised_name(self.name) in map(
            normalised_name, self.competition.spec.admins
        )

    @cached_property
    def feedback_policy(self) -> FeedbackPolicy:
        return FeedbackPolicy(self.competition, self.catalogue.phases(), self.now, self.is_admin)

    @property
    def address(self) -> str:
        """Behind our own Ingress, the last hop is the one that it saw. Others are the client's own claims."""
        site, client = self.competition.spec.site, self.request.client
        forwarded = ",".join(self.request.headers.getlist("X-Forwarded-For")) if site and site.ingress else ""
        return forwarded.rpartition(",")[2].strip() or (client.host if client else "")

    @property
    def has_terms(self) -> bool:
        return bool(self.competition.spec.terms) or any(page.name == "terms" for page in self.competition.spec.pages)

    def signed_in(self) -> Participant:
        if not self.participant:
            raise Refused(401, "SignIn", "Sign in first. From a program, send `Authorization: Bearer TOKEN`.")
        return self.participant

    def in_good_standing(self) -> Participant:
        found = self.signed_in()
        if not found.spec.approved and not self.is_admin:
            raise Refused(403, "NotApproved", "The organiser has not approved your registration yet.")
        if self.has_terms and not found.spec.accepted_terms and not self.is_admin:
            raise Refused(403, "TermsNotAccepted", "Accept the terms first, on your account page.")
        return found

    def check_visibility(self) -> None:
        if self.competition.spec.visibility == "Public" or self.participant:
            return
        secret = draft_secret(self.catalogue.key)
        if _same(self.request.query_params.get("key", ""), secret):
            self.set_cookie("draft", secret)
        elif not _same(self.cookie("draft"), secret):
            raise not_found("site")

    @property
    def csrf_token(self) -> str:
        if not (nonce := self.cookie("nonce")):
            self.set_cookie("nonce", nonce := secrets.token_hex(16))
        return sign(self.catalogue.key, "csrf", nonce, self.cookie("token"))

    def check_csrf(self, given: str) -> None:
        if not _same(given, self.csrf_token):
            raise Refused(403, "StaleForm", "That form is out of date. Reload the page, and try again.")

    def cookie(self, name: str) -> str:
        return self._new_cookies.get(name, self.request.cookies.get(self._cookie_name(name), ""))

    def set_cookie(self, name: str, value: str) -> None:
        self._new_cookies[name] = value

    def write_cookies(self, response: Response) -> None:
        secure = self.request.headers.get("X-Forwarded-Proto") == "https"
        for name, value in self._new_cookies.items():
            age = _COOKIE_SECONDS if value else 0
            response.set_cookie(self._cookie_name(name), value, age, secure=secure, httponly=True, samesite="lax")

    def _cookie_name(self, name: str) -> str:
        """Cookies ignore ports, and several sites may be forwarded to one machine."""
        return f"podium-{self.competition.metadata.uid[:8]}-{name}"

    def _by_token(self, token: str) -> Participant | None:
        return self.catalogue.participant("token", token_hash(token)) if token else None


async def _visit(request: Request) -> RequestContext:
    visit = RequestContext(request)
    visit.check_visibility()
    request.state.visit = visit
    return visit


Visiting = Annotated[RequestContext, Depends(_visit)]
