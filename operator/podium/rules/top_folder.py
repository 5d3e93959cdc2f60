"""Words the note in which a status says what was done with an archive's top folder."""

from collections.abc import Iterable

from podium.api.submission import Run


def note(run: Run) -> str:
    name, done = (run.lifted_folder, "lifted") if run.lifted_folder else (run.kept_folder, "kept")
    if not name:
        return ""
    what = "its files were the root" if run.lifted_folder else "programs found the files inside it"
    reason = (run.first_failure or "").partition(":")[0]
    first = f" A first try, the other way, failed ({reason})." if reason else ""
    return f"The archive's top folder {name!r} was {done}, so {what}.{first}"


def with_note(message: str, runs: Iterable[Run]) -> str:
    """Returns the message, with these runs' notes at the end of its first line."""
    runs = [run for run in runs if not (run.invalid_file and run.message == message)]  # that text stands alone
    headline, newline, quote = message.partition("\n")
    notes = [text for text in dict.fromkeys(map(note, runs)) if text not in headline]
    return f"{' '.join([headline, *notes[:2]])}{newline}{quote}"
