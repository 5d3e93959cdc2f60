"""Caches the objects of one kind. Watches, lists and this process's own writes may feed it in any order."""

import gc
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Generic, NamedTuple, TypeVar

from podium.contract.objects import Json

Key = tuple[str, str]  # namespace, name
T = TypeVar("T")

_TOMBSTONES = 20_000  # how many UIDs of deleted objects are remembered


def collect_garbage_rarely() -> None:
    """Makes garbage collection rarer. By default, a process with many Submissions spends much of its time on it."""
    gc.set_threshold(20_000)


def key_of(raw: Json) -> Key:
    return raw["metadata"]["namespace"], raw["metadata"]["name"]


def version_of(raw: Json) -> int:
    return int(raw["metadata"]["resourceVersion"])


class _Entry(NamedTuple, Generic[T]):
    uid: str
    version: int
    value: T


class Store(Generic[T]):
    """Holds the newest known version of each object, and never restores an object that it saw deleted.

    `read` turns a raw object into the value that is kept. `groups` names the index groups that a value belongs to.
    `on_change` is called with the key, the old value and the new value after each change.
    """

    def __init__(self, read: Callable[[Json], T], groups: Callable[[Key, T], Iterable[Hashable]]) -> None:
        self._read, self._groups = read, groups
        self._entries: dict[Key, _Entry[T]] = {}
        self._grouped: dict[Hashable, dict[Key, T]] = {}
        self._deleted: OrderedDict[str, None] = OrderedDict()
        self.on_change: Callable[[Key, T | None, T | None], None] = lambda key, old, new: None

    def get(self, key: Key) -> T | None:
        entry = self._entries.get(key)
        return entry.value if entry else None

    def items(self) -> Iterator[tuple[Key, T]]:
        return ((key, entry.value) for key, entry in self._entries.items())

    def group(self, name: Hashable) -> dict[Key, T]:
        """Returns the values that `groups` put under `name`."""
        return self._grouped.get(name, {})

    def put(self, raw: Json) -> None:
        """Stores the object, unless it is known to be deleted or a version at least as new is stored."""
        key, uid, version = key_of(raw), raw["metadata"]["uid"], version_of(raw)
        entry = self._entries.get(key)
        if uid in self._deleted or (entry and entry.version >= version):
            return
        if entry and entry.uid != uid:
            self.drop(key)
        self._replace(key, _Entry(uid, version, self._read(raw)))

    def drop(self, key: Key, uid: str | None = None) -> None:
        """Records a deletion. With a `uid`, a stored object that has another UID stays."""
        entry = self._entries.get(key)
        if uid := uid or (entry and entry.uid):
            self._deleted[uid] = None
            if len(self._deleted) > _TOMBSTONES:
                self._deleted.popitem(last=False)
        if entry and entry.uid == uid:
            self._replace(key, None)

    def keep_only(self, listed: set[Key], namespace: str | None, version: int) -> None:
        """Drops the objects that are missing from a list made at `version`, except those newer than the list."""
        for key, entry in list(self._entries.items()):
            if key not in listed and namespace in (None, key[0]) and entry.version <= version:
                self.drop(key)

    def _replace(self, key: Key, new: _Entry[T] | None) -> None:
        old = self._entries.pop(key, None)
        for name in self._groups(key, old.value) if old else ():
            del self._grouped[name][key]
            if not self._grouped[name]:
                del self._grouped[name]
        if new:
            self._entries[key] = new
            for name in self._groups(key, new.value):
                self._grouped.setdefault(name, {})[key] = new.value
        self.on_change(key, old.value if old else None, new.value if new else None)
