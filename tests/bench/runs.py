"""Runs, beside bare Jobs of the same shape."""

import asyncio
import copy
import itertools
import time

from podium.kube.resources import JOBS, PODS
from tests.bench.common import TRIVIAL, Changes, interleaved, pair, seconds_until, stage, submission
from tests.cluster import kube, release
from tests.cluster.kube import until

KEPT = 30  # finished Jobs that the operator has yet to delete: the chart's runs.finishedJobsKept
_NUMBERS = itertools.count()


def bare_job(scenario, phase):
    """One of Podium's own Jobs, with programs `true` and a bare Python start for the referee."""
    spec = copy.deepcopy(scenario.list(JOBS, f"podium.dev/phase={phase}")[0]["spec"]["template"]["spec"])
    referee, *programs = spec["containers"]
    referee["command"] = ["python", "-c", "pass"]
    del referee["lifecycle"], spec["affinity"]
    for program in programs:
        program["args"] = ["true"]
    return {"backoffLimit": 0, "template": {"spec": spec}}


def has_exited(pod):
    containers = pod.get("status", {}).get("containerStatuses", [])
    return bool(containers) and all("terminated" in container["state"] for container in containers)


def is_complete(job):
    return any(condition["type"] == "Complete" for condition in job.get("status", {}).get("conditions", []))


async def play_bare(api, scenario, specs, width, on_complete=False):
    changes = await Changes(api, JOBS if on_complete else PODS, scenario.namespace).begin()
    waiting, going, began = list(specs), set(), time.perf_counter()

    async def fill():
        while waiting and len(going) < width:
            going.add(name := f"bare-{next(_NUMBERS)}")
            await api.create(JOBS, scenario.namespace, {"metadata": {"name": name}, "spec": waiting.pop()})

    await fill()
    async for found in changes:
        if is_complete(found) if on_complete else has_exited(found):
            going.discard(found["metadata"]["labels"]["batch.kubernetes.io/job-name"])
            await fill()
        if not going:
            break
    return time.perf_counter() - began


def at_rest(scenario, measure):
    """Each measurement starts once the last one's pods have been torn down."""

    async def measured():
        await asyncio.to_thread(until, lambda: all(map(is_complete, scenario.list(JOBS))), "the Jobs to complete")
        kube.request("DELETE", JOBS.path(scenario.namespace), {"propagationPolicy": "Background"})
        await asyncio.to_thread(until, lambda: not scenario.list(PODS), "their pods to go")
        return await measure()

    return measured


def _writes():
    return release.metric("podium_api_writes_total")


def _delays():
    buckets = (one for one in release.samples() if one.name == "podium_job_delay_seconds_bucket")
    return {float(one.labels["le"]): one.value for one in buckets}


def _p95(before, after):
    """The upper bound of the histogram's bucket."""
    counts = {bound: after[bound] - before[bound] for bound in after}
    return min(bound for bound, count in counts.items() if count >= 0.95 * max(counts.values()))


async def fan_out(api, rounds):
    async with stage() as scenario:
        children = [f"task-{number}" for number in range(5)]
        for name in children:
            scenario.phase(name, acceptsSubmissions=False, **TRIVIAL)
        scenario.phase(children=[{"phase": name} for name in children], scoring=TRIVIAL["scoring"])
        scenario.readiness()

        def ours():
            return seconds_until(api, scenario, [submission("main")])

        await ours()
        child, parent = bare_job(scenario, children[0]), bare_job(scenario, "main")

        async def script(on_complete):
            first = await play_bare(api, scenario, [child] * 5, 5, on_complete)
            return first + await play_bare(api, scenario, [parent], 1, on_complete)

        writes, delays = _writes(), _delays()
        measures = ours, lambda: script(False), lambda: script(True)
        podium, on_exit, on_complete = await interleaved(rounds, *(at_rest(scenario, one) for one in measures))
        # The operator would have deleted each Job later.
        per_submission, p95 = (_writes() - writes) / rounds + 6, _p95(delays, _delays())
        writes = _writes()
        await asyncio.sleep(10)
        return [
            pair("Five children and a parent, beside acting on container exit", "s", podium, on_exit, 1.3),
            pair("The same, beside waiting for Complete", "s", podium, on_complete, 0.6),
            {"work": "API writes for a Submission of six runs", "value": per_submission, "target": 28},
            {"work": "Event to Job created in a fan-out, p95 at most (s)", "value": p95, "target": 0.1},
            {"work": "API writes in 10 idle seconds", "value": _writes() - writes, "target": 0},
        ]


async def throughput(api, rounds, count=100):
    async with stage(maxConcurrentRuns=8) as scenario:
        scenario.phase(**TRIVIAL)
        scenario.readiness()
        await seconds_until(api, scenario, [submission("main")])
        spec, writes, delays = bare_job(scenario, "main"), _writes(), _delays()
        measures = (
            lambda: seconds_until(api, scenario, [submission("main")] * count),
            lambda: play_bare(api, scenario, [spec] * count, 8),
        )
        samples = await interleaved(rounds, *(at_rest(scenario, one) for one in measures))
        podium, bare = ([60 * count / seconds for seconds in one] for one in samples)
        per_submission = (_writes() - writes) / (rounds * count) + KEPT / count
        return [
            pair(f"{count} one-run Submissions, 8 at a time", "a minute", podium, bare, 0.85, at_least=True),
            {"work": "API writes for a Submission of one run", "value": per_submission, "target": 8},
            {
                "work": "Event to Job created under that load, p95 at most (s)",
                "value": _p95(delays, _delays()),
                "target": 0.1,
            },
        ]
