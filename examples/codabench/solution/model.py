"""Counts words and letters, as the organiser's sample solution."""

import re


def count(text):
    words = re.findall("[a-z]+", text)
    return {"words": len(words), "letters": sum(map(len, words))}
