"""Words numbers and times for participants."""

import re
from datetime import UTC, datetime

_MOMENT_FORMAT = "%d %b %Y, %H:%M UTC"
MOMENT = re.compile(r"\b\d\d [A-Z][a-z]{2} \d{4}, \d\d:\d\d UTC")


def moment(time: datetime) -> str:
    """Returns the time as a message gives it. Pages find it there, and show it in the reader's time zone."""
    return time.astimezone(UTC).strftime(_MOMENT_FORMAT)


def read_moment(text: str) -> datetime:
    return datetime.strptime(text, _MOMENT_FORMAT).replace(tzinfo=UTC)


def counted(number: int, noun: str) -> str:
    """Returns such as "1 submission" or "1,200 submissions"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    """Returns such as "45 s" or "1 h 30 min"."""
    minutes, rest = divmod(int(seconds), 60)
    amounts = zip((*divmod(minutes, 60), rest), ("h", "min", "s"), strict=True)
    return " ".join(f"{amount:,} {unit}" for amount, unit in amounts if amount) or "0 s"


def score_text(value: float | None, precision: int | None = None) -> str:
    """Returns a score with this many decimals or, with None, in up to ten digits."""
    if value is None:
        return "\N{EN DASH}"
    return f"{value:z.10g}" if precision is None or abs(value) >= 1e15 else f"{value:z.{precision}f}"
