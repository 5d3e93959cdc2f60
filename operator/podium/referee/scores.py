"""Reads scores.json or scores.txt."""

import json
import math
import re
from collections.abc import Iterable, Sequence

from podium.contract.reasons import Failure, Reason
from podium.referee.trees import Tree

MAX_BYTES = 16 << 20
MAX_KEY_LENGTH = 200
FILES = ("scores.json", "scores.txt")

_NUMPY_SCALAR = re.compile(r"np\.(?:float|u?int)\d+\((.*)\)")  # as NumPy 2 prints one inside a dictionary

Pairs = list[tuple[str, object]]


def read(output: Tree, columns: Sequence[str], required: Sequence[str]) -> dict[str, float]:
    written = output.top_files()
    name = next(
        (name for candidate in FILES for name in sorted(written, reverse=True) if name.lower() == candidate), None
    )
    if name is None:
        raise _no_scores(
            "Scoring ended without writing scores.json or scores.txt to $output"
            f" (it wrote {_quoted_list(sorted(written)) or 'nothing'})"
        )
    with output.open((name,)) as file:
        return parse(name, file.read(MAX_BYTES + 1), columns, required)


def parse(name: str, data: bytes, columns: Sequence[str] = (), required: Sequence[str] = ()) -> dict[str, float]:
    """Returns the finite numbers in a scores file. A key that differs from a column only in case counts as it."""
    if len(data) > MAX_BYTES:
        raise _no_scores(f"{name} is over the limit of {MAX_BYTES >> 20} MiB")
    try:
        pairs = _json_pairs(data) if name.lower().endswith(".json") else _text_pairs(data)
    except UnicodeDecodeError as error:
        raise _no_scores(f"{name} is not UTF-8 text") from error
    except (ValueError, RecursionError) as error:
        raise _no_scores(f"{name} cannot be read: {error}") from error

    keys = {key for key, _ in pairs}
    spellings = {column.casefold(): column for column in columns if column not in keys}
    values: dict[str, list[object]] = {}
    for key, value in pairs:
        values.setdefault(key if key in columns else spellings.get(key.casefold(), key), []).append(value)

    scores = {}
    for key, given in values.items():
        numbers = {_number(value) for value in given}
        if len(numbers) > 1 and key in columns:
            raise _no_scores(f"{name} gives {key!r} more than once, with different values")
        if len(numbers) == 1 and (number := numbers.pop()) is not None and _is_valid_key(key):
            scores[key] = number

    if required and not any(key in scores for key in required):
        unusable = next((key for key in required if key in values), None)
        if unusable is not None:
            value_text = _describe(values[unusable][0])
            raise _no_scores(f"{name} gives {unusable!r} as {value_text}, which is not a finite number")
        raise _no_scores(
            f"{name} has no {' or '.join(map(repr, required[:10]))}; it has {_quoted_list(values) or 'no keys'}"
        )
    if not scores:
        raise _no_scores(f"{name} holds no `key: number`; it has {_quoted_list(values) or 'no keys'}")
    return scores


def _json_pairs(data: bytes) -> Pairs:
    document = json.loads(data, object_pairs_hook=tuple)
    if not isinstance(document, tuple):
        raise ValueError('it must be one object, such as {"accuracy": 0.9}')
    return [(key.strip(), value) for key, value in document]


def _text_pairs(data: bytes) -> Pairs:
    text = data.decode("utf-8-sig")
    if text.lstrip().startswith("{"):  # how json.dump and older yaml.dump write a dictionary
        from podium.store import documents

        document = documents.load(data.expandtabs())  # JSON may be indented with tabs, YAML may not
        pairs = document.items() if isinstance(document, dict) else ()
        return [(str(key).strip(), value) for key, value in pairs]
    lines = (line.partition(":") for line in text.splitlines() if not line.lstrip().startswith("#"))
    return [(_unquoted(key), _unquoted(value.partition(" #")[0])) for key, colon, value in lines if colon]


def _unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text


def _number(value: object) -> float | None:
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    if isinstance(value, str) and (scalar := _NUMPY_SCALAR.fullmatch(value)):
        value = scalar[1]
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def _describe(value: object) -> str:
    if isinstance(value, str | float | bool | None):
        return repr(value)[:60]
    return "a huge integer" if isinstance(value, int) else "a list or an object"


def _is_valid_key(key: str) -> bool:
    return 0 < len(key) <= MAX_KEY_LENGTH and key.isprintable()


def _quoted_list(names: Iterable[str]) -> str:
    shown = [repr(name[:40]) for name in names]
    return ", ".join(shown[:10]) + (", ..." if len(shown) > 10 else "")


def _no_scores(cause: str) -> Failure:
    return Failure(Reason.NO_SCORES, f"{cause}. Check the scoring log, and that the submission has the expected form.")
