"""Defines what can be wrong with a file, and words the examples in a message."""

from collections.abc import Iterable
from itertools import islice

EXAMPLES = 5
_QUOTE_LENGTH = 40


class FileFault(Exception):
    """Says what is wrong with a CSV file. Whatever comes from that file, even a count, goes in `examples`."""

    def __init__(self, cause: str, examples: str = "", advice: str = "") -> None:
        super().__init__(f"{cause}{': ' if examples else ''}{examples}. {advice}".strip())
        self.cause, self.examples, self.advice = cause, examples, advice

    @property
    def without_examples(self) -> str:
        return f"{self.cause}. {self.advice}".strip()


class SolutionError(Exception):
    """Tells the organiser what is wrong with a solution file. It may quote answers."""

    def __init__(self, *faults: str) -> None:
        super().__init__(" ".join(faults))
        self.faults = faults


class Refusal(Exception):
    """Holds the text of a metric file's ParticipantVisibleError."""


class MetricFileError(Exception):
    """Tells the organiser that a metric file cannot be loaded or called."""


def quoted(text: str) -> str:
    return repr(text if len(text) <= _QUOTE_LENGTH else f"{text[:_QUOTE_LENGTH]}...")


def listed(items: Iterable[str], count: int, shown: int = EXAMPLES) -> str:
    """Joins the first few of `count` items, and says how many are left."""
    return ", ".join(islice(items, shown)) + (f" and {count - shown:,} more" if count > shown else "")


def names(texts: Iterable[str], shown: int = EXAMPLES) -> str:
    texts = list(texts)
    return listed(map(quoted, texts), len(texts), shown)
