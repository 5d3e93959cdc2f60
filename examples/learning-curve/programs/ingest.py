"""Train a submission in rounds and publish each prediction: ingest.py INPUT OUTPUT SUBMISSION"""

import importlib
import json
import os
import sys
import time
from pathlib import Path

# On data this small, more threads only spin and slow the other runs on the node.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np


def publish(path, value):
    """Write by rename, so that the scorer never reads half a file."""
    partial = path.with_suffix(".partial")
    partial.write_text(json.dumps(value))
    partial.rename(path)


def main(data, output, submission):
    if not (submission / "model.py").is_file():
        sys.exit("The submission needs a model.py that defines learn(features, labels, test_features)")
    train = np.loadtxt(data / "train.csv", delimiter=",", skiprows=1)
    test = np.loadtxt(data / "test.csv", delimiter=",", skiprows=1)

    # The budget starts here: after our own start-up, before any of the participant's code.
    publish(output / "start.json", {"pid": os.getpid(), "time": time.time()})
    sys.path.insert(0, str(submission))
    model = importlib.import_module("model")

    rounds = 0
    for rounds, labels in enumerate(model.learn(train[:, :-1], train[:, -1].astype(int), test), start=1):
        publish(output / f"prediction-{rounds}.json", np.asarray(labels).tolist())
        print(f"Round {rounds} predicted", flush=True)
    publish(output / "end.json", {"rounds": rounds})


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
