"""Saves each of the model's guesses, until they end or scoring kills this process."""

import importlib
import os
import sys
import time
from pathlib import Path

data, predictions, submission = map(Path, sys.argv[1:])


def publish(name, text):
    (predictions / "partial").write_text(text)
    (predictions / "partial").rename(predictions / name)


(dataset,) = data.glob("*.data")
numbers = [float(number) for number in (dataset / "numbers.txt").read_text().split()]
publish("start.txt", f"ingestion_pid: {os.getpid()}\ntask_name: {dataset.stem}\n")
sys.path.insert(0, str(submission))
for step, guesses in enumerate(importlib.import_module("model").guesses(numbers)):
    publish(f"{dataset.stem}.predict_{step}", " ".join(map(str, guesses)))
    time.sleep(0.05)
publish("end.txt", "ingestion_success: 1\n")
