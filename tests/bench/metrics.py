"""Measures a metric's scoring program on a million rows, as a process on this machine."""

import json
import os
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

ROWS = 1_000_000
EUROPEAN = {"sep": ";", "decimal": ",", "encoding": "utf-8-sig", "lineterminator": "\r\n", "compression": "gzip"}
METRIC_FILE = """
from sklearn.metrics import roc_auc_score
def score(solution, submission, row_id_column_name):
    return roc_auc_score(solution.y0, submission.y0)
"""
# Each case: the metric, its number of targets, whether ids are long texts, and how the submission is saved.
CASES = {
    "auc": ({"name": "auc"}, 1, False, {}),
    "auc, with 32-character ids, decimal commas and gzip": ({"name": "auc"}, 1, True, EUROPEAN),
    "f1_macro": ({"name": "f1_macro"}, 1, False, {}),
    "rmse, with three targets": ({"name": "rmse"}, 3, False, {}),
    "a metric file": ({"file": "metric.py"}, 1, False, {}),
}
# The process reads its own peak, since the kernel's count for a child starts at its parent's size.
PROGRAM = """
import sys
from podium.metrics.scorer import main
main(*sys.argv[1:])
open("status", "w").write(open("/proc/self/status").read())
"""


def write_case(folder, metric, targets, long_ids, saving):
    random, name = np.random.default_rng(1), metric.get("name")
    ids = [random.bytes(16).hex() for _ in range(ROWS)] if long_ids else range(ROWS)

    def table(classes):
        values = (random.integers(0, classes, ROWS) if classes else random.random(ROWS) for _ in range(targets))
        return pd.DataFrame({"id": ids, **{f"y{number}": column for number, column in enumerate(values)}})

    (folder / "res").mkdir()
    solution = table({"f1_macro": 10, "rmse": 0}.get(name, 2)).assign(Usage=random.choice(["Public", "Private"], ROWS))
    solution.to_csv(folder / "solution.csv", index=False)
    predictions = table(10 if name == "f1_macro" else 0).sample(frac=1, random_state=1)
    predictions.to_csv(folder / "res/submission.csv", index=False, **saving)
    (folder / "metric.py").write_text(METRIC_FILE)
    settings = {"key": "public", "privateKey": "private", "ascending": False, "required": [], "fromCode": False}
    (folder / "settings.json").write_text(json.dumps({"metric": metric, **settings}))


def measure(folder):
    """Returns the seconds, the processor seconds and the peak MiB of one run."""
    places = {f"PODIUM_{name}": "." for name in ("INPUT", "OUTPUT", "PROGRAM")} | {"PODIUM_HIDDEN": "solution.csv"}
    before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    command = [sys.executable, "-c", PROGRAM, "settings.json", "outcome.json"]
    subprocess.run(command, cwd=folder, env=os.environ | places, check=True)
    seconds, after = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    assert json.loads((folder / "scores.json").read_text()).keys() == {"public", "private"}
    peak = int(re.search(r"VmHWM:\s*(\d+)", (folder / "status").read_text())[1]) / 1024
    return seconds, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, peak


async def million_rows(_api, rounds):
    rows = []
    for work, case in CASES.items():
        with tempfile.TemporaryDirectory() as scratch:
            write_case(Path(scratch), *case)
            samples = zip(*(measure(Path(scratch)) for _ in range(rounds)), strict=True)
        for (unit, target), values in zip((("s", 10), ("processor s", 10), ("MiB", 1024)), samples, strict=True):
            rows.append(
                {"work": f"A million rows, {work}, in {unit}", "value": statistics.median(values), "target": target}
            )
    return rows
