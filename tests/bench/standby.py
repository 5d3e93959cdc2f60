"""Times Submissions that get standby pods, beside the same without, and measures what an idle pod costs."""

import asyncio
import tempfile
import zipfile
from pathlib import Path

from podium.contract.volume import Area
from podium.kube.resources import JOBS, PODS
from podium.kube.transfer import open_volume
from tests.bench.common import across_a_second, bench_scenario, comparison, interleaved, seconds_until, submission
from tests.cluster import kube
from tests.cluster.kube import until
from tests.cluster.scenario import python
from tests.cluster.standby import await_ready, idle_pods

SLEEP = "import os, time; time.sleep(0.2)\n"
SCORING = python(SLEEP + "open(os.environ['PODIUM_OUTPUT'] + '/scores.txt', 'w').write('score: 1')")
INGESTION = python(SLEEP + "open(os.environ['PODIUM_OUTPUT'] + '/answer', 'w').write('1')")
TASKS = [f"task-{number}" for number in range(5)]
# Each kind of work, with its Phase's fields, the pods of one Submission, and its target.
WORK = {
    "A result": ({"scoring": SCORING}, 1, 0.28),
    "Code": ({"scoring": SCORING, "ingestion": INGESTION}, 1, 0.42),
    "Code on five tasks, and their parent": (
        {"scoring": SCORING, "children": [{"phase": task} for task in TASKS]},
        6,
        0.35,
    ),
}
IDLE_SECONDS = 30


async def upload(api, scenario):
    with tempfile.TemporaryDirectory() as scratch:
        with zipfile.ZipFile(path := Path(scratch, "entry.zip"), "w") as archive:
            archive.writestr("model.py", "")
        async with open_volume(api, scenario.namespace, "contest") as volume:
            return {"upload": (await volume.upload(Area.SUBMISSIONS, path, path.name)).sha256}


def usage(pod):
    """Returns the pod's processor time in seconds and its memory in MB, as its kubelet counts them."""
    summary = kube.request("GET", f"/api/v1/nodes/{pod['spec']['nodeName']}/proxy/stats/summary")
    own = next(each for each in summary["pods"] if each["podRef"]["uid"] == pod["metadata"]["uid"])
    return own["cpu"]["usageCoreNanoSeconds"] / 1e9, own["memory"]["workingSetBytes"] / 1e6


async def idle_cost(scenario):
    [pod] = idle_pods(scenario)
    await asyncio.sleep(IDLE_SECONDS)  # the kubelet's figures are some seconds old
    before, _ = usage(pod)
    await asyncio.sleep(IDLE_SECONDS)
    after, memory = usage(pod)
    return [
        {"work": "An idle pod for code: thousandths of a core", "value": 1000 * (after - before) / IDLE_SECONDS},
        {"work": "Its memory (MB)", "value": memory},
    ]


async def compare(api, rounds, work):
    fields, pods, target = WORK[work]
    async with bench_scenario(maxConcurrentRuns=12) as scenario:
        for task in TASKS if "children" in fields else ():
            scenario.phase(task, acceptsSubmissions=False, ingestion=INGESTION, scoring=SCORING)
        scenario.phase("with", standby=1, **fields)
        scenario.phase("without", **fields)
        source = await upload(api, scenario)

        def settle():
            """Waits for new standby pods, and until the last round's pods are gone."""
            await_ready(scenario, pods, "with")
            used = "podium.dev/submission"
            kube.request(
                "DELETE", JOBS.path(scenario.namespace), {"propagationPolicy": "Background"}, labelSelector=used
            )
            until(lambda: not scenario.list(PODS, used), "their pods to go")

        def run(phase):
            timed = across_a_second(lambda: seconds_until(api, scenario, [submission(phase, source=source)]), rounds)

            async def measure():
                await asyncio.to_thread(settle)
                return await timed()

            return measure

        await run("without")()
        with_standby, without = await interleaved(rounds, run("with"), run("without"))
        rows = [comparison(f"{work}, with standby beside without", "s", with_standby, without, target)]
        await asyncio.to_thread(settle)
        return rows + (await idle_cost(scenario) if work == "Code" else [])


async def standby(api, rounds):
    return [row for work in WORK for row in await compare(api, rounds, work)]
