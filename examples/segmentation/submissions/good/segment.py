"""Averages each pixel with its neighbours, and calls what is still bright a lesion."""

import sys
from pathlib import Path
from statistics import mean


def segment(pixels, width, height):
    for y in range(height):
        for x in range(width):
            rows, columns = range(max(0, y - 1), min(height, y + 2)), range(max(0, x - 1), min(width, x + 2))
            yield 255 * (mean(pixels[row * width + column] for row in rows for column in columns) > 125)


for scan in sorted(Path(sys.argv[1]).glob("*.pgm")):
    kind, size, depth, pixels = scan.read_bytes().split(b"\n", 3)
    mask = bytes(segment(pixels, *map(int, size.split())))
    Path(sys.argv[2], scan.name).write_bytes(b"\n".join([kind, size, depth, mask]))
    print("Segmented", scan.name)
