"""Calls every bright pixel a lesion, and so takes much of the noise for one."""

import sys
from pathlib import Path

for scan in sorted(Path(sys.argv[1]).glob("*.pgm")):
    *header, pixels = scan.read_bytes().split(b"\n", 3)
    Path(sys.argv[2], scan.name).write_bytes(b"\n".join([*header, bytes(255 * (value > 125) for value in pixels)]))
    print("Thresholded", scan.name)
