"""Reads users' YAML, within limits of size and depth."""

from typing import Any

import yaml

MAX_BYTES = 4 << 20
MAX_NODES = 200_000  # once aliases are expanded
MAX_DEPTH = 50


class DocumentError(ValueError):
    """Says why a user's YAML cannot be read."""


class _Loader(yaml.SafeLoader):
    """Keeps dates as text, so that one parser reads them however they are spelt."""


for _tag, _plain in {"python/unicode": "str", "python/str": "str", "timestamp": "str", "python/long": "int"}.items():
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", _Loader.yaml_constructors[f"tag:yaml.org,2002:{_plain}"])


def load_all(data: bytes) -> list[Any]:
    if len(data) > MAX_BYTES:
        raise DocumentError(f"it is over the limit of {MAX_BYTES >> 20} MiB")
    try:
        _check_size(data)
        return [document for document in yaml.load_all(data, _Loader) if document is not None]
    except yaml.MarkedYAMLError as error:
        where = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise DocumentError(f"{where}{error.problem}") from error
    except yaml.reader.ReaderError as error:
        raise DocumentError(f"byte {error.position} is not readable text; save the file as UTF-8") from error
    except DocumentError:
        raise
    except (yaml.YAMLError, ValueError, LookupError, OverflowError) as error:  # PyYAML raises built-in errors too
        raise DocumentError("a value does not fit its type, or has a bad escape; put it in single quotes") from error


def load(data: bytes) -> Any:
    documents = load_all(data)
    if len(documents) > 1:
        raise DocumentError("it holds several YAML documents, where one is expected")
    return documents[0] if documents else None


def _check_size(data: bytes) -> None:
    """Counts nodes from the parser's events, so that nothing large is ever built."""
    nodes = 0
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(data, _Loader):
        if isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _ in opened):
                raise DocumentError(f"the alias *{event.anchor} holds itself")
            nodes += sizes.get(event.anchor, 1)
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = nodes - before
        elif isinstance(event, yaml.NodeEvent):
            if isinstance(event, yaml.CollectionStartEvent):
                opened.append((event.anchor, nodes))
            nodes += 1
        if nodes > MAX_NODES:
            raise DocumentError(f"it expands to over {MAX_NODES:,} values")
        if len(opened) > MAX_DEPTH:
            raise DocumentError(f"it is nested over {MAX_DEPTH} deep")
