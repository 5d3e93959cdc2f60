"""Defines the view of a leaderboard."""

from datetime import datetime
from typing import Literal

from podium.api.common import Model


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
