"""Score predictions as they appear, and stop ingestion when its budget ends: score.py INPUT OUTPUT"""

import json
import os
import signal
import sys
import time
from pathlib import Path

from plot import write_plot

BUDGET_SECONDS = 10
POLL_SECONDS = 0.1


def read(path):
    """The file's JSON, or None until it appears."""
    try:
        return json.loads(path.read_text())
    except FileNotFoundError:
        return None


def accuracy(predicted, truth):
    if not isinstance(predicted, list) or len(predicted) != len(truth):
        sys.exit(f"Each prediction must be a list of {len(truth)} labels, one for each test row")
    return sum(guess == label for guess, label in zip(predicted, truth, strict=True)) / len(truth)


def area_under(curve):
    """Mean accuracy over the budget: 0 before the first prediction, then that of the latest."""
    ends = [seconds for seconds, _ in curve[1:]] + [BUDGET_SECONDS]
    return sum(value * (end - seconds) for (seconds, value), end in zip(curve, ends, strict=True)) / BUDGET_SECONDS


def stop(pid):
    """Return whether there was still a process to stop."""
    try:
        os.kill(pid, signal.SIGTERM)
    except ProcessLookupError:
        return False
    return True


def main(folder, output):
    predictions = folder / "res"
    truth = [int(label) for label in (folder / "ref" / "labels.csv").read_text().split()[1:]]
    while (start := read(predictions / "start.json")) is None:
        time.sleep(POLL_SECONDS)
    # The submission can write to start.json: never signal a process group, nor start the budget in the future.
    if start["pid"] <= 1:
        sys.exit("start.json does not hold ingestion's PID")
    started = min(start["time"], time.time())

    curve, killed = [(0.0, 0.0)], False
    while True:
        seconds = min(time.time() - started, BUDGET_SECONDS)
        predicted = read(predictions / f"prediction-{len(curve)}.json")
        if predicted is not None:
            curve.append((seconds, accuracy(predicted, truth)))
            print(f"{seconds:5.2f} s: accuracy {curve[-1][1]:.3f}", flush=True)
            write_plot(output / "detailed_results.html", curve, BUDGET_SECONDS, "Training")
        if read(predictions / "end.json") == {"rounds": len(curve) - 1}:
            break
        if seconds == BUDGET_SECONDS:
            killed = stop(start["pid"])
            break
        if predicted is None:
            time.sleep(POLL_SECONDS)

    scores = {"alc": area_under(curve), "accuracy": curve[-1][1], "killed": int(killed)}
    summary = f"{'Stopped at the end of the budget' if killed else 'Finished'}: area {scores['alc']:.3f}"
    print(summary)
    write_plot(output / "detailed_results.html", curve, BUDGET_SECONDS, summary)
    (output / "scores.json").write_text(json.dumps(scores))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
