"""Converts the leaderboard of a Codabench bundle."""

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
    """Describes a task for the leaderboard: the score keys that it gives, and its child Phase if it has one."""

    index: int
    label: str
    keys: list[str]
    child: str | None = None


@dataclass(frozen=True)
class CodabenchBoard:
    """Holds a bundle's leaderboard, from which each Phase's is built."""

    entry: str
    columns: list[Json]  # the primary one is not always first
    primary: str | None

    @property
    def keys(self) -> list[str]:
        return [column["name"] for column in self.columns if "computed" not in column]

    def for_phase(self, tasks: list[Task]) -> Json | None:
        """Returns a Phase's leaderboard. With several tasks, a key gets a column for each, and one for their mean."""
        several_tasks = len(tasks) > 1
        columns_by_key = {
            key: [f"{key}@{task.index}" if several_tasks else key for task in tasks if key in task.keys]
            for key in self.keys
        }
        overall = []
        for column in self.columns:
            name = column["name"]
            if "computed" in column:
                inputs = [part for key in column["computed"]["of"] for part in columns_by_key.get(key, [key])]
                overall += [column | {"computed": column["computed"] | {"of": inputs}}] if inputs else []
            elif columns_by_key[name]:
                mean = {"computed": {"function": "Mean", "of": columns_by_key[name]}}
                overall.append(column | mean | {"hidden": True} if several_tasks else column)
        if not overall:
            return None
        sort_names = sorted((column["name"] for column in overall), key=lambda name: name != self.primary)
        if several_tasks and sort_names[0] in columns_by_key:
            sort_column = next(column for column in overall if column["name"] == sort_names[0])
            original = next(column for column in self.columns if column["name"] == sort_names[0])
            sort_column |= {"hidden": original["hidden"], "group": "Mean of tasks"}
        per_task = [
            column | {"name": f"{key}@{task.index}", "score": key, "phase": task.child, "group": task.label}
            for task in tasks
            for column in self.columns
            if several_tasks and (key := column["name"]) in task.keys
        ]
        return {
            "entry": self.entry,
            "sortBy": sort_names[0],
            "thenBy": sort_names[1:] or None,
            "columns": overall + per_task,
        }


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
    if no_direction := [key for index, key in keys.items() if sections[index].get("sorting") is None]:
        message = f"No `sorting` is given for {', '.join(no_direction)}, so the direction defaults to higher is better."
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
