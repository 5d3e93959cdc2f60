"""A cache of one kind, fed by watches, lists and our own writes in any order."""

import gc
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Generic, NamedTuple, TypeVar

from podium.contract.objects import Json

Key = tuple[str, str]  # namespace, name
T = TypeVar("T")

_TOMBSTONES = 20_000


def collect_garbage_rarely() -> None:
    """For a process that holds many Submissions. By default, much of its time goes on seeking cycles among them."""
    gc.set_threshold(20_000)


def key_of(found: Json) -> Key:
    return found["metadata"]["namespace"], found["metadata"]["name"]


def version_of(found: Json) -> int:
    return int(found["metadata"]["resourceVersion"])


class _Held(NamedTuple, Generic[T]):
    uid: str
    version: int
    value: T


class Store(Generic[T]):
    """It never goes back to an older version, and never takes back an object that it saw deleted."""

    def __init__(self, read: Callable[[Json], T], groups: Callable[[Key, T], Iterable[Hashable]]) -> None:
        self._read, self._groups = read, groups
        self._held: dict[Key, _Held[T]] = {}
        self._grouped: dict[Hashable, dict[Key, T]] = {}
        self._deleted: OrderedDict[str, None] = OrderedDict()
        self.on_change: Callable[[Key, T | None, T | None], None] = lambda key, old, new: None

    def get(self, key: Key) -> T | None:
        held = self._held.get(key)
        return held.value if held else None

    def items(self) -> Iterator[tuple[Key, T]]:
        return ((key, held.value) for key, held in self._held.items())

    def group(self, name: Hashable) -> dict[Key, T]:
        return self._grouped.get(name, {})

    def put(self, found: Json) -> None:
        key, uid, version = key_of(found), found["metadata"]["uid"], version_of(found)
        held = self._held.get(key)
        if uid in self._deleted or (held and held.version >= version):
            return
        if held and held.uid != uid:
            self.drop(key)
        self._replace(key, _Held(uid, version, self._read(found)))

    def drop(self, key: Key, uid: str | None = None) -> None:
        held = self._held.get(key)
        if uid := uid or (held and held.uid):
            self._deleted[uid] = None
            if len(self._deleted) > _TOMBSTONES:
                self._deleted.popitem(last=False)
        if held and held.uid == uid:
            self._replace(key, None)

    def keep_only(self, listed: set[Key], namespace: str | None, version: int) -> None:
        """Drops what a list at `version` should have held and did not."""
        for key, held in list(self._held.items()):
            if key not in listed and namespace in (None, key[0]) and held.version <= version:
                self.drop(key)

    def _replace(self, key: Key, new: _Held[T] | None) -> None:
        old = self._held.pop(key, None)
        for name in self._groups(key, old.value) if old else ():
            del self._grouped[name][key]
            if not self._grouped[name]:
                del self._grouped[name]
        if new:
            self._held[key] = new
            for name in self._groups(key, new.value):
                self._grouped.setdefault(name, {})[key] = new.value
        self.on_change(key, old.value if old else None, new.value if new else None)
