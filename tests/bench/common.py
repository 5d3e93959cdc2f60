"""Provides the benchmarks' namespaces, timing and result rows."""

import asyncio
import itertools
import statistics
import time
from contextlib import ExitStack, asynccontextmanager, contextmanager

from podium.kube.resources import SUBMISSIONS
from tests.cluster import nodes, release
from tests.cluster.scenario import FINAL, Scenario, sh

TRIVIAL = {"ingestion": {"command": ["true"]}, "scoring": sh("echo score: 1 >$output/scores.txt")}


@asynccontextmanager
async def bench_scenario(**competition):
    scenario = Scenario("bench")
    try:
        scenario.competition(**competition)
        yield scenario
    finally:
        # Wait for the deletion, so that it does not slow the next measurement.
        await asyncio.to_thread(scenario.kubectl, "delete", "namespace", scenario.namespace)


@contextmanager
def one_node():
    """Drains and stops every node but the first, since even an idle one takes processor time from this machine."""
    with ExitStack() as restore:
        workers = nodes.names()[1:]
        for name in workers:
            restore.enter_context(nodes.cordoned(name))
        for name in workers:
            nodes.drain(name)
            restore.enter_context(nodes.killed(name))
        release.await_rollout()
        yield


def spread(values):
    return {"median": statistics.median(values), "min": min(values), "max": max(values), "samples": len(values)}


def comparison(work, unit, measured, baseline, target, at_least=False):
    """Returns a result row. `target` bounds the ratio of the medians from above or, with `at_least`, from below."""
    ratio = statistics.median(measured) / statistics.median(baseline)
    met = ratio >= target if at_least else ratio <= target
    return {
        "work": work,
        "unit": unit,
        "podium": spread(measured),
        "beside": spread(baseline),
        "ratio": ratio,
        "target": target,
        "met": met,
    }


async def interleaved(rounds, *measures):
    """Runs the measurements in turn, so that drift affects them alike, and returns a list of results for each."""
    samples = [[] for _ in measures]
    for _ in range(rounds):
        for results, measure in zip(samples, measures, strict=True):
            results.append(await measure())
    return samples


def across_a_second(measure, rounds):
    """Starts each round a further part of a second late.

    The kubelet looks at containers once a second. A round that began just as the last one's pods went would always
    meet the same moment of that cycle, which makes a run look up to half a second slower or faster than it is.
    """
    delays = itertools.cycle(number / rounds for number in range(rounds))

    async def delayed():
        await asyncio.sleep(next(delays))
        return await measure()

    return delayed


async def in_parallel(calls, width=16):
    calls = iter(calls)

    async def work():
        for call in calls:
            await call

    await asyncio.gather(*(work() for _ in range(width)))


class ChangeStream:
    """Yields each object of a kind that changes after `begin` is called."""

    def __init__(self, api, resource, namespace):
        self._api, self._resource, self._namespace = api, resource, namespace

    async def begin(self):
        page = await anext(self._api.list_pages(self._resource, self._namespace, fields="metadata.name=-"))
        self._version = page["metadata"]["resourceVersion"]
        return self

    async def __aiter__(self):
        deadline = time.monotonic() + 900
        while time.monotonic() < deadline:
            async for event in self._api.events(self._resource, self._namespace, self._version):
                self._version = event["object"]["metadata"]["resourceVersion"]
                if event["type"] != "BOOKMARK":
                    yield event["object"]
        raise TimeoutError


def submission(phase, participant="team-red", source=None, **metadata):
    spec = {"phase": phase, "participant": participant, "source": source or {"files": {"answer": "1"}}}
    return {"metadata": {"generateName": "entry-", **metadata}, "spec": spec}


async def seconds_until(api, scenario, bodies, states=("Succeeded",)):
    """Creates the Submissions, and returns the seconds until each is in one of the states."""
    changes = await ChangeStream(api, SUBMISSIONS, scenario.namespace).begin()
    began, reached = time.perf_counter(), set()
    creating = asyncio.create_task(in_parallel(api.create(SUBMISSIONS, scenario.namespace, body) for body in bodies))
    async for changed in changes:
        state = changed.get("status", {}).get("state")
        assert state in states or state not in FINAL, changed["status"]
        if state in states:
            reached.add(changed["metadata"]["name"])
        if len(reached) == len(bodies):
            break
    await creating
    return time.perf_counter() - began
