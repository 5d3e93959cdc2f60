"""Checks a manifest against the CRDs' CEL rules and list keys, with no cluster.

The models say where each rule applies and what its message is. Only the rule's condition is restated here, in Python.
The cases in tests/invalid_specs.py run against both this module and a real API server, which shows that they agree.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, get_args

from podium.api.common import Model
from podium.api.leaderboard import Column
from podium.bundles.dates import time_in
from podium.contract.objects import Json


@dataclass(frozen=True)
class _Check:
    is_broken: Callable[[Json], object]  # takes the map that the rule is on, whose values may have any type
    field: str = ""  # the field to name in the error, if not the whole map
    remedy: str = ""  # a sentence to add, if the rule's message does not say what to do


def _goes_with(field: str, *others: str) -> _Check:
    return _Check(lambda source: field in source and not source.keys() & others, field, "Remove it")


def _either(first: str, second: str) -> _Check:
    return _Check(lambda values: (first in values) == (second in values))


def _runs_code(spec: Json) -> bool:
    return "ingestion" in spec or "submissionProgram" in spec


def _may_run_code(spec: Json) -> bool:
    return _runs_code(spec) or "extends" in spec


def _ends_too_early(spec: Json) -> bool:
    start, end = time_in(spec, "startTime"), time_in(spec, "endTime")
    return bool(start and end and end <= start)


# The check for each CEL rule, by the rule's message. A rule that a model's own validator enforces has no entry.
# Nor has a rule about `oldSelf`, which applies only to updates, nor the one that refuses `local`.
_CHECKS = {
    "sha256 goes with url": _goes_with("sha256", "url"),
    "secretRef goes with url": _goes_with("secretRef", "url"),
    "fromCompetition goes with upload": _goes_with("fromCompetition", "upload"),
    "filename goes with url or upload": _goes_with("filename", "url", "upload", "local"),
    "path goes with url or upload": _goes_with("path", "url", "upload", "local"),
    "set content or source": _either("content", "source"),
    "set url or source": _either("url", "source"),
    "set file, packages, or both": _Check(lambda requirements: not requirements.keys() & {"file", "packages"}),
    "set command or evaluator, not both": _Check(lambda scoring: "command" in scoring and "evaluator" in scoring),
    "set name or file": _either("name", "file"),
    "a metric file needs order, and a built-in metric has its own": _Check(
        lambda metric: ("order" in metric) != ("file" in metric), "order"
    ),
    "keywords goes with file": _goes_with("keywords", "file"),
    "a metric needs no command or evaluator": _Check(
        lambda scoring: "metric" in scoring and scoring.keys() & {"command", "evaluator"}
    ),
    "a metric file needs a source, and a built-in metric takes none": _Check(
        lambda scoring: (
            isinstance(metric := scoring.get("metric"), dict) and ("file" in metric) != ("source" in scoring)
        )
    ),
    "a computed column has no score or phase": _Check(
        lambda column: (
            isinstance(computed := column.get("computed"), dict)
            and ("score" in column or ("phase" in column and not computed.get("overCases")))
        )
    ),
    "overCases goes with MeanRank": _Check(
        lambda computed: "overCases" in computed and computed.get("function") != "MeanRank", "overCases"
    ),
    "caseOrder goes with overCases": _goes_with("caseOrder", "overCases"),
    "Min and Max take no weights": _Check(
        lambda computed: "weights" in computed and computed.get("function") in ("Min", "Max"), "weights"
    ),
    "Choice and Choices need options, and no other type takes them": _Check(
        lambda question: ("options" in question) != (question.get("type") in ("Choice", "Choices")), "options"
    ),
    "maxLength goes with Text, LongText or URL": _Check(
        lambda question: "maxLength" in question and question.get("type") in ("Choice", "Choices", "Checkbox"),
        "maxLength",
    ),
    "set test or baseline, not both": _Check(lambda spec: spec.get("test") and spec.get("baseline")),
    "endTime must be after startTime": _Check(_ends_too_early, "endTime"),
    "a Phase needs scoring, or children": _Check(
        lambda spec: not spec.keys() & {"scoring", "extends"} and not spec.get("children")
    ),
    "a parent only scores: put ingestion, submissionProgram and inputData on its children": _Check(
        lambda spec: spec.get("children") and (_runs_code(spec) or "inputData" in spec)
    ),
    "Concurrent mode needs ingestion or submissionProgram": _Check(
        lambda spec: spec.get("mode") == "Concurrent" and not _may_run_code(spec), "mode"
    ),
    "to accept code, set ingestion or submissionProgram": _Check(
        lambda spec: (
            spec.get("accepts") in ("Code", "Either")
            and not (_may_run_code(spec) or "submissionImages" in spec or spec.get("children"))
        ),
        "accepts",
    ),
    "SeparatePods and submissionImages need Sequential mode": _Check(
        lambda spec: (
            spec.get("mode") == "Concurrent" and (spec.get("isolation") == "SeparatePods" or "submissionImages" in spec)
        ),
        "mode",
    ),
}


def broken_rules(model: type[Model], value: object, path: str) -> Iterator[tuple[str, str]]:
    """Yields the field's path and the message of each rule that `value`, or anything inside it, breaks.

    `value` is a raw part of a manifest, not a parsed model, so a type error in one field hides no broken rule.
    """
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from broken_rules(model, item, f"{path}[{index}]")
    if not isinstance(value, dict):
        return
    values = {key: inner for key, inner in value.items() if inner is not None}  # the API server drops nulls
    for rule in _extension(model.model_config.get("json_schema_extra"), "validations"):
        if (check := _CHECKS.get(rule["message"])) and check.is_broken(values):
            yield f"{path}.{check.field}".rstrip("."), ". ".join(filter(None, (rule["message"], check.remedy)))
    for field in model.model_fields.values():
        if field.alias in values and (inner_model := _model_in(field.annotation)):
            inner, inner_path = values[field.alias], f"{path}.{field.alias}"
            yield from broken_rules(inner_model, inner, inner_path)
            if inner_model is not Column:  # Leaderboard's validator reports a repeated column
                for key in _extension(field.json_schema_extra, "list-map-keys"):
                    yield from ((inner_path, f"two entries have the {key} {name!r}") for name in _repeated(inner, key))


def _extension(schema_extra: object, name: str) -> list[Any]:
    return schema_extra.get(f"x-kubernetes-{name}", []) if isinstance(schema_extra, dict) else []


def _model_in(annotation: object) -> type[Model] | None:
    """Returns the model in an annotation such as `Source | None` or `list[Page]`."""
    if isinstance(annotation, type) and issubclass(annotation, Model):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)


def _repeated(entries: object, key: str) -> list[str]:
    if not isinstance(entries, list):
        return []
    counts = Counter(str(entry[key]) for entry in entries if isinstance(entry, dict) and key in entry)
    return [name for name, count in counts.items() if count > 1]
