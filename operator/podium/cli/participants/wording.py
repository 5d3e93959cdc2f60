"""Words the counts, lists and commands in messages about people."""

import shlex
from collections.abc import Sequence

SHOWN = 10


def some(names: Sequence[str]) -> str:
    return ", ".join(names[:SHOWN]) + (f" and {len(names) - SHOWN} more" if len(names) > SHOWN else "")


def counted(number: int, one: str, many: str) -> str:
    return f"{number} {one if number == 1 else many}"


def participant_command(*words: str) -> str:
    """Returns a command that is safe to paste, whatever a name holds."""
    return f"`podium participant {shlex.join(words)}`"
