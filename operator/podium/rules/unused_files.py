"""Words the note in which a failure says that the submission's Dockerfile or requirements were not used."""

from collections.abc import Iterable

from podium.api.submission import Run


def with_note(message: str, runs: Iterable[Run]) -> str:
    """Returns the message, with the note for these runs at the end of its first line."""
    names = list(dict.fromkeys(name for run in runs for name in run.unused_files or ()))
    note = f"This Phase does not use the submission's {' or '.join(names)}."
    headline, newline, quote = message.partition("\n")
    return message if not names or note in headline else f"{headline} {note}{newline}{quote}"
