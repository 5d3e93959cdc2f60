"""Checks that a Store ends with the newest objects, whatever the order of its inputs."""

from hypothesis import given
from hypothesis import strategies as st

from podium.kube.store import Store

KEY = ("contest", "a")


def stored(version, uid="first", name="a", namespace="contest"):
    return {"metadata": {"namespace": namespace, "name": name, "uid": uid, "resourceVersion": str(version)}}


def new_store():
    return Store(lambda raw: int(raw["metadata"]["resourceVersion"]), lambda key, version: [version % 2])


@given(st.permutations([stored(8), stored(9), None, stored(10, "second"), stored(11, "second")]))
def test_events_in_any_order_end_at_the_newest(events):
    store = new_store()
    for event in events:
        store.put(event) if event else store.drop(KEY, "first")
    assert (store.get(KEY), store.group(0), store.group(1)) == (11, {}, {KEY: 11})


def test_a_deleted_object_stays_deleted_and_only_changes_are_reported():
    store, changes = new_store(), []
    store.on_change = lambda key, old, new: changes.append((old, new))
    store.put(stored(1))
    store.put(stored(1))
    store.drop(KEY)
    store.put(stored(2))
    assert changes == [(None, 1), (1, None)]


def test_a_list_keeps_newer_objects_and_those_of_other_namespaces():
    store = new_store()
    for name, version, namespace in [
        ("a", 1, "contest"),
        ("gone", 2, "contest"),
        ("new", 9, "contest"),
        ("far", 3, "other"),
    ]:
        store.put(stored(version, name, name, namespace))
    store.keep_only({KEY}, "contest", 5)
    assert {key[1] for key, _ in store.items()} == {"a", "new", "far"}
