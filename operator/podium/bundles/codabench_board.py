"""The leaderboard of a Codabench bundle."""

from dataclasses import dataclass

from podium.bundles.codalab_board import ORDERS
from podium.bundles.section import ConfigReader, whole_number
from podium.contract.objects import Json

_ENTRIES = {
    "Add": "Chosen",
    "Add_And_Delete": "Chosen",
    "Add_And_Delete_Multiple": "Chosen",
    "Force_Last": "Last",
    "Force_Best": "Best",
    "Force_Latest_Multiple": "All",
}
_FUNCTIONS = {"avg": "Mean", "sum": "Sum", "min": "Min", "max": "Max"}


@dataclass(frozen=True)
class Task:
    index: int
    label: str
    keys: list[str]
    child: str | None = None


@dataclass(frozen=True)
class CodabenchBoard:
    entry: str
    columns: list[Json]  # the primary one is not always first
    primary: str | None

    @property
    def keys(self) -> list[str]:
        return [column["name"] for column in self.columns if "computed" not in column]

    def for_phase(self, tasks: list[Task]) -> Json | None:
        """With several tasks, each key has a column for each task, and one that is their mean."""
        several = len(tasks) > 1
        parts = {
            key: [f"{key}@{task.index}" if several else key for task in tasks if key in task.keys] for key in self.keys
        }
        overall = []
        for column in self.columns:
            name = column["name"]
            if "computed" in column:
                of = [part for key in column["computed"]["of"] for part in parts.get(key, [key])]
                overall += [column | {"computed": column["computed"] | {"of": of}}] if of else []
            elif parts[name]:
                mean = {"computed": {"function": "Mean", "of": parts[name]}}
                overall.append(column | mean | {"hidden": True} if several else column)
        if not overall:
            return None
        order = sorted((column["name"] for column in overall), key=lambda name: name != self.primary)
        if several and order[0] in parts:
            first = next(column for column in overall if column["name"] == order[0])
            stated = next(column for column in self.columns if column["name"] == order[0])
            first |= {"hidden": stated["hidden"], "group": "Mean of tasks"}
        per_task = [
            column | {"name": f"{key}@{task.index}", "score": key, "phase": task.child, "group": task.label}
            for task in tasks
            for column in self.columns
            if several and (key := column["name"]) in task.keys
        ]
        return {"entry": self.entry, "sortBy": order[0], "thenBy": order[1:] or None, "columns": overall + per_task}


def read(top: ConfigReader) -> CodabenchBoard:
    boards = top.sections("leaderboards")
    if not boards:
        top.warn("leaderboards", "There is none, so Submissions are scored but not ranked.")
        return CodabenchBoard("Chosen", [], None)
    for other in boards[1:]:
        other.warn("", "Only the first leaderboard is used, as on Codabench. Move these columns into it.")
        other.skip(*other.values)
    board = boards[0]
    board.skip("index", "key", "title")
    sections: dict[int, ConfigReader] = {}
    for position, section in enumerate(board.sections("columns", required=True)):
        if (index := section.integer("index", position)) in sections:
            section.error("index", f"{sections[index].path} has the index {index} too. Give each its own.")
        sections[index] = section
    keys = {index: section.text("key", required=True) or str(index) for index, section in sorted(sections.items())}
    primary = board.integer("primary_index", min(keys, default=0))
    if keys and primary not in keys:
        board.error("primary_index", f"No column has the index {primary}. Choose from {_listed(keys)}.")
    if defaulted := [key for index, key in keys.items() if sections[index].get("sorting") is None]:
        message = f"No `sorting` is given for {', '.join(defaulted)}, so the direction defaults to higher is better."
        board.warn("columns", f"{message} Where lower is better, add `sorting: asc`.")
    columns = [_column(sections[index], key, keys) for index, key in keys.items()]
    return CodabenchBoard(board.choice("submission_rule", _ENTRIES, "Chosen"), columns, keys.get(primary))


def _column(section: ConfigReader, key: str, keys: dict[int, str]) -> Json:
    column: Json = {
        "name": key,
        "label": section.text("title"),
        "order": section.choice("sorting", ORDERS, "Descending"),
        "precision": min(section.integer("precision", 2), 15),
        "hidden": section.flag("hidden") or None,
    }
    function = section.choice("computation", _FUNCTIONS, None)
    indexes = [whole_number(word) for word in section.words("computation_indexes", required=bool(function))]
    if function:
        if any(index not in keys for index in indexes):
            section.error("computation_indexes", f"List indexes of other columns, from {_listed(keys)}.")
        column["computed"] = {"function": function, "of": [keys[index] for index in indexes if index in keys]}
    return column


def _listed(keys: dict[int, str]) -> str:
    return ", ".join(f"{index} ({key})" for index, key in keys.items())


Board = CodabenchBoard  # its released name
