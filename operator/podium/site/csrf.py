"""Protects forms against cross-site request forgery."""

import secrets

from podium.api.public import sign
from podium.site.comparison import matches_secret
from podium.site.cookies import Cookies
from podium.site.refusals import Refused


class CsrfGuard:
    """A CsrfGuard makes and checks the token that shows that a form came from one of the site's own pages."""

    def __init__(self, cookies: Cookies, signing_key: str) -> None:
        self._cookies, self._signing_key = cookies, signing_key

    @property
    def token(self) -> str:
        """Returns the token for this browser and sign-in. It sets the nonce cookie if there is none."""
        if not (nonce := self._cookies.get("nonce")):
            self._cookies.set("nonce", nonce := secrets.token_hex(16))
        return sign(self._signing_key, "csrf", nonce, self._cookies.get("token"))

    def check(self, given: str) -> None:
        if not matches_secret(given, self.token):
            raise Refused(403, "StaleForm", "That form is out of date. Reload the page, and try again.")
