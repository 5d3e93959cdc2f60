"""--set: changes one value, in the bundle's own YAML before the import, or in the objects after it."""

import copy
import difflib
import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from podium.bundles.checks import fields_of
from podium.bundles.files import UUID
from podium.bundles.model import Imported, maps_in
from podium.bundles.section import normal
from podium.contract.objects import Json
from podium.store import documents

FORMS = (
    "Write KIND/field.path=VALUE or NAME/field.path=VALUE, such as Phase/quota.perDay=5; "
    "competition.yaml/key.path=VALUE, such as competition.yaml/phases.1.reference_data=answers.zip; or UUID=PATH."
)
_KINDS = ("Competition", "Phase", "Submission", "ConfigMap", "Secret")
_SEGMENT = re.compile(r"""\[["']?([^\]]*?)["']?\]|"([^"]*)"|((?:\\\.|[^.\[])+)""")


@dataclass(frozen=True)
class Setting:
    key: str
    target: str | None  # None: the bundle's own YAML
    path: list[str]
    text: str
    value: Any


def parse(imported: Imported, texts: list[str]) -> list[Setting]:
    found = []
    for whole in texts:
        key, equals, text = whole.partition("=")
        target, slash, rest = key.strip().partition("/")
        if _kind(target) and re.match(r"[a-z0-9*?-]+/", rest):  # Phase/NAME/field
            name, _, rest = rest.partition("/")
            target = f"{target}/{name}"
        path = ["".join(groups).replace("\\.", ".") for groups in _SEGMENT.findall(rest if slash else target)]
        if not equals or not path:
            imported.error("--set", whole, FORMS)
            continue
        try:
            value = documents.load(text.encode(errors="replace"))
        except documents.DocumentError as error:
            imported.error("--set", key, f"The value is not YAML: {error}. Put text in quotes.")
            continue
        in_bundle = not slash or target.lower().endswith((".yaml", ".yml", ".json"))
        found.append(Setting(key.strip(), None if in_bundle else target, path, text, value))
    return found


def supplied_paths(settings: list[Setting]) -> dict[str, str]:
    """What to look for on this machine, by the value that stands in the bundle's YAML."""
    paths: dict[str, str] = {}
    for setting in settings:
        if setting.target is None:
            values = [setting.value, *(value for found in maps_in(setting.value) for value in found.values())]
            paths |= {value: value for value in values if isinstance(value, str)}
            if UUID.fullmatch(setting.key):
                paths[setting.key] = setting.text
    return paths


def change_document(imported: Imported, document: Json, settings: list[Setting]) -> None:
    for setting in settings:
        if setting.target is not None:
            continue
        if not UUID.fullmatch(setting.key):
            _report(imported, setting, [_put(document, setting.path, setting.value, create=False)])
        elif setting.key not in str(document):
            imported.error("--set", setting.key, "The bundle does not name this UUID. Check its spelling.")


def change_objects(imported: Imported, settings: list[Setting]) -> None:
    for setting in settings:
        if setting.target is None:
            continue
        chosen = [found for found in imported.objects if _matches(found, setting.target)]
        if not chosen:
            names = ", ".join(f"{found['kind']}/{found['metadata']['name']}" for found in imported.objects)
            imported.error("--set", setting.key, f"No object matches {setting.target}. There are: {names}.")
            continue
        outcomes = []
        for found in _fitting(chosen, setting.path):
            whole = setting.path[0] in ("spec", "metadata") or "spec" not in found
            outcomes.append(_put(found if whole else found["spec"], setting.path, setting.value, create=True))
        _report(imported, setting, outcomes)


def _kind(word: str) -> str | None:
    return next((kind for kind in _KINDS if word.lower() in (kind.lower(), f"{kind.lower()}s")), None)


def _matches(found: Json, target: str) -> bool:
    first, slash, name = target.partition("/")
    if kind := _kind(first):
        return bool(found["kind"] == kind) and fnmatchcase(found["metadata"]["name"], name if slash else "*")
    return fnmatchcase(found["metadata"]["name"], target)


def _fitting(chosen: list[Json], path: list[str]) -> list[Json]:
    """Of several objects, those that the field is for: a parent is not given an ingestion program, say."""
    field, *deeper = path[1:] if path[0] == "spec" and len(path) > 1 else path
    chosen = [found for found in chosen if field in fields_of(found["kind"])] or chosen
    if deeper and field in ("ingestion", "scoring", "submissionProgram", "inputData", "referenceData", "leaderboard"):
        return [found for found in chosen if field in found.get("spec", {})] or chosen
    return chosen


def _report(imported: Imported, setting: Setting, outcomes: list[str | None]) -> None:
    if all(outcomes):
        imported.error("--set", setting.key, f"{outcomes[0]} {FORMS if '/' not in setting.key else ''}".strip())


def _put(node: Any, path: list[str], value: Any, create: bool) -> str | None:
    """Says what is wrong, if nothing could be set. Null removes a field."""
    segment, rest = path[0], path[1:]
    if not isinstance(node, dict | list):
        return f"{node!r} is a single value, so it has no `{segment}`."
    keys = _keys(node, segment, exact=create)
    if not keys and isinstance(node, dict) and segment != "*" and (create or not rest):
        keys = [segment]
    if not keys:
        there = [str(key) for key in (node if isinstance(node, dict) else range(len(node)))]
        close = difflib.get_close_matches(segment, there, 1)
        return f"There is no `{segment}`. " + (
            f"Did you mean `{close[0]}`?" if close else f"There are: {', '.join(there)}."
        )
    outcomes: list[str | None] = []
    for key in reversed(keys):
        if rest:
            old = node.get(key) if isinstance(node, dict) else node[key]
            inner = {} if old is None else copy.copy(old)  # a YAML alias may share it
            outcomes.append(_put(inner, rest, value, create))
            if old is not None or inner:
                node[key] = inner
        elif value is None and create:
            if isinstance(node, list) or key in node:
                del node[key]
        else:
            node[key] = copy.deepcopy(value)
    return outcomes[0] if outcomes and all(outcomes) else None


def _keys(node: dict[Any, Any] | list[Any], segment: str, exact: bool) -> list[Any]:
    if isinstance(node, dict):
        same = [key for key in node if segment in ("*", str(key))]
        return same or [key for key in node if not exact and normal(key) == normal(segment)]
    return [
        index
        for index, item in enumerate(node)
        if segment in ("*", str(index))
        or (isinstance(item, dict) and segment in (item.get("name"), item.get("key"), item.get("phase")))
    ]
