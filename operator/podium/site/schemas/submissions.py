"""Defines the views of a Submission, its logs and its files."""

from datetime import datetime
from typing import Literal

from podium.api.common import Model
from podium.api.submission import State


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
