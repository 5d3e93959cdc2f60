"""Words the note in which a status says what was done with an archive's top folder."""

from collections.abc import Iterable

from podium.api.submission import Run


def note(run: Run) -> str:
    name, done = (run.lifted_folder, "lifted") if run.lifted_folder else (run.kept_folder, "kept")
    if not name:
        return ""
    what = "its files were the root" if run.lifted_folder else "programs found the files inside it"
    first = f" A first try, the other way, failed ({run.first_failure})." if run.first_failure else ""
    return f"The archive's top folder {name!r} was {done}, so {what}.{first}"


def with_note(message: str, runs: Iterable[Run]) -> str:
    """Returns the message, with these runs' notes at the end of its first line."""
    headline, newline, quote = message.partition("\n")
    notes = [text for text in dict.fromkeys(map(note, runs)) if text not in headline]
    return f"{' '.join([headline, *notes[:2]])}{newline}{quote}"
