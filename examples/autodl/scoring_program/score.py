"""Scores guesses as they come. The budget is in steps, not seconds, so that the score is reproducible."""

import os
import signal
import sys
import time
from pathlib import Path

STEPS = 4
TOLERANCE = 0.5

solutions, predictions, output = map(Path, sys.argv[1:])


def wait_for(name):
    """The file's text, or nothing if ingestion ended without it."""
    path = predictions / name
    while not path.exists() and not (predictions / "end.txt").exists():
        time.sleep(0.02)
    return path.read_text() if path.exists() else ""


start = dict(line.split(": ") for line in wait_for("start.txt").splitlines())
task = start["task_name"]
roots = [float(root) for root in (solutions / f"{task}.solution").read_text().split()]
curve = []
for step in range(STEPS):
    guesses = map(float, wait_for(f"{task}.predict_{step}").split())
    curve.append(sum(abs(guess - root) < TOLERANCE for guess, root in zip(guesses, roots, strict=False)) / len(roots))
    bars = "".join(f'<li><meter value="{accuracy}"></meter> {accuracy}</li>' for accuracy in curve)
    (output / "detailed_results.html").write_text(f"<h1>Accuracy by step</h1><ol>{bars}</ol>")

try:
    os.kill(int(start["ingestion_pid"]), signal.SIGTERM)
    killed = 1
except ProcessLookupError:
    killed = 0
(output / "scores.txt").write_text(f"score: {sum(curve) / STEPS}\nkilled: {killed}\ncurve: {curve}\n")
