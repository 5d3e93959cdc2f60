"""Gathers the children's scores into one file."""

import sys
from pathlib import Path

children, output = map(Path, sys.argv[1:])
with (output / "scores.txt").open("w") as gathered:
    for column, folder in (("set1_score", "res_2"), ("set2_score", "res_3")):
        path = children / folder / "scores.txt"  # a child that failed has no folder
        scores = dict(line.split(": ") for line in path.read_text().splitlines()) if path.exists() else {}
        print(f"{column}: {scores.get('score', 0)}", file=gathered)
