"""Finds, with no cluster, what the API server and the operator would refuse."""

import json
from collections.abc import Callable, Iterator

from pydantic import ValidationError

from podium.api.common import Model, Object
from podium.api.competition import Competition, CompetitionSpec, Volume
from podium.api.participant import Participant, ParticipantSpec
from podium.api.phase import Phase, PhaseSpec
from podium.api.problems import problems
from podium.api.submission import Submission, SubmissionSpec
from podium.bundles import limits
from podium.bundles.dates import time_in
from podium.bundles.model import Imported
from podium.bundles.objects import PROGRAMS
from podium.contract.objects import Json
from podium.contract.reasons import Failure, Reason
from podium.rules.readiness import resolve

_MODELS: dict[str, type[Object]] = {
    "Competition": Competition,
    "Phase": Phase,
    "Submission": Submission,
    "Participant": Participant,
}
_SPECS: dict[str, type[Model]] = {
    "Competition": CompetitionSpec,
    "Phase": PhaseSpec,
    "Submission": SubmissionSpec,
    "Participant": ParticipantSpec,
}
_GOES_WITH = {
    "sha256": ("url",),
    "secretRef": ("url",),
    "fromCompetition": ("upload",),
    "filename": ("url", "upload"),
    "path": ("url", "upload"),
}
_REMEDIES = {
    "Extra inputs are not permitted": "There is no such field. Check its spelling and indentation",
    "Field required": "This field is missing. Add it",
}


def fields_of(kind: str) -> set[str]:
    spec = _SPECS.get(kind)
    return {field.alias or name for name, field in spec.model_fields.items()} if spec else set()


def check(imported: Imported, file_of: Callable[[Json], str]) -> None:
    parsed: dict[tuple[str, str], Object | None] = {}
    for found in imported.objects:
        kind, name = found["kind"], found["metadata"]["name"]
        faults = [("", "It is defined twice. Rename or remove one.")] if (kind, name) in parsed else []
        faults += limits.faults(found)
        parsed[kind, name] = None
        if kind in _MODELS:
            meta = {
                key: found["metadata"][key] for key in ("name", "labels", "annotations") if key in found["metadata"]
            }
            body = {key: value for key, value in found.items() if key not in ("apiVersion", "kind")}
            try:
                text = json.dumps(body | {"metadata": meta}, default=str)
                parsed[kind, name] = _MODELS[kind].model_validate_json(text, strict=True, extra="forbid", by_name=False)
            except ValidationError as error:
                faults += [(where, f"{_REMEDIES.get(what, what)}.") for where, what in problems(error)]
            faults += _broken_rules(kind, found["spec"])
        for where, what in faults:
            imported.error(file_of(found), f"{kind}/{name} {where}".strip(), what)

    phases = {
        name: found if isinstance(found, Phase) else None for (kind, name), found in parsed.items() if kind == "Phase"
    }
    for found in imported.objects:
        file, model = file_of(found), parsed[found["kind"], found["metadata"]["name"]]
        key = f"{found['kind']}/{found['metadata']['name']}"
        for kind, name in _references(model):
            if (kind, name) not in parsed:
                imported.warn(file, key, f"{kind} {name} is not among these objects, so it must exist in the cluster.")
        if not isinstance(model, Phase) or not (model.spec.scoring or model.spec.children):
            continue
        competition = parsed.get(("Competition", model.spec.competition))
        if any(phases.get(child.phase, model) is None for child in model.spec.children):
            continue
        if not isinstance(competition, Competition):
            competition = Competition.model_validate({"metadata": {"name": model.spec.competition}})
        try:
            claim = competition.spec.storage.existing_claim or "own-volume"
            resolve(model, competition, phases, "runtime", Volume(claim_name=claim, uid=""))
        except Failure as failure:
            whole = ("Competition", model.spec.competition) in parsed
            report = imported.warn if failure.reason == Reason.CHILD_NOT_FOUND and not whole else imported.error
            report(file, key, failure.message)


def _references(model: Object | None) -> Iterator[tuple[str, str]]:
    if isinstance(model, Submission):
        yield "Phase", model.spec.phase
    if isinstance(model, Phase):
        yield "Competition", model.spec.competition
        if model.spec.migrate_from:
            yield "Phase", model.spec.migrate_from.phase
        for source in model.spec.sources().values():
            for kind, named in (("ConfigMap", source.config_map), ("Secret", source.secret or source.secret_ref)):
                if named:
                    yield kind, named.name


def _broken_rules(kind: str, spec: Json) -> list[tuple[str, str]]:
    """The CRDs' CEL rules that the models do not check. They work on the manifest, so a type error hides none."""
    rules: list[tuple[object, str, str]] = []
    sources = {key: _map(spec, key) for key in ("source", "inputData", "referenceData", "logo", "assets")}
    for listed_in, other in (("pages", "content"), ("downloads", "url")):
        for index, item in enumerate(_maps(spec, listed_in)):
            sources[f"{listed_in}[{index}].source"] = _map(item, "source")
            rules.append(((other in item) == ("source" in item), f"{listed_in}[{index}]", f"Set {other} or source."))
    for role in PROGRAMS:
        program = _map(spec, role)
        sources[f"{role}.source"] = _map(program, "source")
        listed = _map(program, "requirements").keys() & {"file", "packages"}
        rules += [
            ("requirements" in program and not listed, f"{role}.requirements", "Set file, packages, or both."),
            ("command" in program and "evaluator" in program, role, "Set command or evaluator, not both."),
        ]
    for where, source in sources.items():
        for key, origins in _GOES_WITH.items():
            alone = key in source and not source.keys() & origins
            rules.append((alone, f"{where}.{key}", f"It goes with {' or '.join(origins)}. Remove it."))
    for index, column in enumerate(_maps(_map(spec, "leaderboard"), "columns")):
        where, computed = f"leaderboard.columns[{index}]", _map(column, "computed")
        rules += [
            (computed and column.keys() & {"score", "phase"}, where, "A computed column has no score or phase."),
            (
                "weights" in computed and computed.get("function") in ("Min", "Max"),
                where,
                "Min and Max take no weights.",
            ),
        ]
    if kind == "Phase":
        rules += _phase_rules(spec)
    return [(f"spec.{where}".rstrip("."), message) for broken, where, message in rules if broken]


def _phase_rules(spec: Json) -> list[tuple[object, str, str]]:
    children = [str(child.get("phase")) for child in _maps(spec, "children")]
    runs_code = "ingestion" in spec or "submissionProgram" in spec
    start, end = time_in(spec, "startTime"), time_in(spec, "endTime")
    return [
        (start and end and end <= start, "endTime", "It must be after startTime."),
        ("scoring" not in spec and not children, "", "A Phase needs scoring, or children."),
        (len(set(children)) < len(children), "children", "List each child once."),
        (
            children and (runs_code or "inputData" in spec),
            "",
            "A parent only scores: put ingestion, submissionProgram and inputData on its children.",
        ),
        (
            spec.get("mode") == "Concurrent" and not runs_code,
            "mode",
            "Concurrent needs ingestion or submissionProgram.",
        ),
        (
            spec.get("accepts") in ("Code", "Either") and not runs_code and not children,
            "accepts",
            "To accept code, set ingestion or submissionProgram.",
        ),
    ]


def _map(holder: Json, key: str) -> Json:
    found = holder.get(key)
    return found if isinstance(found, dict) else {}


def _maps(holder: Json, key: str) -> list[Json]:
    found = holder.get(key)
    return [item if isinstance(item, dict) else {} for item in found] if isinstance(found, list) else []
