"""Compares the counts with the reference data."""

import json
from pathlib import Path

((what, truth),) = json.loads(Path("/app/input/ref/truth.json").read_text()).items()
counts = json.loads(Path("/app/input/res/counts.json").read_text())
errors = [abs(count[what] - right) for count, right in zip(counts, truth, strict=True)]
scores = {"exact": errors.count(0) / len(errors), "close": sum(error <= 1 for error in errors) / len(errors)}
Path("/app/output/scores.json").write_text(json.dumps(scores))
