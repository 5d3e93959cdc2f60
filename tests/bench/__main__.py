"""Measures Podium, and compares each result with the plainest way to do the same work."""

import argparse
import asyncio
import json
from pathlib import Path

from podium.kube.api import connect
from podium.kube.store import collect_garbage_rarely
from tests.bench import cases, cli, metrics, runs, rush, scale, scale_out, sizes, standby
from tests.bench.common import one_node

# Each benchmark, with its number of rounds.
ON_THREE_NODES = {"scale-out": (scale_out.scale_out, 1)}
ON_ONE_NODE = {
    "ranking": (scale.ranking, 21),
    "metrics": (metrics.million_rows, 3),
    "cases": (cases.cases, 3),
    "fan-out": (runs.fan_out, 5),
    "standby": (standby.standby, 5),
    "throughput": (runs.throughput, 2),
    "sizes": (sizes.sizes, 5),
    "cli": (cli.cli, 7),
    "burst": (scale.burst, 3),
    "stored": (scale.stored, 5),
    "rush": (rush.rush, 5),
    "growth": (scale.growth, 5),  # last, since the API server keeps the memory that it took
}
BENCHMARKS = ON_THREE_NODES | ON_ONE_NODE


def describe(row):
    if "value" in row:
        return f"{row['work']}: {row['value']:.4g}" + (f" (target {row['target']})" if "target" in row else "")
    measured, baseline = (
        f"{figures['median']:.3g} ({figures['min']:.3g} to {figures['max']:.3g})"
        for figures in (row["podium"], row["beside"])
    )
    verdict = f"target {row['target']}: {'met' if row['met'] else 'MISSED'}"
    return f"{row['work']}: {measured} and {baseline} {row['unit']}, ratio {row['ratio']:.2f}, {verdict}"


async def main(names, output):
    rows = []

    async def run(api, benchmarks):
        for measure, rounds in (benchmarks[name] for name in names if name in benchmarks):
            for row in await measure(api, rounds):
                rows.append(row)
                print(describe(row), flush=True)
            output.write_text(json.dumps(rows, indent=2))

    async with connect() as api:
        await run(api, ON_THREE_NODES)
        if ON_ONE_NODE.keys() & names:
            with one_node():
                await run(api, ON_ONE_NODE)
    print(f"As JSON: {output}")


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=list(BENCHMARKS))
parser.add_argument("--json", type=Path, default=Path(".local/bench.json"))
arguments = parser.parse_args()
collect_garbage_rarely()  # as the operator and the site do, which affects the ranking benchmark
asyncio.run(main(arguments.only, arguments.json))
