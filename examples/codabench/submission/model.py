"""Counts words and letters, roughly."""


def count(text):
    """Takes punctuation for words and letters."""
    words = text.split()
    return {"words": len(words), "letters": sum(map(len, words))}
