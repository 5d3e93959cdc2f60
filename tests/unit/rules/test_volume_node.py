"""Tests which pods are found to keep a ReadWriteOnce volume on the wrong node."""

import pytest

from podium.rules import volume_node
from tests.unit.builders import after

TAINTED = {"type": "DisruptionTarget", "status": "True", "reason": "DeletionByTaintManager"}
EVICTED = {"type": "DisruptionTarget", "status": "True", "reason": "EvictionByEvictionAPI"}
READY, NOT_READY = ({"type": "Ready", "status": status} for status in ("True", "False"))
TURNED_DOWN = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}
KEPT_OFF = TURNED_DOWN | {"message": "1 node(s) didn't match pod affinity rules."}


def pod(role, node=None, *conditions, phase="Running", grace=None):
    metadata = {"name": role, "labels": {"podium.dev/role": role}}
    if grace is not None:
        metadata |= {"deletionTimestamp": after(grace).isoformat(), "deletionGracePeriodSeconds": grace}
    return {
        "metadata": metadata,
        "spec": {"nodeName": node},
        "status": {"phase": phase, "conditions": list(conditions)},
    }


def waiting(role):
    return pod(role, None, TURNED_DOWN, phase="Pending")


def names(pods):
    return [each["metadata"]["name"] for each in pods]


@pytest.mark.parametrize(
    ("subject", "time"),
    [
        (pod("run", "a", NOT_READY), None),
        (pod("site", "a", TAINTED, NOT_READY, grace=60), after(0)),
        (pod("site", "a", TAINTED, READY, grace=60), after(80)),  # its node answers, and may still stop it
        (pod("run", "a", EVICTED, NOT_READY, grace=10), after(30)),
        (pod("run", "a", TAINTED, NOT_READY, grace=0), None),  # only a finalizer keeps it
        (pod("run", "a", TAINTED, NOT_READY, phase="Failed", grace=10), None),
    ],
)
def test_a_deleted_pod_is_given_up_once_its_node_is_silent(subject, time):
    assert volume_node.abandoned_at(subject) == time


@pytest.mark.parametrize(
    ("others", "moves"),
    [
        ([], False),
        ([pod("run", "gpu", phase="Pending")], True),
        ([pod("download", "gpu")], True),
        ([pod("run", "cpu")], False),
        ([waiting("run")], False),
        ([pod("run", "gpu", phase="Succeeded")], False),
        ([pod("run", "gpu", grace=10)], False),
        ([pod("transfer", "gpu")], False),
        ([pod("run", "gpu"), pod("staging", "cpu")], False),  # the volume could not leave yet
        ([pod("run", "gpu"), pod("staging", "cpu", phase="Succeeded")], True),
    ],
)
def test_the_site_gives_way_only_when_that_frees_the_volume_for_a_run(others, moves):
    assert names(volume_node.sites_in_the_way([pod("site", "cpu"), *others])) == (["site"] if moves else [])


@pytest.mark.parametrize(
    ("pods", "free"),
    [
        ([waiting("run"), waiting("site")], ["run", "site"]),
        ([waiting("run"), waiting("transfer"), pod("site", "a")], ["run"]),
        ([waiting("run"), waiting("site"), pod("run", "a", grace=10)], []),
        ([waiting("run"), pod("run", "a", phase="Succeeded")], ["run"]),
        ([pod("run", phase="Pending", grace=10)], []),
    ],
)
def test_a_pod_is_free_once_it_has_nobody_to_join(pods, free):
    assert names(volume_node.waiting(pods)[1]) == free


def shared(node, **options):
    transfer = pod("transfer", node, **options)
    transfer["metadata"]["labels"]["podium.dev/reusable"] = "digest"
    return transfer


@pytest.mark.parametrize(
    ("others", "goes"),
    [
        ([], False),
        ([pod("run", "cpu")], False),
        ([pod("run", "gpu")], True),
        ([pod("run", "gpu"), pod("transfer", "cpu")], True),  # an older command's pod stays
        ([pod("run", "gpu", phase="Succeeded")], False),
        ([waiting("staging")], False),  # for some other reason
        ([pod("staging", None, KEPT_OFF, phase="Pending")], True),
        ([pod("staging", None, KEPT_OFF, phase="Pending"), pod("site", "cpu")], False),
    ],
)
def test_a_shared_transfer_pod_gives_way_to_work_on_another_node(others, goes):
    subject = shared("cpu")
    assert volume_node.transfers_in_the_way([subject, *others]) == ([subject] if goes else [])


def test_the_site_stays_until_a_deleted_transfer_pod_has_finished():
    pods = [pod("site", "cpu"), pod("run", "gpu")]
    assert volume_node.sites_in_the_way([*pods, shared("cpu", grace=10)]) == []
    assert names(volume_node.sites_in_the_way([*pods, shared("cpu", grace=10, phase="Succeeded")])) == ["site"]


def test_only_a_shared_transfer_pod_that_has_exited_is_cleared():
    pods = [shared("a", phase="Succeeded"), shared("a"), pod("transfer", "a", phase="Succeeded")]
    assert list(map(volume_node.is_finished_transfer, pods)) == [True, False, False]
