"""Many Submissions."""

import random
import sys
import time
from datetime import UTC, datetime, timedelta

import aiohttp

from podium.api.leaderboard import Leaderboard
from podium.kube.resources import JOBS, SERVICES, SUBMISSIONS
from podium.rules.board import rank
from podium.rules.entries import Entry
from tests.bench.common import TRIVIAL, Changes, in_parallel, interleaved, pair, seconds_until, stage, submission
from tests.bench.runs import at_rest
from tests.cluster import kube, release
from tests.cluster.kube import until
from tests.cluster.scenario import board

STORED = 10_000
HELD = {"podium.dev/restoring": "true"}  # the operator leaves these alone until they have a status


async def store_finished(api, scenario, status, count):
    async def store(number):
        made = await api.create(
            SUBMISSIONS, scenario.namespace, submission("main", f"team-{number % 1000}", labels=HELD)
        )
        scores = {"scores": {"score": random.Random(number).random()}}
        patch = {"status": status | scores | {"runs": [status["runs"][0] | scores]}}
        await api.patch(SUBMISSIONS, scenario.namespace, made["metadata"]["name"], patch, "status")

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
    """From the start of the operator's process to its first new Job; and its peak memory."""
    release.scale(0)
    await api.create(SUBMISSIONS, scenario.namespace, submission("main"))
    old = {job["metadata"]["name"] for job in scenario.list(JOBS)}
    changes = await Changes(api, JOBS, scenario.namespace).begin()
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
    done = kube.run(sys.executable, "-m", "tests.bench.bare_kopf", scenario.namespace, STORED)
    return time.perf_counter() - began, float(done.stdout)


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
        for what, path in (("page", "/leaderboard/main"), ("JSON", "/api/v1/phases/main/leaderboard")):
            answered = []

            async def get(path=path, answered=answered):
                async with session.get(path) as response:
                    answered.append(len(await response.read()))

            await get()
            began = time.perf_counter()
            going = (get() for _ in range(20_000) if time.perf_counter() < began + seconds)
            await in_parallel(going, 8)
            rate = (len(answered) - 1) / (time.perf_counter() - began)
            rates.append({"work": f"Leaderboard requests a second, 1,000 participants: {what}", "value": rate})
    return rates


async def stored(api, rounds):
    async with stage() as scenario:
        scenario.phase(leaderboard=board("score"), **TRIVIAL)
        scenario.readiness()
        one = at_rest(scenario, lambda: seconds_until(api, scenario, [submission("main")]))
        await one()
        # Storing 10,000 takes too long to alternate, so these two are measured one after the other.
        (none,) = await interleaved(rounds, one)
        await store_finished(api, scenario, scenario.list(SUBMISSIONS)[0]["status"], STORED)
        await_idle_operator()
        (many,) = await interleaved(rounds, one)
        replicas = len(release.pods())
        try:
            ours, kopf = await interleaved(min(rounds, 3), lambda: restart(api, scenario), lambda: bare_kopf(scenario))
            rates = await site_rate(api, scenario)
        finally:
            release.scale(replicas)
        (our_time, our_memory), (kopf_time, kopf_memory) = zip(*ours, strict=True), zip(*kopf, strict=True)
        return [
            pair("One Submission with 10,000 stored, beside none", "s", many, none, 1.2),
            pair("Restart with 10,000 stored, beside bare Kopf", "s", our_time, kopf_time, 2),
            pair("Its peak memory", "MB", our_memory, kopf_memory, 2),
            *rates,
        ]


async def burst(api, rounds, count=1000):
    """With the queue held, so that pods do not take the two cores."""
    async with stage(maxConcurrentRuns=0) as scenario:
        scenario.phase(quota={"total": 1000}, **TRIVIAL)
        scenario.readiness()
        bodies = [submission("main", f"team-{number % 100}") for number in range(count)]

        async def patches():
            await_idle_operator()
            names = [found["metadata"]["name"] for found in scenario.list(SUBMISSIONS)[:count]]
            began, patch = time.perf_counter(), {"status": {"computeSeconds": time.time()}}
            await in_parallel(api.patch(SUBMISSIONS, scenario.namespace, name, patch, "status") for name in names)
            seconds = time.perf_counter() - began
            await_idle_operator()
            return seconds

        def ours():
            return seconds_until(api, scenario, bodies, ("Queued", "Running", "Rejected"))

        podium, plain = await interleaved(min(rounds, 3), ours, patches)
        return [
            pair("1,000 at once until decided, creation included, beside 1,000 status patches", "s", podium, plain, 3)
        ]


async def ranking(_, rounds):
    names, chance, start = list("abcde"), random.Random(1), datetime(2030, 1, 1, tzinfo=UTC)
    mean_rank = {"name": "rank", "computed": {"function": "MeanRank", "of": names}}
    leaderboard = Leaderboard.model_validate(board(mean_rank, *names, entry="All"))
    entries = [
        Entry(f"entry-{number}", "main", f"team-{number}", start + timedelta(seconds=number),
              scores={"main": {name: round(chance.random(), 3) for name in names}})
        for number in range(STORED)
    ]  # fmt: skip

    async def measure(count):
        began = time.perf_counter()
        rank(leaderboard, "main", entries[:count])
        return time.perf_counter() - began

    many, few = await interleaved(rounds, lambda: measure(STORED), lambda: measure(1000))
    return [pair("Full MeanRank leaderboard of 10,000, beside 1,000", "s", many, few, 15)]
