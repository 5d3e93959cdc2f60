"""Splits a long text over environment variables NAME, NAME_1, NAME_2 and so on, and joins it again."""

import itertools
from collections.abc import Mapping

_CHARACTERS = 30_000  # Linux allows 128 KiB in one variable, and a character takes up to four bytes


def to_variables(name: str, text: str) -> dict[str, str]:
    starts = range(0, len(text), _CHARACTERS)
    return {_numbered(name, number): text[start : start + _CHARACTERS] for number, start in enumerate(starts)}


def join_variables(name: str, environment: Mapping[str, str]) -> str:
    names = (_numbered(name, number) for number in itertools.count())
    return "".join(environment[part] for part in itertools.takewhile(environment.__contains__, names))


def _numbered(name: str, number: int) -> str:
    return f"{name}_{number}" if number else name
