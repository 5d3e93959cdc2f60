"""Defines what the JSON API takes and returns. The pages are rendered from the same models."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from podium.api.common import Model
from podium.api.submission import State


class Problem(Model):
    """Says why a request is refused."""

    reason: str
    message: str


class PageLink(Model):
    """Names one of the organiser's pages."""

    name: str
    title: str


class PageView(PageLink):
    """Holds one of the organiser's pages, with its content."""

    html: str
    """The content as sanitised HTML."""


class CompetitionView(Model):
    """Describes the competition, and lists its pages."""

    name: str
    title: str
    description: str | None
    logo: str | None
    registration: str
    pages: list[PageLink]


class DownloadView(Model):
    """Describes a file that a phase offers to participants."""

    title: str
    description: str | None
    url: str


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


class ColumnView(Model):
    """Describes a column of a leaderboard."""

    name: str
    label: str
    group: str | None
    precision: int
    ascending: bool


class RowView(Model):
    """Holds one entry of a leaderboard."""

    rank: int | None
    """A baseline has none."""
    participant: str
    submission: str
    submitted_at: datetime
    scores: dict[str, float]
    media: dict[str, str]
    baseline: bool
    """True for an organiser's reference result."""
    public_rank: int | None
    """On a Private board: the rank on the Public one."""


class Record(Model):
    """Holds a score that was the best so far when it was submitted."""

    time: datetime
    score: float


class BoardView(Model):
    """Holds a phase's leaderboard, as you may see it."""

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
    kind: Literal["Public", "Private"] | None
    """Public if other scores decide the final order, and Private if this is that order. Unset if there is only one."""
    disqualified: list[str]
    """For admins only: the disqualified participants who would otherwise have rows."""


class RunView(Model):
    """Describes a submission's run in one phase."""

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
    """Describes a submission, with the results that you may see."""

    name: str
    phase: str
    participant: str
    filename: str | None
    image: str | None
    """As it was submitted."""
    image_digest: str | None
    """The digest that runs, once the registry has been asked."""
    submitted_at: datetime
    state: State
    reason: str | None
    message: str | None
    progress: str | None
    queue_position: int | None
    """While it is Queued: which of the competition's next free slots it gets. Each run ahead of it takes one."""
    scores: dict[str, float] | None
    chosen: bool
    excluded: str | None
    over_quota: bool
    """A rescore scored it after it had failed at no cost, and the quota has no place left for it on the board."""
    can_cancel: bool
    can_choose: bool
    can_unchoose: bool
    final: Literal["Picked", "Filled"] | None
    """Whether it is one of its participant's finals now. Filled is not told while the score that fills is withheld."""
    baseline: bool
    disqualified: str | None
    """Why its participant is disqualified."""
    runs: list[RunView]


class UploadView(Model):
    """Describes an upload in parts."""

    id: str
    size: int
    received: int
    """How many bytes have arrived, from the file's start."""


class LogView(Model):
    """Holds the end of one output stream of a program."""

    phase: str
    role: str
    stream: str
    text: str
    """Its last 64 KiB."""
    url: str


class FileView(Model):
    """Describes a file that a run wrote."""

    phase: str
    path: str
    size: int
    url: str


class Account(Model):
    """Describes the participant who is signed in."""

    name: str
    approved: bool
    admin: bool
    must_accept_terms: bool
    disqualified: str | None
    """Why your entries are on no leaderboard."""


class Registration(Model):
    """Holds what a new participant gives to register."""

    name: Annotated[str, Field(min_length=1, max_length=100)]
    """As the leaderboard will show it."""
    contact: Annotated[str, Field(max_length=200)] = ""
    accept_terms: bool = False


class Registered(Model):
    """Confirms a registration, and gives the new token."""

    name: str
    approved: bool
    token: str
    """Shown only this once."""
