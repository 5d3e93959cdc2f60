"""Lays out the plot of the best score over time."""

from dataclasses import dataclass
from datetime import datetime

from podium.site.schemas.boards import Record

WIDTH, HEIGHT = 640, 200
LEFT, RIGHT, TOP, BOTTOM = 70, 625, 15, 170


@dataclass(frozen=True)
class Plot:
    """A Plot holds the SVG coordinates of the records, and of the stepped line through them."""

    path: str
    points: list[tuple[float, float, Record]]
    levels: dict[float, float]  # score -> height
    start: datetime
    end: datetime


def plot(records: list[Record], until: datetime) -> Plot | None:
    """Lays out the records from the first one up to `until`, or returns None if there are none."""
    if not records:
        return None
    start, end = records[0].time, max(until, records[-1].time)
    low, high = min(record.score for record in records), max(record.score for record in records)
    # Scores are halved, so that the span of two huge ones stays finite.
    span, seconds = high / 2 - low / 2, (end - start).total_seconds() or 1

    def height(score: float) -> float:
        return round(BOTTOM - 10 - (BOTTOM - TOP - 10) * ((score / 2 - low / 2) / span if span else 0.5), 1)

    points = [
        (
            round(LEFT + (RIGHT - LEFT) * (record.time - start).total_seconds() / seconds, 1),
            height(record.score),
            record,
        )
        for record in records
    ]
    steps = "".join(f"H{x}V{y}" for x, y, _ in points[1:])
    return Plot(f"M{LEFT} {points[0][1]}{steps}H{RIGHT}", points, {low: height(low), high: height(high)}, start, end)
