"""Checks that the referee detects an open network, and that `networkIsolation` decides what follows."""

from contextlib import ExitStack, contextmanager

import pytest

from podium.kube.resources import COMPETITIONS, EVENTS, Resource
from tests.cluster import kube, nodes, release
from tests.cluster.kube import condition, until
from tests.cluster.scenario import RUN_SUBMISSION

SERVICES = Resource("", "v1", "services", "Service")
POLICIES = Resource("networking.k8s.io", "v1", "networkpolicies", "NetworkPolicy")
SCRIPT = "echo it ran; echo score: 1 >$PODIUM_OUTPUT/answer"
TABLE = "ip podium_test"


@pytest.fixture
def open_contest(contest):
    """A Competition with an allow-all NetworkPolicy. Policies add up, so its network is open on any cluster."""
    contest.create(POLICIES, "allow-all", spec={"podSelector": {}, "policyTypes": ["Egress"], "egress": [{}]})
    contest.phase(ingestion=RUN_SUBMISSION)
    return contest


@contextmanager
def canary_rule(action, hook="filter hook prerouting priority -300"):
    """Applies an nftables action to what pods send to the canary, on every node."""
    address = kube.request("GET", SERVICES.path(release.NAMESPACE, "podium"))["spec"]["clusterIP"]
    chain = f"add chain {TABLE} canary {{ type {hook}; }}"
    with ExitStack() as cleanup:
        for node in nodes.names():
            nodes.run(node, "nft", f"add table {TABLE}; {chain}; add rule {TABLE} canary ip daddr {address} {action}")
            cleanup.callback(nodes.run, node, "nft", f"delete table {TABLE}")
        yield


def closed_network():
    """Drops what pods send to the canary, as an enforced policy would."""
    return canary_rule("drop")


def check_isolation(scenario, name, closed):
    assert condition({"status": scenario.status(name)}, "NetworkIsolated").get("status") == str(closed)
    scenario.wait(
        "contest",
        lambda status: condition({"status": status}, "NetworkIsolated").get("status") == str(closed),
        COMPETITIONS,
    )

    def gauge():
        samples = [sample for sample in release.samples() if sample.labels.get("namespace") == scenario.namespace]
        return [sample.value for sample in samples if sample.name == "podium_network_isolated"]

    until(lambda: gauge() == [int(closed)], lambda: f"the metric, which is {gauge()}")


def submission_ran(scenario, name):
    [pod] = scenario.pods(name)
    return "it ran" in scenario.kubectl("logs", pod["metadata"]["name"], "-c", "referee").stdout


def test_an_open_network_is_a_warning_by_default(open_contest):
    name = open_contest.submit(script=SCRIPT)
    assert open_contest.scores(name) == {"score": 1}
    check_isolation(open_contest, name, closed=False)


@pytest.mark.serial
def test_a_closed_network_is_recorded_as_isolated(open_contest):
    with closed_network():
        name = open_contest.submit(script=SCRIPT)
        assert open_contest.scores(name) == {"score": 1}
    check_isolation(open_contest, name, closed=True)


@pytest.mark.serial
def test_dead_replicas_do_not_look_like_a_closed_network_nor_a_proxy_like_an_open_one(open_contest, web):
    # Seven of every eight connections get no reply, as if they went to replicas on dead nodes.
    with canary_rule("tcp dport 8080 tcp flags == syn numgen inc mod 8 != 7 drop"):
        name = open_contest.submit(script=SCRIPT)
        assert open_contest.scores(name) == {"score": 1}
    check_isolation(open_contest, name, closed=False)

    proxy = web.url.removeprefix("http://")
    with canary_rule(f"tcp dport 8080 dnat to {proxy}", hook="nat hook prerouting priority -150"):
        name = open_contest.submit(script=SCRIPT)
        assert open_contest.scores(name) == {"score": 1}
    assert "/canary" in web.requests
    assert condition({"status": open_contest.status(name)}, "NetworkIsolated") == {}


@pytest.mark.serial
def test_require_refuses_an_open_network_and_waits_for_one_that_closes_late(open_contest, registry, values):
    release.install(values | {"networkIsolation": "Require"})
    refused = open_contest.submit(script=SCRIPT)
    open_contest.phase("images", submissionImages=registry.rules(), pod=registry.pod)
    image = registry.push_script("echo score: 1 >/output/answer")
    refused_image = open_contest.submit_image(image, phase="images")
    assert "still open" in open_contest.failure(refused_image, "NetworkNotIsolated")
    own_events = [event for event in open_contest.list(EVENTS) if "{submission}" in str(event["involvedObject"])]
    assert own_events == []  # it was not even pulled
    assert "still open" in open_contest.failure(refused, "NetworkNotIsolated")
    assert not submission_ran(open_contest, refused)
    check_isolation(open_contest, refused, closed=False)

    late = open_contest.submit(script=SCRIPT)
    open_contest.running(late)
    assert not submission_ran(open_contest, late)
    with closed_network():
        late_image = open_contest.submit_image(image, phase="images")
        assert open_contest.scores(late) == open_contest.scores(late_image) == {"score": 1}
    check_isolation(open_contest, late_image, closed=True)
    assert submission_ran(open_contest, late)
    check_isolation(open_contest, late, closed=True)
