"""Defines the view of a Phase."""

from datetime import datetime

from podium.api.common import Model
from podium.site.schemas.pages import DownloadView
from podium.site.schemas.problems import Problem


class QuotaView(Model):
    """Says what is left of your quota. A missing number means no limit."""

    total: int | None
    today: int | None
    compute_seconds: float | None
    extra: int
    resets: datetime | None


class ImagesView(Model):
    """Says which container images a phase takes."""

    allowed: list[str]
    """What a name must start with. If you are signed in, these are yours."""
    example: str
    max_bytes: int


class PhaseView(Model):
    """Describes a phase, and whether you may submit to it."""

    name: str
    title: str
    description: str | None
    color: str | None
    state: str
    start_time: datetime | None
    end_time: datetime | None
    accepts_submissions: bool
    children: list[str]
    max_submission_bytes: int
    max_part_bytes: int
    """The most that one part of an upload may hold."""
    takes_files: bool
    images: ImagesView | None
    """Set if it takes images."""
    installs_requirements: bool
    """Whether it installs a submission's requirements.txt."""
    has_leaderboard: bool
    downloads: list[DownloadView]
    quota: QuotaView | None
    """Yours, if you are signed in."""
    refusal: Problem | None
    """Why you cannot submit now."""
    finals: int | None
    """How many finals each participant has, if the phase has finals."""
