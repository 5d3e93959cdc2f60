"""Fits the submitted model, and saves its predictions."""

import sys
from pathlib import Path

import model  # CodaLab puts the submission on PYTHONPATH

data, output = map(Path, sys.argv[1:])
points = [tuple(map(float, line.split())) for line in (data / "train.txt").read_text().splitlines()]
predict = model.fit(points)
print(f"Fitted {len(points)} points")
predictions = [predict(float(x)) for x in (data / "test.txt").read_text().split()]
(output / "predictions.txt").write_text("".join(f"{y}\n" for y in predictions))
