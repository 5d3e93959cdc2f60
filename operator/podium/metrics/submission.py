"""Reads a submission, and checks its header and ids. It treats all rows alike, whatever their Usage."""

from dataclasses import dataclass, replace
from pathlib import Path

from . import files, ids, tables
from .columns import Array, Column
from .faults import FileFault, names
from .solution import INDEX_HEADINGS, Solution
from .tables import Table

_SPARE_BYTES = 32 << 20
_BYTES_PER_CELL = 40
_SPARE_LINES = 1_100_000  # Excel can save every row of a sheet, as separators alone
_HEADINGS_SHOWN = 12


@dataclass(frozen=True)
class Submission:
    """Holds a submission's columns in its own order of rows, so that messages list them in that order."""

    columns: list[Column]
    rows: Array  # where each of the solution's rows is


def read(path: Path, solution: Solution, headings: list[str], extra_bytes: int, notes: list[str]) -> Submission:
    """Returns the columns with these headings, under those names. `notes` gets what was left out."""
    count = len(solution.id.cells)
    max_bytes = _SPARE_BYTES + extra_bytes + 2 * solution.size + count * (len(headings) + 1) * _BYTES_PER_CELL
    table = tables.parse(files.read(path, "submission.csv", max_bytes, notes), _SPARE_LINES + 2 * count)
    id_, *columns = _columns(table, [solution.id.name, *headings], solution, notes)
    if not len(id_.cells):
        raise FileFault("The file has a header, but no rows", advice="Give each id of the test set a row.")
    return Submission(columns, ids.match(id_, solution.id.cells))


def _columns(table: Table, wanted: list[str], solution: Solution, notes: list[str]) -> list[Column]:
    found = table.find(wanted)
    advice = f"The first line must name exactly these columns: {names(wanted, _HEADINGS_SHOWN)}."
    if missing := [name for name in wanted if name not in found]:
        if table.had_index and wanted[0] in missing:
            advice += " If the unnamed first column holds the ids, name it."
        elif len(table.columns) == 1 and not found:
            advice += " Separate them by commas, with no quotes around the whole line."
        examples = f"it has {names(table.header, _HEADINGS_SHOWN)}, and lacks {names(missing)}"
        raise FileFault("The header is wrong", examples, advice)
    # The solution's other columns may stay, so that the organiser can submit the solution itself.
    others = ("Usage", solution.usage, solution.group.name if solution.group else None, *solution.columns)
    unused = [name for name in (*INDEX_HEADINGS, *others) if name and name not in found]
    used = {column.name for column in found.values()}
    ignored = [column.name for column in table.find(unused).values() if column.name not in used]
    if extra := [name for name in table.header if name not in used and name not in ignored]:
        raise FileFault("The header has columns that do not belong", names(extra), advice)
    if ignored:
        notes.append(f"These columns were ignored: {names(ignored)}.")
    return [replace(found[name], name=name) for name in wanted]
