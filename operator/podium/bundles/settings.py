"""Implements --set, which changes a value in the bundle's config file before conversion, or in the objects after it."""

import copy
import difflib
import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from podium.bundles.checks import fields_of
from podium.bundles.files import UUID
from podium.bundles.model import Imported, maps_in
from podium.bundles.section import normalised_key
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
    """Holds one parsed --set argument."""

    key: str  # all that comes before the `=`
    target: str | None  # the objects to change, or None for the bundle's config file
    path: list[str]
    text: str  # the value as it was typed
    value: Any  # the value, parsed as YAML


def parse(imported: Imported, texts: list[str]) -> list[Setting]:
    settings = []
    for argument in texts:
        key, equals, text = argument.partition("=")
        target, slash, rest = key.strip().partition("/")
        if _kind(target) and re.match(r"[a-z0-9*?-]+/", rest):  # Phase/NAME/field
            name, _, rest = rest.partition("/")
            target = f"{target}/{name}"
        path = ["".join(groups).replace("\\.", ".") for groups in _SEGMENT.findall(rest if slash else target)]
        if not equals or not path:
            imported.error("--set", argument, FORMS)
            continue
        try:
            value = documents.load(text.encode(errors="replace"))
        except documents.DocumentError as error:
            imported.error("--set", key, f"The value is not YAML: {error}. Put text in quotes.")
            continue
        in_bundle = not slash or target.lower().endswith((".yaml", ".yml", ".json"))
        settings.append(Setting(key.strip(), None if in_bundle else target, path, text, value))
    return settings


def supplied_paths(settings: list[Setting]) -> dict[str, str]:
    """Returns the local paths that --set may have given, by the value that the config file has for each."""
    paths: dict[str, str] = {}
    for setting in settings:
        if setting.target is None:
            values = [setting.value, *(value for mapping in maps_in(setting.value) for value in mapping.values())]
            paths |= {value: value for value in values if isinstance(value, str)}
            if UUID.fullmatch(setting.key):
                paths[setting.key] = setting.text
    return paths


def change_document(imported: Imported, document: Json, settings: list[Setting]) -> None:
    for setting in settings:
        if setting.target is not None:
            continue
        if not UUID.fullmatch(setting.key):
            _report_if_all_failed(imported, setting, [_set_value(document, setting.path, setting.value, create=False)])
        elif setting.key not in str(document):
            imported.error("--set", setting.key, "The bundle does not name this UUID. Check its spelling.")


def change_objects(imported: Imported, settings: list[Setting]) -> None:
    for setting in settings:
        if setting.target is None:
            continue
        chosen = [manifest for manifest in imported.objects if _matches(manifest, setting.target)]
        if not chosen:
            names = ", ".join(f"{manifest['kind']}/{manifest['metadata']['name']}" for manifest in imported.objects)
            imported.error("--set", setting.key, f"No object matches {setting.target}. There are: {names}.")
            continue
        errors = []
        for manifest in _narrow_by_field(chosen, setting.path):
            from_top = setting.path[0] in ("spec", "metadata") or "spec" not in manifest
            errors.append(
                _set_value(manifest if from_top else manifest["spec"], setting.path, setting.value, create=True)
            )
        _report_if_all_failed(imported, setting, errors)


def _kind(word: str) -> str | None:
    return next((kind for kind in _KINDS if word.lower() in (kind.lower(), f"{kind.lower()}s")), None)


def _matches(manifest: Json, target: str) -> bool:
    first, slash, name = target.partition("/")
    if kind := _kind(first):
        return bool(manifest["kind"] == kind) and fnmatchcase(manifest["metadata"]["name"], name if slash else "*")
    return fnmatchcase(manifest["metadata"]["name"], target)


def _narrow_by_field(chosen: list[Json], path: list[str]) -> list[Json]:
    """Keeps the objects that the field applies to, so that a parent is not given an ingestion program, for example."""
    field, *deeper = path[1:] if path[0] == "spec" and len(path) > 1 else path
    chosen = [manifest for manifest in chosen if field in fields_of(manifest["kind"])] or chosen
    if deeper and field in ("ingestion", "scoring", "submissionProgram", "inputData", "referenceData", "leaderboard"):
        return [manifest for manifest in chosen if field in manifest.get("spec", {})] or chosen
    return chosen


def _report_if_all_failed(imported: Imported, setting: Setting, errors: list[str | None]) -> None:
    if all(errors):
        imported.error("--set", setting.key, f"{errors[0]} {FORMS if '/' not in setting.key else ''}".strip())


def _set_value(node: Any, path: list[str], value: Any, create: bool) -> str | None:
    """Sets the value at `path`. Returns what is wrong if nothing could be set. With `create`, null removes a field."""
    segment, rest = path[0], path[1:]
    if not isinstance(node, dict | list):
        return f"{node!r} is a single value, so it has no `{segment}`."
    keys = _matching_keys(node, segment, exact=create)
    if not keys and isinstance(node, dict) and segment != "*" and (create or not rest):
        keys = [segment]
    if not keys:
        existing = [str(key) for key in (node if isinstance(node, dict) else range(len(node)))]
        close = difflib.get_close_matches(segment, existing, 1)
        return f"There is no `{segment}`. " + (
            f"Did you mean `{close[0]}`?" if close else f"There are: {', '.join(existing)}."
        )
    errors: list[str | None] = []
    for key in reversed(keys):
        if rest:
            old = node.get(key) if isinstance(node, dict) else node[key]
            inner = {} if old is None else copy.copy(old)  # a YAML alias may share it
            errors.append(_set_value(inner, rest, value, create))
            if old is not None or inner:
                node[key] = inner
        elif value is None and create:
            if isinstance(node, list) or key in node:
                del node[key]
        else:
            node[key] = copy.deepcopy(value)
    return errors[0] if errors and all(errors) else None


def _matching_keys(node: dict[Any, Any] | list[Any], segment: str, exact: bool) -> list[Any]:
    if isinstance(node, dict):
        same = [key for key in node if segment in ("*", str(key))]
        return same or [key for key in node if not exact and normalised_key(key) == normalised_key(segment)]
    return [
        index
        for index, item in enumerate(node)
        if segment in ("*", str(index))
        or (isinstance(item, dict) and segment in (item.get("name"), item.get("key"), item.get("phase")))
    ]
