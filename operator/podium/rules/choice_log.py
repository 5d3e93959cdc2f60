"""Reads and writes the annotation that records when a Submission was chosen, and when that was taken back.

It orders choices that are made at once, and gives a board's history. A choice made with kubectl has no record.
"""

import re
from typing import NamedTuple

ANNOTATION = "podium.dev/choices"
_KEPT = 50


class Change(NamedTuple):
    """Holds one change of `spec.chosen`."""

    milliseconds: int  # since 1970
    chosen: bool


def read(text: str) -> tuple[Change, ...]:
    return tuple(Change(int(time), sign == "+") for sign, time in re.findall(r"([+-])([0-9]{1,13})\b", text)[-_KEPT:])


def written(changes: tuple[Change, ...]) -> str:
    return " ".join(f"{'+' if chosen else '-'}{time}" for time, chosen in changes[-_KEPT:])
