"""Times whole `podium` processes: beside the first release's, and beside a Submission made by manifest."""

import asyncio
import os
import statistics
import sys
import tarfile
import tempfile
import time
import uuid
from functools import partial
from pathlib import Path

from podium.kube.resources import PODS
from tests.bench.common import (
    TRIVIAL,
    across_a_second,
    bench_scenario,
    comparison,
    interleaved,
    seconds_until,
    submission,
)
from tests.cluster import kube
from tests.cluster.scenario import ROOT, board, sh
from tests.cluster.test_upgrade import RELEASED

BUNDLE = ROOT / "examples/codalab"  # four small folders to upload and stage
PROGRAMS = TRIVIAL | {"scoring": sh("echo scoring; echo score: 1 >$output/scores.txt")}
MAX_EXTRA_SECONDS = 1
MAX_RATIO = 0.5
FIRST_APPLY_ROUNDS = 3


async def seconds_of(checkout, scenario, *words):
    """Runs the checkout's `podium` in a process of its own, which may cache its bytecode."""
    code = f"import podium.cli.main as cli; assert cli.__file__.startswith({str(checkout)!r}); cli.main()"
    environment = os.environ | {"PYTHONPATH": str(checkout / "operator"), "PYTHONDONTWRITEBYTECODE": ""}
    began = time.perf_counter()
    await asyncio.to_thread(kube.run, sys.executable, "-c", code, "-n", scenario.namespace, *words, env=environment)
    return time.perf_counter() - began


async def settle(scenario):
    """Waits until no pod is starting or stopping, which would slow the next measurement."""

    def is_settled(pod):
        is_shared = "podium.dev/reusable" in pod["metadata"]["labels"]
        expected = "Running" if is_shared else "Succeeded"
        return pod["status"]["phase"] == expected and "deletionTimestamp" not in pod["metadata"]

    await asyncio.to_thread(kube.until, lambda: all(map(is_settled, scenario.list(PODS))), "the pods to settle")


async def settled_after(scenario, measure):
    seconds = await measure()
    await settle(scenario)
    return seconds


async def submitting(api, scenario, scratch, rounds):
    async def by_command():
        (scratch / "answer").write_text(uuid.uuid4().hex)
        return await seconds_of(ROOT, scenario, "submit", "main", scratch / "answer", "--participant", "red", "--wait")

    async def by_manifest():
        body = submission("main", "red", {"files": {"answer": uuid.uuid4().hex}})
        return await seconds_until(api, scenario, [body])

    sides = [partial(settled_after, scenario, across_a_second(side, rounds)) for side in (by_command, by_manifest)]
    await sides[1]()
    first = await sides[0]()
    command, manifest = await interleaved(rounds, *sides)
    bound = round(1 + MAX_EXTRA_SECONDS / statistics.median(manifest), 3)
    extra = statistics.median(command) - statistics.median(manifest)
    return [
        {"work": "Seconds for the first `podium submit --wait`, which starts the transfer pod", "value": first},
        comparison("`podium submit --wait`, beside a Submission made by manifest", "s", command, manifest, bound),
        {"work": "Seconds that the command adds", "value": extra, "target": MAX_EXTRA_SECONDS},
    ]


async def beside_release(released, scenario, rounds, work, words, released_words=None):
    sides = [
        partial(settled_after, scenario, partial(seconds_of, ROOT, scenario, *words)),
        partial(settled_after, scenario, partial(seconds_of, released, scenario, *(released_words or words))),
    ]
    await interleaved(1, *sides)  # caches both sides' bytecode, and makes the change that `apply` then repeats
    return comparison(f"{work}, beside the first release's", "s", *await interleaved(rounds, *sides), MAX_RATIO)


async def first_apply(checkout):
    async with bench_scenario() as scenario:
        return await seconds_of(checkout, scenario, "apply", BUNDLE)


async def cli(api, rounds):
    with tempfile.TemporaryDirectory() as folder:
        scratch, released = Path(folder), Path(folder, "released")
        kube.run("git", "-C", ROOT, "archive", "-o", scratch / "released.tar", RELEASED, "operator")
        with tarfile.open(scratch / "released.tar") as files:
            files.extractall(released, filter="data")

        async with bench_scenario(leaderboard=board("score")) as scenario:
            scenario.phase(**PROGRAMS)
            scenario.scores(entry := scenario.submit())
            await seconds_of(ROOT, scenario, "leaderboard", "main")  # caches the bytecode, and starts no pod
            rows = await submitting(api, scenario, scratch, rounds)
            compare = partial(beside_release, released, scenario, rounds)
            rows.append(await compare("`podium logs`", ["logs", entry]))
            rows.append(await compare("`podium leaderboard`", ["leaderboard", "main"]))
            # Each side gets a Competition of its own to apply again, as the two releases convert a bundle differently.
            words = (["apply", BUNDLE, "--name", name] for name in ("current", "released"))
            rows.append(await compare("`podium apply` that changes nothing", *words))

        firsts = await interleaved(FIRST_APPLY_ROUNDS, partial(first_apply, ROOT), partial(first_apply, released))
        rows.append(
            comparison("The first `podium apply` of a tiny bundle, beside the first release's", "s", *firsts, 1)
        )
    return rows
