"""Computes the Dice coefficient of each case, and their mean."""

import csv
import json
import re
import sys
from pathlib import Path

HEADER = re.compile(rb"P5\s+(\d+)\s+(\d+)\s+255\s")


def read_mask(path):
    """Returns the mask's size, and whether each pixel is set. None if it is no 8-bit binary PGM file."""
    data = path.read_bytes() if path.is_file() else b""
    if not (header := HEADER.match(data)) or len(data) - header.end() != int(header[1]) * int(header[2]):
        return None
    return (int(header[1]), int(header[2])), [value > 0 for value in data[header.end() :]]


def dice(first, second):
    both = sum(one and other for one, other in zip(first, second, strict=True))
    return 2 * both / (sum(first) + sum(second)) if any(first) or any(second) else 1.0


def patient_of(case):
    """Cases 1 and 2 are one patient's, 3 and 4 the next's, and so on."""
    return f"patient-{(int(case.removeprefix('case-')) + 1) // 2}"


def main(answers, predictions, output):
    by_case = {}
    for path in sorted(answers.glob("*.pgm")):
        (size, truth), predicted = read_mask(path), read_mask(predictions / path.name)
        if not predicted or predicted[0] != size:
            text = f"Write /output/{path.name}, as a binary PGM file of the same size as its scan."
            (output / "invalid.txt").write_text(text)
            return
        by_case[path.stem] = dice(truth, predicted[1])
    rows = [(case, patient_of(case), value) for case, value in by_case.items()]
    with (output / "cases.csv").open("w", newline="") as file:  # participants never get this file
        csv.writer(file).writerows([("case", "group", "dice"), *rows])
    scores = {"dice": sum(by_case.values()) / len(by_case), "worst_dice": min(by_case.values())}
    (output / "scores.json").write_text(json.dumps(scores))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
