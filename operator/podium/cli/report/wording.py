"""Words numbers and names in the same way for the page, the LaTeX table and the figures."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby

from podium.api.leaderboard import Column, Row
from podium.cli.terminal import plain

NONE = "\N{EN DASH}"


@dataclass(frozen=True)
class Missing:
    """Stands for a section that cannot be computed. It is false."""

    because: str

    def __bool__(self) -> bool:
        return False


NO_CASES = Missing("no entry's scores for each case could be used (see the notes)")


def heading(column: Column) -> str:
    return " ".join(filter(None, [column.group, column.label or column.name]))


def number(value: float | None, precision: int = 0) -> str:
    if value is None:
        return NONE
    return f"{value:z.{precision}f}" if abs(value) < 1e12 else f"{value:.4e}"


def interval(low: float | None, high: float | None, precision: int = 0) -> str:
    return " to ".join(dict.fromkeys([number(low, precision), number(high, precision)]))


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def percent(level: float) -> str:
    return f"{100 * level:g}%"


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or f'{one}s'}"


def listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def shortened(text: str, width: int) -> str:
    """Cuts out the middle, since similar names often differ at their end."""
    return text if len(text) <= width else f"{text[: width - 3 - width // 3]}...{text[-(width // 3) :]}"


def printable(text: str, can_print: Callable[[str], bool]) -> str:
    """Puts one question mark for each stretch of characters that cannot be printed."""
    stretches = groupby(unicodedata.normalize("NFC", plain(text)), can_print)
    return "".join("".join(characters) if is_fine else "?" for is_fine, characters in stretches)


def printable_name(row: Row, can_print: Callable[[str], bool], width: int) -> str:
    """Adds the Submission's name, which is ASCII, if some of the participant's is lost."""
    name = printable(row.participant, can_print)
    if name == printable(row.participant, lambda character: True):
        return shortened(name, width)
    submission = shortened(row.submission, width // 2 + 2)
    return f"{shortened(name, width - len(submission) - 3)} ({submission})"
