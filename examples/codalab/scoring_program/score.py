"""Compares the predictions with the reference data."""

import sys
from pathlib import Path

given, output = map(Path, sys.argv[1:])
truth = [float(y) for y in (given / "ref/truth.txt").read_text().split()]
try:
    predictions = [float(y) for y in (given / "res/predictions.txt").read_text("utf-8-sig").split()]
    errors = [abs(guess - y) for guess, y in zip(predictions, truth, strict=True)]
except (OSError, ValueError):
    sys.exit(f"predictions.txt must hold {len(truth)} numbers, one a line.")

status = dict(line.split(": ") for line in (given / "res/metadata").read_text().splitlines())
scores = {
    "mean_error": sum(errors) / len(errors),
    "worst_error": max(errors),
    "ran_code": int(status.get("ingestionExitCode") == "0"),
}
(output / "scores.txt").write_text("".join(f"{key}: {value}\n" for key, value in scores.items()))
