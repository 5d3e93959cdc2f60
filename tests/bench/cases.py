"""Measures the analysis Job on 500 entries of 10,000 cases, and counts the analyses that a burst causes."""

import asyncio
import io
import re
import statistics
import tarfile
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from podium.kube.resources import PHASES, SUBMISSIONS
from podium.kube.transfer import open_volume
from tests.bench.common import bench_scenario, in_parallel, seconds_until, submission
from tests.bench.scale import RESTORING_LABEL
from tests.cluster import release
from tests.cluster.kube import condition
from tests.cluster.scenario import CASES, board
from tests.unit.cases import MEAN_RANK, cases_csv

ENTRIES, CASES_EACH, BURST = 500, 10_000, 100
BOARDS = {
    "intervals": board("dice"),
    "mean ranks over cases, and intervals": board(MEAN_RANK, "dice"),
}


def drawn(number, count):
    return np.random.default_rng(number).beta(8 + number / 100, 2, count)


def small_entry(number):
    return submission("main", f"new-{number}", {"files": {"answer": cases_csv({"dice": drawn(number, 100)})}})


async def store_entries(api, scenario, status):
    """Stores finished Submissions and their cases, as a restore would."""
    means = []
    with tempfile.NamedTemporaryFile() as file:
        with tarfile.open(file.name, "w") as archive:
            for number in range(ENTRIES):
                values = drawn(number, CASES_EACH)
                data = cases_csv({"dice": values}).encode()
                info = tarfile.TarInfo(f"results/{number}/pod/output/cases.csv")
                info.size = len(data)
                archive.addfile(info, io.BytesIO(data))
                means.append(values.mean())
        async with open_volume(api, scenario.namespace, "contest") as volume:
            await volume.load_snapshot(Path(file.name), lambda sent: None)

    async def store(number):
        body = submission("main", f"team-{number}", labels=RESTORING_LABEL)
        name = (await api.create(SUBMISSIONS, scenario.namespace, body))["metadata"]["name"]
        run = status["runs"][0] | {"scores": {"dice": means[number]}, "results": f"results/{number}/pod"}
        await api.patch(SUBMISSIONS, scenario.namespace, name, {"status": status | {"runs": [run]}}, "status")

    await in_parallel(map(store, range(ENTRIES)))


def analysis_peak():
    """Returns the peak MiB of the analysis that is running, or 0. The test cluster's nodes share this kernel."""
    for process in psutil.process_iter(["cmdline"]):
        if (process.info["cmdline"] or [])[1:3] == ["-m", "podium.analysis"]:
            with suppress(OSError, TypeError):
                return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1024
    return 0


async def analysed(api, scenario, entries):
    """Waits until that many entries have current intervals. Returns the seconds, and the Job's peak memory."""
    began, peak = time.perf_counter(), 0
    while time.perf_counter() < began + 300:
        phase = await api.get(PHASES, scenario.namespace, "main")
        found = condition(phase, "Analysed")
        if found.get("observedGeneration") == phase["metadata"]["generation"] and phase["status"]["entries"] == entries:
            assert found["status"] != "False", found
            if found["status"] == "True":
                assert all("rankLow" in row and "low" in row for row in phase["status"]["leaderboard"])
                return time.perf_counter() - began, peak
        peak = max(peak, analysis_peak())
        await asyncio.sleep(0.25)
    raise TimeoutError(found)


async def large_board(api, rounds):
    rows = []
    async with bench_scenario() as scenario:
        scenario.phase(scoring=CASES, leaderboard=board("dice"))
        status = scenario.finished(scenario.submit(cases_csv({"dice": [1]}), test=True))
        await store_entries(api, scenario, status)
        for work, leaderboard in BOARDS.items():
            samples = []
            for _ in range(rounds):  # a board that uses no cases drops its analysis
                scenario.edit(PHASES, "main", leaderboard=board("dice") | {"uncertainty": None})
                scenario.wait("main", lambda now: now["entries"] == ENTRIES and "analysis" not in now, PHASES)
                scenario.edit(PHASES, "main", leaderboard=leaderboard | {"uncertainty": {"score": "dice"}})
                samples.append(await analysed(api, scenario, ENTRIES))
            seconds, peaks = zip(*samples, strict=True)
            assert min(peaks), f"the Job's process was not found: {samples}"
            what = f"{ENTRIES} entries on {CASES_EACH:,} cases, {work}"
            rows.append({"work": f"{what}, in s", "value": statistics.median(seconds), "target": 30})
            rows.append({"work": f"{what}, in MiB", "value": max(peaks), "target": 1024})
    return rows


async def burst(api):
    async with bench_scenario() as scenario:
        scenario.phase(scoring=CASES, leaderboard=board("dice", uncertainty={}))
        scenario.readiness()
        seconds = await seconds_until(api, scenario, [small_entry(number) for number in range(BURST)])
        delay, _ = await analysed(api, scenario, BURST)
        count = release.metric("podium_analyses_total", namespace=scenario.namespace)
    return [
        {"work": f"Analyses for a burst of {BURST} Submissions", "value": count, "target": 10},
        {"work": "That burst, in s", "value": seconds},
        {"work": "From its last score to current intervals, in s", "value": delay},
    ]


async def cases(api, rounds):
    return [*await large_board(api, rounds), *await burst(api)]
