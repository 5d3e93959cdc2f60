"""Finds the other objects that a spec refers to."""

from collections.abc import Iterator, Sequence

from podium.bundles.objects import NAMING
from podium.contract.objects import Json

_REFERRING_FIELDS = {**NAMING, "PersistentVolumeClaim": ("claim",)}


def named(kind: str, objects: Sequence[Json]) -> list[str]:
    """The ConfigMaps, Secrets or claims that these objects' specs name."""
    names = set()
    for key, value in fields([each.get("spec") for each in objects]):
        if key in _REFERRING_FIELDS[kind] and (name := value.get("name") if isinstance(value, dict) else value):
            names.add(str(name))
    return sorted(names)


def fields(value: object, key: str = "") -> Iterator[tuple[str, object]]:
    """Every value at any depth, with its key. A list's items have the list's."""
    if isinstance(value, list):
        for item in value:
            yield from fields(item, key)
        return
    yield key, value
    if isinstance(value, dict):
        for inner, item in value.items():
            yield from fields(item, inner)
