"""Holds what all of the site's requests share."""

from dataclasses import dataclass, field
from pathlib import Path

from podium.site.cache import SiteCache
from podium.site.rate_limit import RateLimit


@dataclass
class SiteState:
    """The SiteState holds the cache, the mounted folders and the rate limits. A restart resets the limits."""

    cache: SiteCache
    volume: Path  # the Competition's volume
    public: Path  # the organiser's pages, assets and downloads
    registrations: RateLimit = field(default_factory=lambda: RateLimit("registrations", 30, 600))
    wrong_tokens: RateLimit = field(default_factory=lambda: RateLimit("wrong tokens", 20, 60))
    uploads: RateLimit = field(default_factory=lambda: RateLimit("uploads", 30, 60))
    changes: RateLimit = field(default_factory=lambda: RateLimit("changes", 60, 60))
    uploading: dict[str, int] = field(default_factory=dict)  # how many uploads each participant has under way
