"""Lays out the plot of the best score over time."""

from dataclasses import dataclass
from datetime import datetime

from podium.site.schemas.boards import ColumnView, Record
from podium.site.wording import score_text

_SIZE = 1000  # of the drawing's square, which the page stretches
_MAX_STEPS = 500
_MAX_DOTS = 50
_MAX_PRECISION = 15


@dataclass(frozen=True)
class Plot:
    """Holds the SVG paths of the records, and the labels around them."""

    column: ColumnView
    line: str
    dots: str
    levels: list[str]  # the highest score and, if it differs, the lowest
    latest: list[tuple[datetime, str]]  # newest first
    start: datetime
    end: datetime


def plot(column: ColumnView, records: list[Record], until: datetime) -> Plot | None:
    """Lays out the records from the first one up to `until`, or returns None if there are none."""
    if not records:
        return None
    start, end = records[0].time, max(until, records[-1].time)
    low, high = min(record.score for record in records), max(record.score for record in records)
    # Scores are halved, so that the span of two huge ones stays finite.
    span, seconds = high / 2 - low / 2, (end - start).total_seconds() or 1

    def point(record: Record) -> tuple[int, int]:
        height = (record.score / 2 - low / 2) / span if span else 0.5
        return round(_SIZE * (record.time - start).total_seconds() / seconds), round(_SIZE * (1 - height))

    points = list(map(point, records))
    if len(points) > _MAX_STEPS:
        points = list(dict(points).items())  # the last at each position
    # The column's precision, or as much more as it takes to tell the two levels apart.
    enough = (digits for digits in range(column.precision, _MAX_PRECISION) if round(low, digits) != round(high, digits))
    precision = next(enough, column.precision)
    return Plot(
        column=column,
        line=f"M0 {points[0][1]}{''.join(f'H{x}V{y}' for x, y in points[1:])}H{_SIZE}",
        dots="".join(f"M{x} {y}h0" for x, y in points) if len(points) <= _MAX_DOTS else "",
        levels=[score_text(score, precision) for score in dict.fromkeys((high, low))],
        latest=[(record.time, score_text(record.score, precision)) for record in records[: -_MAX_DOTS - 1 : -1]],
        start=start,
        end=end,
    )
