"""What the API answers with. The pages are drawn from the same."""

from datetime import datetime
from typing import Annotated

from pydantic import Field

from podium.api.common import Model
from podium.api.submission import State


class Problem(Model):
    reason: str
    message: str


class PageLink(Model):
    name: str
    title: str


class PageView(PageLink):
    html: str
    """Sanitised."""


class CompetitionView(Model):
    name: str
    title: str
    description: str | None
    logo: str | None
    registration: str
    pages: list[PageLink]


class DownloadView(Model):
    title: str
    description: str | None
    url: str


class QuotaView(Model):
    """What is left. A missing number is no limit."""

    total: int | None
    today: int | None
    compute_seconds: float | None
    extra: int
    resets: datetime | None


class PhaseView(Model):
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
    has_leaderboard: bool
    downloads: list[DownloadView]
    quota: QuotaView | None
    """Yours, if you are signed in."""
    refusal: Problem | None
    """Why you cannot submit now."""


class ColumnView(Model):
    name: str
    label: str
    group: str | None
    precision: int
    ascending: bool


class RowView(Model):
    rank: int
    participant: str
    submission: str
    submitted_at: datetime
    scores: dict[str, float]
    media: dict[str, str]


class Record(Model):
    time: datetime
    score: float


class BoardView(Model):
    phase: str
    sort_by: str | None
    columns: list[ColumnView]
    rows: list[RowView]
    progress_column: str | None
    progress: list[Record]
    """Each time that the best score in `progressColumn` was beaten."""
    warning: str | None
    """Set while scores that the board needs are not recorded."""
    withheld: bool
    """True if the order depends on those scores, so that there are no rows."""


class RunView(Model):
    phase: str
    title: str
    state: State
    reason: str
    message: str
    scores: dict[str, float] | None
    media: dict[str, str]
    detailed_results: str | None
    """The address of its page, which changes whenever the page does."""


class SubmissionView(Model):
    name: str
    phase: str
    participant: str
    filename: str | None
    submitted_at: datetime
    state: State
    reason: str | None
    message: str | None
    progress: str | None
    queue_position: int | None
    scores: dict[str, float] | None
    chosen: bool
    excluded: str | None
    over_quota: bool
    """A rescore scored it after it had failed at no cost, and the quota has no place left for it on the board."""
    can_cancel: bool
    can_choose: bool
    runs: list[RunView]


class LogView(Model):
    phase: str
    role: str
    stream: str
    text: str
    """Its last 64 KiB."""
    url: str


class FileView(Model):
    phase: str
    path: str
    size: int
    url: str


class Account(Model):
    name: str
    approved: bool
    admin: bool
    must_accept_terms: bool


class Registration(Model):
    name: Annotated[str, Field(min_length=1, max_length=100)]
    """As the leaderboard will show it."""
    contact: Annotated[str, Field(max_length=200)] = ""
    accept_terms: bool = False


class Registered(Model):
    name: str
    approved: bool
    token: str
    """Shown only this once."""
