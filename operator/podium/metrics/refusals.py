"""Takes the values out of a metric file's refusal, and leaves the words that the organiser wrote."""

import ast
from collections.abc import Iterator
from pathlib import Path

_WITHHELD = "The metric refused the predictions. Its reason could quote them, so try the code on the public data."


def without_values(text: str, metric_file: Path) -> str:
    """Returns the longest string in the metric's source that `text` fits, with dots where an f-string has values."""
    sources = (metric_file, Path(__file__).with_name("kaggle_metric_utilities.py"))
    fitting = [parts for source in sources for parts in _templates(source) if _fits(text, parts)]
    longest = max(fitting, key=lambda parts: len("".join(parts)), default=[])
    return "...".join(longest) if any(map(str.isalpha, "".join(longest))) else _WITHHELD


def _templates(source: Path) -> Iterator[list[str]]:
    """Yields each string of a Python file, split where it takes a value."""
    for node in ast.walk(ast.parse(source.read_bytes())):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield [node.value]
        elif isinstance(node, ast.JoinedStr):
            pieces = (str(part.value) if isinstance(part, ast.Constant) else "\0" for part in node.values)
            yield "".join(pieces).split("\0")


def _fits(text: str, parts: list[str]) -> bool:
    if len(parts) == 1:
        return text == parts[0]
    return text.startswith(parts[0]) and text.endswith(parts[-1]) and all(part in text for part in parts)
