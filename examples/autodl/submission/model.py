"""Guesses square roots, better each time."""


def guesses(numbers):
    """Newton's method, for as long as it is allowed to run."""
    roots = numbers
    while True:
        roots = [(root + number / root) / 2 for root, number in zip(roots, numbers, strict=True)]
        yield roots
