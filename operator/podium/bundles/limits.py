"""Checks the limits of Kubernetes that no schema states: an object's size, and the data of ConfigMaps and Secrets."""

import base64
import json
import re
from collections.abc import Iterator

from podium.contract.objects import Json

_OBJECT_BYTES = 1_500_000  # etcd's 1.5 MiB, less the status. A server's dry run does not check it.
_DATA_BYTES = 1 << 20
_NAME = re.compile(r"(?=.{1,253}\Z)[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*")
_KEY = re.compile(r"(?!\.\.|\.\Z)[-.\w]{1,253}", re.ASCII)
# Each kind's field for text, and its field for base64.
_DATA_FIELDS = {"ConfigMap": ("data", "binaryData"), "Secret": ("stringData", "data")}


def faults(found: Json) -> list[tuple[str, str]]:
    """Returns each fault of a manifest as (the field, what is wrong)."""
    if found["kind"] in _DATA_FIELDS:
        return list(_data_faults(found))
    size = len(json.dumps(found, default=str, ensure_ascii=False, separators=(",", ":")).encode(errors="replace"))
    message = f"It is {size:,} bytes, and Kubernetes stores {_OBJECT_BYTES:,}. Give large files and pages by url."
    return [("", message)] if size > _OBJECT_BYTES else []


def _data_faults(manifest: Json) -> Iterator[tuple[str, str]]:
    if not _NAME.fullmatch(manifest["metadata"]["name"]):
        yield "metadata.name", "Use lower-case letters, digits, dots and inner hyphens."
    size, (text_field, base64_field) = 0, _DATA_FIELDS[manifest["kind"]]
    for field in (text_field, base64_field):
        if not isinstance(files := manifest.get(field, {}), dict):
            yield field, "This must be a map of `name: content`. Check its indentation."
            continue
        for key, value in files.items():
            if not _KEY.fullmatch(str(key)):
                yield f"{field}.{key}", "A key takes only letters, digits, `-`, `_` and `.`. Rename it."
            if not isinstance(value, str):
                yield f"{field}.{key}", "This must be text. Put it in quotes."
                continue
            try:
                size += len(
                    value.encode()
                    if field == text_field
                    else base64.b64decode("".join(value.splitlines()), validate=True)
                )
            except ValueError:
                yield (
                    f"{field}.{key}",
                    f"This is not {'UTF-8 text' if field == text_field else f'base64. Put text in {text_field}'}.",
                )
    if size > _DATA_BYTES:
        yield "", f"It holds {size:,} bytes, and a {manifest['kind']} at most {_DATA_BYTES:,}. Use a url or a claim."
