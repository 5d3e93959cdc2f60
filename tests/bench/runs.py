"""Times Podium's runs, and compares them with bare Jobs of the same shape."""

import asyncio
import copy
import itertools
import time

from podium.kube.resources import JOBS, PODS
from tests.bench.common import TRIVIAL, ChangeStream, bench_scenario, comparison, interleaved, seconds_until, submission
from tests.cluster import kube, release
from tests.cluster.kube import until

FINISHED_JOBS_KEPT = 30  # finished Jobs that the operator has yet to delete: the chart's runs.finishedJobsKept
_NUMBERS = itertools.count()


def bare_job(scenario, phase):
    """Copies one of Podium's Job specs, with `true` for each program and an empty Python start for the referee."""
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


async def run_bare_jobs(api, scenario, specs, width, on_complete=False):
    """Runs the Jobs, `width` at a time, and returns the seconds that they took.

    A Job counts as done when its containers have exited or, with `on_complete`, when it is marked `Complete`.
    """
    changes = await ChangeStream(api, JOBS if on_complete else PODS, scenario.namespace).begin()
    waiting, running, began = list(specs), set(), time.perf_counter()

    async def start_jobs():
        while waiting and len(running) < width:
            running.add(name := f"bare-{next(_NUMBERS)}")
            await api.create(JOBS, scenario.namespace, {"metadata": {"name": name}, "spec": waiting.pop()})

    await start_jobs()
    async for changed in changes:
        if is_complete(changed) if on_complete else has_exited(changed):
            running.discard(changed["metadata"]["labels"]["batch.kubernetes.io/job-name"])
            await start_jobs()
        if not running:
            break
    return time.perf_counter() - began


def after_cleanup(scenario, measure):
    """Wraps a measurement so that it starts only when the Jobs and pods of the one before are gone."""

    async def measured():
        await asyncio.to_thread(until, lambda: all(map(is_complete, scenario.list(JOBS))), "the Jobs to complete")
        kube.request("DELETE", JOBS.path(scenario.namespace), {"propagationPolicy": "Background"})
        await asyncio.to_thread(until, lambda: not scenario.list(PODS), "their pods to go")
        return await measure()

    return measured


def _api_writes():
    return release.metric("podium_api_writes_total")


def _job_delay_buckets():
    buckets = (sample for sample in release.samples() if sample.name == "podium_job_delay_seconds_bucket")
    return {float(sample.labels["le"]): sample.value for sample in buckets}


def _p95(before, after):
    """Returns the upper bound of the bucket that holds the 95th percentile, between two readings of a histogram."""
    counts = {bound: after[bound] - before[bound] for bound in after}
    return min(bound for bound, count in counts.items() if count >= 0.95 * max(counts.values()))


async def fan_out(api, rounds):
    async with bench_scenario() as scenario:
        children = [f"task-{number}" for number in range(5)]
        for name in children:
            scenario.phase(name, acceptsSubmissions=False, **TRIVIAL)
        scenario.phase(children=[{"phase": name} for name in children], scoring=TRIVIAL["scoring"])
        scenario.readiness()

        def with_podium():
            return seconds_until(api, scenario, [submission("main")])

        await with_podium()
        child, parent = bare_job(scenario, children[0]), bare_job(scenario, "main")

        async def with_bare_jobs(on_complete):
            first = await run_bare_jobs(api, scenario, [child] * 5, 5, on_complete)
            return first + await run_bare_jobs(api, scenario, [parent], 1, on_complete)

        writes, delays = _api_writes(), _job_delay_buckets()
        measures = with_podium, lambda: with_bare_jobs(False), lambda: with_bare_jobs(True)
        podium, on_exit, on_complete = await interleaved(
            rounds, *(after_cleanup(scenario, measure) for measure in measures)
        )
        # Add one write for each of the six Jobs, which the operator would have deleted later.
        per_submission, p95 = (_api_writes() - writes) / rounds + 6, _p95(delays, _job_delay_buckets())
        writes = _api_writes()
        await asyncio.sleep(10)
        return [
            comparison("Five children and a parent, beside acting on container exit", "s", podium, on_exit, 1.3),
            comparison("The same, beside waiting for Complete", "s", podium, on_complete, 0.6),
            {"work": "API writes for a Submission of six runs", "value": per_submission, "target": 28},
            {"work": "Event to Job created in a fan-out, p95 at most (s)", "value": p95, "target": 0.1},
            {"work": "API writes in 10 idle seconds", "value": _api_writes() - writes, "target": 0},
        ]


async def throughput(api, rounds, count=100):
    async with bench_scenario(maxConcurrentRuns=8) as scenario:
        scenario.phase(**TRIVIAL)
        scenario.readiness()
        await seconds_until(api, scenario, [submission("main")])
        spec, writes, delays = bare_job(scenario, "main"), _api_writes(), _job_delay_buckets()
        measures = (
            lambda: seconds_until(api, scenario, [submission("main")] * count),
            lambda: run_bare_jobs(api, scenario, [spec] * count, 8),
        )
        samples = await interleaved(rounds, *(after_cleanup(scenario, measure) for measure in measures))
        podium, bare = ([60 * count / seconds for seconds in durations] for durations in samples)
        per_submission = (_api_writes() - writes) / (rounds * count) + FINISHED_JOBS_KEPT / count
        return [
            comparison(f"{count} one-run Submissions, 8 at a time", "a minute", podium, bare, 0.8, at_least=True),
            {"work": "API writes for a Submission of one run", "value": per_submission, "target": 8},
            {
                "work": "Event to Job created under that load, p95 at most (s)",
                "value": _p95(delays, _job_delay_buckets()),
                "target": 0.1,
            },
        ]
