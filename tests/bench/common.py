"""What the benchmarks share."""

import asyncio
import statistics
import time
from contextlib import asynccontextmanager

from podium.kube.resources import SUBMISSIONS
from tests.cluster.scenario import FINAL, Scenario, sh

TRIVIAL = {"ingestion": {"command": ["true"]}, "scoring": sh("echo score: 1 >$output/scores.txt")}


@asynccontextmanager
async def stage(**competition):
    scenario = Scenario("bench")
    try:
        scenario.competition(**competition)
        yield scenario
    finally:
        # Its clean-up must not run beside the next measurement.
        await asyncio.to_thread(scenario.kubectl, "delete", "namespace", scenario.namespace)


def spread(values):
    return {"median": statistics.median(values), "min": min(values), "max": max(values), "samples": len(values)}


def pair(work, unit, ours, beside, target, at_least=False):
    ratio = statistics.median(ours) / statistics.median(beside)
    met = ratio >= target if at_least else ratio <= target
    return {
        "work": work,
        "unit": unit,
        "podium": spread(ours),
        "beside": spread(beside),
        "ratio": ratio,
        "target": target,
        "met": met,
    }


async def interleaved(rounds, *measures):
    samples = [[] for _ in measures]
    for _ in range(rounds):
        for found, measure in zip(samples, measures, strict=True):
            found.append(await measure())
    return samples


async def in_parallel(calls, width=16):
    calls = iter(calls)

    async def work():
        for call in calls:
            await call

    await asyncio.gather(*(work() for _ in range(width)))


class Changes:
    """A kind's objects, as they change from now on."""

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
    """From the first create until each of the Submissions is in one of the states."""
    changes = await Changes(api, SUBMISSIONS, scenario.namespace).begin()
    began, reached = time.perf_counter(), set()
    creating = asyncio.create_task(in_parallel(api.create(SUBMISSIONS, scenario.namespace, body) for body in bodies))
    async for found in changes:
        state = found.get("status", {}).get("state")
        assert state in states or state not in FINAL, found["status"]
        if state in states:
            reached.add(found["metadata"]["name"])
        if len(reached) == len(bodies):
            break
    await creating
    return time.perf_counter() - began
