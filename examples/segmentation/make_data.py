"""Draws the example's scans and masks: a bright, round lesion in noisy tissue. The same seed gives the same files."""

import random
from pathlib import Path

SIZE = 32
HERE = Path(__file__).parent


def write(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(f"P5\n{SIZE} {SIZE}\n255\n".encode() + bytes(pixels))


def draw(chance, noise):
    centre_x, centre_y = chance.uniform(10, 22), chance.uniform(10, 22)
    width, height = chance.uniform(4, 8), chance.uniform(4, 8)
    places = [(x, y) for y in range(SIZE) for x in range(SIZE)]
    mask = [((x - centre_x) / width) ** 2 + ((y - centre_y) / height) ** 2 <= 1 for x, y in places]
    scan = [min(255, max(0, round(chance.gauss(160 if inside else 90, noise)))) for inside in mask]
    return scan, [255 * inside for inside in mask]


if __name__ == "__main__":
    chance = random.Random(1)
    for folder, cases in {"test": 24, "sample": 2}.items():
        for number in range(1, cases + 1):
            if number % 2:  # each patient has two scans, which are about as noisy
                noise = chance.uniform(20, 40)
            scan, mask = draw(chance, noise)
            write(HERE / folder / "scans" / f"case-{number}.pgm", scan)
            write(HERE / folder / "masks" / f"case-{number}.pgm", mask)
