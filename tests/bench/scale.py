"""Measures the operator, the site and ranking with thousands of Submissions."""

import random
import sys
import time
from datetime import UTC, datetime, timedelta

import aiohttp

from podium.api.leaderboard import Leaderboard
from podium.kube.resources import JOBS, SERVICES, SUBMISSIONS
from podium.rules.board import rank
from podium.rules.entries import Entry
from tests.bench.common import (
    TRIVIAL,
    ChangeStream,
    across_a_second,
    bench_scenario,
    comparison,
    in_parallel,
    interleaved,
    seconds_until,
    submission,
)
from tests.bench.runs import after_cleanup
from tests.cluster import kube, nodes, release
from tests.cluster.kube import until
from tests.cluster.scenario import board

STORED = 10_000
RESTORING_LABEL = {"podium.dev/restoring": "true"}  # the operator ignores such a Submission until it has a status


async def store_finished(api, scenario, status, count, participants=1000):
    async def store(number):
        created = await api.create(
            SUBMISSIONS, scenario.namespace, submission("main", f"team-{number % participants}", labels=RESTORING_LABEL)
        )
        scores = {"scores": {"score": random.Random(number).random()}}
        patch = {"status": status | scores | {"runs": [status["runs"][0] | scores]}}
        await api.patch(SUBMISSIONS, scenario.namespace, created["metadata"]["name"], patch, "status")

    await in_parallel(map(store, range(count)))


def await_idle_operator():
    def cpu():
        return sum(release.metric("process_cpu_seconds_total", pod["metadata"]["name"]) for pod in release.pods())

    def is_idle():
        before = cpu()
        time.sleep(1)
        return cpu() - before < 0.25

    until(is_idle, "the operator to catch up")


async def restart(api, scenario):
    """Restarts the operator. Returns the seconds from its start to its first new Job, and its peak memory in MB."""
    release.scale(0)
    await api.create(SUBMISSIONS, scenario.namespace, submission("main"))
    old = {job["metadata"]["name"] for job in scenario.list(JOBS)}
    changes = await ChangeStream(api, JOBS, scenario.namespace).begin()
    release.scale(1)
    async for job in changes:
        if job["metadata"]["name"] not in old:
            break
    seconds = time.time() - release.metric("process_start_time_seconds")
    await_idle_operator()
    peak = kube.run(
        "kubectl", "-n", release.NAMESPACE, "exec", release.leader(), "--", "grep", "VmHWM", "/proc/1/status"
    )
    return seconds, int(peak.stdout.split()[1]) / 1000


async def bare_kopf(scenario):
    began = time.perf_counter()
    process = kube.run(sys.executable, "-m", "tests.bench.bare_kopf", scenario.namespace, STORED)
    return time.perf_counter() - began, float(process.stdout)


async def site_rate(api, scenario, seconds=3):
    scenario.kubectl("patch", "competition", "contest", "--type=merge", "-p", '{"spec": {"site": {}}}')
    service = until(lambda: scenario.get(SERVICES, "contest-site"), "the site")
    spec = {"type": "NodePort", "selector": service["spec"]["selector"], "ports": [{"port": 80, "targetPort": "http"}]}
    port = scenario.create(SERVICES, "outside", spec=spec)["spec"]["ports"][0]["nodePort"]
    scenario.kubectl("rollout", "status", "deployment/contest-site")
    node = kube.request("GET", "/api/v1/nodes")["items"][0]["status"]["addresses"][0]["address"]
    kube.run("curl", "-sf", "--retry", 30, "--retry-all-errors", "--retry-delay", 1, f"http://{node}:{port}/healthz")
    rates = []
    async with aiohttp.ClientSession(f"http://{node}:{port}", raise_for_status=True) as session:
        for label, path in (("page", "/leaderboard/main"), ("JSON", "/api/v1/phases/main/leaderboard")):
            sizes = []

            async def get(path=path, sizes=sizes):
                async with session.get(path) as response:
                    sizes.append(len(await response.read()))

            await get()
            began = time.perf_counter()
            requests = (get() for _ in range(20_000) if time.perf_counter() < began + seconds)
            await in_parallel(requests, 8)
            rate = (len(sizes) - 1) / (time.perf_counter() - began)
            rates.append({"work": f"Leaderboard requests a second, 1,000 participants: {label}", "value": rate})
    return rates


def submission_timer(api, scenario, rounds):
    return after_cleanup(scenario, across_a_second(lambda: seconds_until(api, scenario, [submission("main")]), rounds))


async def stored(api, rounds):
    async with bench_scenario() as scenario:
        scenario.phase(leaderboard=board("score"), **TRIVIAL)
        scenario.readiness()
        time_one_submission = submission_timer(api, scenario, rounds)
        await time_one_submission()
        # Storing 10,000 takes too long to alternate, so these two are measured one after the other.
        (with_none,) = await interleaved(rounds, time_one_submission)
        await store_finished(api, scenario, scenario.list(SUBMISSIONS)[0]["status"], STORED)
        await_idle_operator()
        (with_many,) = await interleaved(rounds, time_one_submission)
        replicas = len(release.pods())
        try:
            podium, kopf = await interleaved(
                min(rounds, 3), lambda: restart(api, scenario), lambda: bare_kopf(scenario)
            )
            rates = await site_rate(api, scenario)
        finally:
            release.scale(replicas)
        (podium_time, podium_memory), (kopf_time, kopf_memory) = zip(*podium, strict=True), zip(*kopf, strict=True)
        return [
            comparison("One Submission with 10,000 stored, beside none", "s", with_many, with_none, 1.2),
            comparison("Restart with 10,000 stored, beside bare Kopf", "s", podium_time, kopf_time, 2),
            comparison("Its peak memory", "MB", podium_memory, kopf_memory, 2),
            *rates,
        ]


async def growth(api, rounds):
    """Compares 100,000 stored with 10,000."""
    replicas = len(release.pods())
    async with bench_scenario() as scenario:
        scenario.phase(leaderboard=board("score"), **TRIVIAL)
        scenario.readiness()
        await seconds_until(api, scenario, [submission("main")])
        original = scenario.list(SUBMISSIONS)[0]["metadata"]["name"]
        time_one_submission = submission_timer(api, scenario, rounds)

        def in_etcd(action, first, end):
            release.scale(0)
            command = sys.executable, "-m", "tests.bench.etcd", action, scenario.namespace, original, first, end
            nodes.run(nodes.names()[0], *command)

        async def after_storing(first, end):
            in_etcd("copy", first, end)
            (restarts,) = await interleaved(min(rounds, 3), lambda: restart(api, scenario))
            (latencies,) = await interleaved(rounds, time_one_submission)
            return *zip(*restarts, strict=True), latencies

        try:
            few, many = await after_storing(0, STORED), await after_storing(STORED, 10 * STORED)
        finally:
            in_etcd("remove", 0, 10 * STORED)
            release.scale(replicas)
    return [
        comparison("Restart with 100,000 stored, beside 10,000", "s", many[0], few[0], 11),
        comparison("Its peak memory", "MB", many[1], few[1], 11),
        comparison("One Submission with 100,000 stored, beside 10,000", "s", many[2], few[2], 1.2),
    ]


async def burst(api, rounds, count=1000):
    """Times the admission of many Submissions at once. There are no slots, so no pods compete for the CPU."""
    async with bench_scenario(maxConcurrentRuns=0) as scenario:
        scenario.phase(quota={"total": 1000}, **TRIVIAL)
        scenario.readiness()
        bodies = [submission("main", f"team-{number % 100}") for number in range(count)]

        async def patches():
            await_idle_operator()
            names = [obj["metadata"]["name"] for obj in scenario.list(SUBMISSIONS)[:count]]
            began, patch = time.perf_counter(), {"status": {"computeSeconds": time.time()}}
            await in_parallel(api.patch(SUBMISSIONS, scenario.namespace, name, patch, "status") for name in names)
            seconds = time.perf_counter() - began
            await_idle_operator()
            return seconds

        def with_podium():
            return seconds_until(api, scenario, bodies, ("Queued", "Running", "Rejected"))

        podium, plain = await interleaved(min(rounds, 3), with_podium, patches)
        return [
            comparison(
                "1,000 at once until decided, creation included, beside 1,000 status patches", "s", podium, plain, 3
            )
        ]


async def ranking(_, rounds):
    names, rng, start = list("abcde"), random.Random(1), datetime(2030, 1, 1, tzinfo=UTC)
    mean_rank = {"name": "rank", "computed": {"function": "MeanRank", "of": names}}
    leaderboard = Leaderboard.model_validate(board(mean_rank, *names, entry="All"))
    entries = [
        Entry(f"entry-{number}", "main", f"team-{number}", start + timedelta(seconds=number),
              scores={"main": {name: round(rng.random(), 3) for name in names}})
        for number in range(STORED)
    ]  # fmt: skip

    async def measure(count):
        began = time.perf_counter()
        rank(leaderboard, "main", entries[:count])
        return time.perf_counter() - began

    many, few = await interleaved(rounds, lambda: measure(STORED), lambda: measure(1000))
    return [comparison("Full MeanRank leaderboard of 10,000, beside 1,000", "s", many, few, 15)]
