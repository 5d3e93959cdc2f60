"""Converts the leaderboard of a CodaLab or AutoDL bundle."""

from dataclasses import dataclass

from podium.bundles.section import ConfigReader
from podium.contract.objects import Json

ORDERS = {"asc": "Ascending", "desc": "Descending", "ascending": "Ascending", "descending": "Descending"}


@dataclass(frozen=True)
class CodaLabBoard:
    """Holds a bundle's leaderboard, from which each Phase's is built."""

    columns: list[Json]
    sort_by: str | None

    @property
    def keys(self) -> list[str]:
        return [column["name"] for column in self.columns if "computed" not in column]

    def for_phase(self, entry: str, hidden: list[str], given: list[str]) -> Json | None:
        """Returns a Phase's leaderboard, without the `hidden` columns and sorted by one that its scorer gives.

        `given` lists the scorer's keys. A hidden column that another is computed from stays, marked as hidden.
        """
        shown = [column["name"] for column in self.columns if column["name"] not in hidden]
        if not shown:
            return None
        candidates = [self.sort_by, *shown] if self.sort_by in shown else [*shown]
        sort_by = next((name for name in candidates if name and self._with_inputs([name]) & set(given)), shown[0])
        needed = self._with_inputs(shown)
        columns = [
            column if column["name"] in shown else {**column, "hidden": True}
            for column in self.columns
            if column["name"] in needed
        ]
        return {"entry": entry, "sortBy": sort_by, "columns": columns}

    def _with_inputs(self, names: list[str]) -> set[str]:
        """Returns these names and those of all the columns that they are computed from."""
        needed = set(names)
        for _ in self.columns:
            for column in self.columns:
                if column["name"] in needed and "computed" in column:
                    needed.update(column["computed"]["of"])
        return needed


def read(top: ConfigReader) -> CodaLabBoard:
    board = top.section("leaderboard")
    tables, groups = (_ranks(board.sections(key)) for key in ("leaderboards", "column_groups"))
    sections = board.sections("columns", required=bool(board.values))
    if not board.values:
        top.warn("leaderboard", "There is none, so Submissions are scored but not ranked.")
    names = [section.name for section in sections]
    entries, no_direction = [], []
    for position, section in enumerate(sections, 1):
        table, group = _label(section, "leaderboard"), _label(section, "column_group")
        if not (order := section.choice("sort", ORDERS, None)):
            no_direction.append(section.name)
        column = {
            "name": section.name,
            "label": section.text("label"),
            "group": group or (table if len(tables) > 1 else None),
            "order": order or "Descending",
            "precision": min(max(section.integer("numeric_format", 2), 1), 10),
        }
        computed = {"computed": _computed(section.section("computed"), names)} if section.get("computed") else {}
        rank = section.integer("rank", position)
        display_order = (tables.get(table, 0), groups.get(group, rank), rank)
        entries.append((display_order, section.integer("selection_default", 0), column | computed))
    entries.sort(key=lambda entry: entry[0])
    sort_by = str(max(entries, key=lambda entry: entry[1])[2]["name"]) if entries else None
    if no_direction:
        example = sort_by if sort_by in no_direction else no_direction[0]
        board.warn(
            "columns",
            f"No `sort` is given for {', '.join(no_direction)}, so the direction defaults to higher is better. Where "
            f"lower is better, add `sort: asc`, or pass --set '{top.file}/leaderboard.columns.{example}.sort=asc'.",
        )
    return CodaLabBoard([column for _, _, column in entries], sort_by)


def _ranks(sections: list[ConfigReader]) -> dict[str | None, int]:
    return {
        section.text("label") or section.name: section.integer("rank", position)
        for position, section in enumerate(sections, 1)
    }


def _label(column: ConfigReader, key: str) -> str | None:
    value = column.get(key)
    return (
        ConfigReader(column.imported, column.file, value).text("label") if isinstance(value, dict) else column.text(key)
    )


def _computed(section: ConfigReader, names: list[str]) -> Json:
    section.get("operation", required=True)
    function = section.choice("operation", {"Avg": "MeanRank", "MRR": "MeanReciprocalRank"}, "MeanRank")
    fields = section.words("fields", required=True)
    if unknown := [name for name in fields if name not in names]:
        section.error("fields", f"There is no column {', '.join(unknown)}. Choose from {', '.join(names)}.")
    computed: Json = {"function": function, "of": fields, "ties": "Dense"}
    if (words := section.words("weights")) and function == "MeanRank":
        try:
            computed |= {"function": "SumOfRanks", "weights": [float(word) for word in words]}
        except ValueError:
            section.error("weights", "Write one number for each field, with commas between them.")
    elif words:
        section.warn("weights", "Only Avg takes weights, so these have no effect.")
    return computed


Board = CodaLabBoard  # its released name
