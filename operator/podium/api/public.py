"""The sources that a Competition's site may read."""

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
    spec = competition.spec
    found = [spec.logo, spec.assets, *(page.source for page in spec.pages)]
    found += [download.source for phase in phases for download in phase.spec.downloads]
    return {public_key(source): source for source in found if source and spec.site}


def sign(key: str, *parts: str) -> str:
    return hmac.new(key.encode(), "\0".join(parts).encode(errors="replace"), hashlib.sha256).hexdigest()[:32]


def draft_secret(key: str) -> str:
    """What a draft's secret link has as `?key=`."""
    return sign(key, "draft")
