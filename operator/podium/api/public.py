"""Lists the sources that a Competition's site may read, and signs the site's links and forms."""

import hashlib
import hmac
from collections.abc import Iterable

from podium.api.competition import Competition
from podium.api.phase import Phase
from podium.api.sources import Source

MOUNT = "/public"


def public_key(source: Source) -> str:
    return source.staging_request("data").key


def public_sources(competition: Competition, phases: Iterable[Phase]) -> dict[str, Source]:
    """Returns the logo, assets, pages and downloads by key. It returns nothing if there is no site."""
    spec = competition.spec
    sources = [spec.logo, spec.assets, *(page.source for page in spec.pages)]
    sources += [download.source for phase in phases for download in phase.spec.downloads]
    return {public_key(source): source for source in sources if source and spec.site}


def sign(key: str, *parts: str) -> str:
    return hmac.new(key.encode(), "\0".join(parts).encode(errors="replace"), hashlib.sha256).hexdigest()[:32]


def draft_secret(key: str) -> str:
    """Returns the value of `?key=` in a draft's secret link."""
    return sign(key, "draft")
