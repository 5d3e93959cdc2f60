"""Finds the other objects that a spec refers to."""

from collections.abc import Iterator, Sequence

from podium.bundles.objects import REFERENCE_FIELDS
from podium.contract.objects import Json

_REFERRING_FIELDS = {**REFERENCE_FIELDS, "PersistentVolumeClaim": ("claim",)}


def referenced_names(kind: str, objects: Sequence[Json]) -> list[str]:
    """Returns the names of the ConfigMaps, Secrets or claims that these objects' specs refer to."""
    names = set()
    for key, value in nested_fields([raw.get("spec") for raw in objects]):
        if key in _REFERRING_FIELDS[kind] and (name := value.get("name") if isinstance(value, dict) else value):
            names.add(str(name))
    return sorted(names)


def nested_fields(value: object, key: str = "") -> Iterator[tuple[str, object]]:
    """Yields every value at any depth, with its key. A list's items get the list's key."""
    if isinstance(value, list):
        for item in value:
            yield from nested_fields(item, key)
        return
    yield key, value
    if isinstance(value, dict):
        for inner, item in value.items():
            yield from nested_fields(item, inner)
