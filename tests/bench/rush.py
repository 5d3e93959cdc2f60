"""Measures the site at a deadline: many register and upload at once on a saturated node, while others watch."""

import asyncio
import io
import itertools
import random
import secrets
import statistics
import time
import zipfile
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime

import aiohttp
import psutil

from podium.api import participant
from podium.api.common import stamp
from podium.kube.resources import COMPETITIONS, PARTICIPANTS, PHASES, SUBMISSIONS
from tests.bench.common import TRIVIAL, bench_scenario, in_parallel, seconds_until, submission
from tests.bench.scale import await_idle_operator, store_finished
from tests.cluster import kube, release
from tests.cluster.kube import until
from tests.cluster.scenario import board, sh
from tests.cluster.site import Site

STORED, RANKED, UPLOADERS, WATCHERS = 30_000, 5_000, 500, 200
SECONDS = 60
LAST_START = 53  # the one with 40,000 files starts last
SPINNING_RUNS = 2  # one for each core
SITE_CPU = "1"  # as the docs size it for a rush
BOARD = "/leaderboard/main"
UPLOADER_PREFIX = "late-"


@dataclass
class Tally:
    """Holds what the participants and the watchers met."""

    accepted: dict = field(default_factory=dict)  # each participant's Submission
    refused: Counter = field(default_factory=Counter)  # by reason
    upload_seconds: list = field(default_factory=list)
    page_seconds: list = field(default_factory=list)
    failed_pages: int = 0


def archive(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as zipped:
        for number in range(files):
            zipped.writestr(f"data/{number // 1000}/{number}.txt", secrets.token_hex(32))
    return buffer.getvalue()


def signed(token):
    return {"Authorization": f"Bearer {token}"}


async def take_part(session, name, content, in_parts, start, tally):
    """Registers and uploads, as the page or a program does. It sends a request again only when told to."""

    async def post(path, headers, **options):
        while True:
            async with session.post(f"/api/v1{path}", headers=headers, **options) as response:
                body = await response.json()
            if response.status >= 400:
                raise LookupError(body["reason"])
            if response.status != 202:
                return body
            await asyncio.sleep(1)

    await asyncio.sleep(start - time.time())
    try:
        headers = signed((await post("/participants", {}, json={"name": name}))["token"]) | {"Idempotency-Key": name}
        query = {"filename": "entry.zip"}
        if in_parts:
            upload = await post("/phases/main/uploads", headers, params=query | {"size": len(content)})
            await post(f"/uploads/{upload['id']}/parts?offset=0", headers, data=io.BytesIO(content))
            made = await post(f"/uploads/{upload['id']}/submit", headers)
        else:
            made = await post("/phases/main/submissions", headers, params=query, data=io.BytesIO(content))
    except (LookupError, aiohttp.ClientError, TimeoutError) as error:
        tally.refused[str(error) or type(error).__name__] += 1
    else:
        tally.accepted[name] = made["name"]
        tally.upload_seconds.append(time.time() - start)


async def watch(session, token, path, tally):
    """Reloads the board every 5 s, or polls a list as its script does."""
    await asyncio.sleep(random.random() * 5)
    while True:
        began = time.perf_counter()
        try:
            async with session.get(path, headers=signed(token), raise_for_status=True) as response:
                await response.read()
        except (aiohttp.ClientError, TimeoutError):
            tally.failed_pages += 1
        tally.page_seconds.append(seconds := time.perf_counter() - began)
        await asyncio.sleep(5 if path == BOARD else min(10, 1 + 3 * seconds))


async def change_a_score(api, scenario, stored):
    scores = {"scores": {"score": random.random()}}
    patch = {"status": scores | {"runs": [stored["status"]["runs"][0] | scores]}}
    await api.patch(SUBMISSIONS, scenario.namespace, stored["metadata"]["name"], patch, "status")


async def first_views(api, scenario, site, session, stored, rounds):
    """Returns, for each change and view: the event loop's processor time, the slowest probe's and the view's."""

    def loop_seconds():
        return int(site.shell("cat /proc/1/task/1/schedstat").split()[0]) / 1e9

    async def timed(path):
        began = time.perf_counter()
        async with session.get(path, raise_for_status=True) as response:
            await response.read()
        return time.perf_counter() - began

    async def changed_view():
        await change_a_score(api, scenario, stored)
        await asyncio.sleep(3)  # for the site's watch, and the operator's own board
        return await timed(BOARD)

    await timed(BOARD)
    for _ in range(rounds):
        before = loop_seconds()
        seconds = await changed_view()
        used, view, pauses = loop_seconds() - before, asyncio.create_task(changed_view()), []
        while not view.done():
            pauses.append(await timed("/healthz"))
            await asyncio.sleep(0.01)
        yield used * 1000, max(pauses) * 1000, seconds * 1000


async def prepare(api, scenario):
    """Stores the Submissions, and returns one of them and the watchers' tokens."""
    scenario.phase(leaderboard=board("score"), quota={"perDay": 100}, **TRIVIAL)
    spin = sh("while :; do :; done") | {"timeLimitSeconds": 900}
    scenario.phase("spin", ingestion=spin, scoring=TRIVIAL["scoring"])
    scenario.readiness()
    await seconds_until(api, scenario, [submission("main")])
    (stored,) = scenario.list(SUBMISSIONS)
    await store_finished(api, scenario, stored["status"], STORED, RANKED)
    tokens = [participant.new_token() for _ in range(WATCHERS)]

    def enrol(number):
        members = [participant.Member(name="first", token_hash=participant.token_hash(tokens[number]))]
        spec = participant.ParticipantSpec(competition="contest", name=f"team-{number}", approved=True, members=members)
        return api.create(PARTICIPANTS, scenario.namespace, participant.manifest(spec))

    await in_parallel(map(enrol, range(WATCHERS)))
    await_idle_operator()
    return stored, tokens


async def the_minute(api, scenario, session, stored, tokens):
    """Runs the rush, and returns its tally and how busy the machine was."""
    contents = [archive(150_000)] * 12 + [archive(20) for _ in range(UPLOADERS - 13)] + [archive(40_000)]
    contents[:12] = [content + bytes(number) for number, content in enumerate(contents[:12])]  # each is stored apart
    spinning = [submission("spin", f"spinner-{number}") for number in range(SPINNING_RUNS)]
    await seconds_until(api, scenario, spinning, ("Running",))
    tally, began = Tally(), int(time.time()) + 10
    starts = [began + 20] * 12 + [began + random.random() * LAST_START for _ in contents[13:]] + [began + LAST_START]
    scenario.edit(PHASES, "main", endTime=stamp(datetime.fromtimestamp(began + SECONDS, UTC)))

    async def keep_changing():
        while True:
            await change_a_score(api, scenario, stored)
            await asyncio.sleep(1)

    watching = (watch(session, *pair, tally) for pair in zip(tokens, itertools.cycle((BOARD, "/submissions"))))
    background = [asyncio.create_task(work) for work in (keep_changing(), *watching)]
    psutil.cpu_percent()
    await asyncio.gather(
        *(
            take_part(session, f"{UPLOADER_PREFIX}{number}", content, number % 2, start, tally)
            for number, (content, start) in enumerate(zip(contents, starts, strict=True))
        )
    )
    busy = psutil.cpu_percent()
    for task in background:
        task.cancel()
    return tally, busy


def leases_taken():
    logs = (kube.run("kubectl", "-n", release.NAMESPACE, "logs", pod["metadata"]["name"]) for pod in release.pods())
    return sum(log.stdout.count("Took the Lease") for log in logs)


async def measure(api, scenario, stored, tokens, rounds):
    def restarts():
        pods = (*site.pods().values(), *release.pods())
        return sum(each["restartCount"] for pod in pods for each in pod["status"]["containerStatuses"])

    def all_decided():
        path = SUBMISSIONS.path(scenario.namespace)
        return not kube.request("GET", path, fieldSelector="status.state=", resourceVersion="0")["items"]

    site = Site(scenario)
    restarts_before, leases_before = restarts(), leases_taken()
    options = {"connector": aiohttp.TCPConnector(limit=0), "cookie_jar": aiohttp.DummyCookieJar()}
    async with aiohttp.ClientSession(site.url, **options) as session:
        views = [each async for each in first_views(api, scenario, site, session, stored, rounds)]
        tally, busy = await the_minute(api, scenario, session, stored, tokens)
    until(all_decided, "the operator to decide them all")
    everything = api.list(SUBMISSIONS, scenario.namespace)
    made = [raw async for raw in everything if raw["spec"]["participant"].startswith(UPLOADER_PREFIX)]
    late = tally.refused.pop("PhaseClosed", 0) + sum(raw["status"]["reason"] == "PhaseClosed" for raw in made)
    lost = tally.refused.total() + len({*tally.accepted.values()} - {raw["metadata"]["name"] for raw in made})
    used, pauses, seconds = zip(*views, strict=True)
    figures = {
        "A board's first view after a change: ms of the event loop, at most": (max(used), "< 100"),
        "The slowest answer to /healthz meanwhile, ms": (max(pauses), "< 100"),
        "That view's whole time, ms, median": (statistics.median(seconds), None),
        "The rush: the machine's processors, % busy": (busy, None),
        f"Submissions lost {dict(tally.refused) or ''}".strip(): (lost, 0),
        "Doubled": (len(made) - len({raw["spec"]["participant"] for raw in made}), 0),
        "Late": (late, 0),
        "Restarts of the site or the operator": (restarts() - restarts_before, 0),
        "Times that the operator lost its Lease": (leases_taken() - leases_before, 0),
        "The site's peak memory, MB": (site.peak_memory() / 1e6, "< 700"),
        "From Register to a Submission, s, median": (statistics.median(tally.upload_seconds), None),
        "The same, slowest": (max(tally.upload_seconds), None),
        "Watchers' pages": (len(tally.page_seconds), None),
        "Those that failed": (tally.failed_pages, 0),
        "Their time, s, median": (statistics.median(tally.page_seconds), None),
        "Their time, s, p95": (statistics.quantiles(tally.page_seconds, n=20)[-1], None),
    }
    return [
        {"work": work, "value": value} | ({} if target is None else {"target": target})
        for work, (value, target) in figures.items()
    ]


async def rush(api, rounds):
    chart_values = release.values()
    release.install(chart_values | {"site": {"resources": {"requests": {"cpu": SITE_CPU}}}})
    try:
        async with bench_scenario(maxConcurrentRuns=2 * SPINNING_RUNS) as scenario:
            stored, tokens = await prepare(api, scenario)
            scenario.edit(COMPETITIONS, "contest", site={"anonymous": True})
            return await measure(api, scenario, stored, tokens, rounds)
    finally:
        release.install(chart_values)
