"""Checks manifests with no cluster: their schema, the CRDs' rules, their references and each Phase's readiness."""

import json
from collections.abc import Callable, Iterator
from typing import cast

from pydantic import ValidationError

from podium.api.common import Model, Object
from podium.api.competition import Competition, Volume
from podium.api.crds import KINDS
from podium.api.phase import Phase
from podium.api.problems import problems
from podium.api.revision import Revision
from podium.api.submission import Submission
from podium.bundles import limits
from podium.bundles.crd_rules import broken_rules
from podium.bundles.model import Imported
from podium.contract.objects import Json
from podium.contract.reasons import Failure, Reason
from podium.rules import answers, standby
from podium.rules.blind_children import feedback_warning
from podium.rules.board import parents_of
from podium.rules.effective import effective_in_namespace
from podium.rules.inheritance import bases
from podium.rules.readiness import resolve

_MODELS = {model.__name__: model for model in KINDS}
_SPECS = {kind: cast(type[Model], model.model_fields["spec"].annotation) for kind, model in _MODELS.items()}
# These replace pydantic's own messages.
_REWORDED = {
    "Extra inputs are not permitted": "There is no such field. Check its spelling and indentation",
    "Field required": "This field is missing. Add it",
    "String should have at most 63 characters": "a name has at most 63 characters",
}
_PATTERNS = {
    "spec.site.oidc.issuer": "Give an address that starts with https://, such as https://login.example.org",
    "spec.site.oidc.allowedDomains": "Give a domain such as example.org, and list each subdomain by itself",
}

# Each object's model, by kind and name. It is None for an object that does not parse, a ConfigMap and a Secret.
_Parsed = dict[tuple[str, str], Object | None]


def fields_of(kind: str) -> set[str]:
    """Returns the fields of this kind's spec, as a manifest spells them."""
    spec = _SPECS.get(kind)
    return {field.alias or name for name, field in spec.model_fields.items()} if spec else set()


def check(imported: Imported, file_of: Callable[[Json], str]) -> None:
    """Reports what is wrong with each object, and then with the references between them."""
    parsed: _Parsed = {}
    for manifest in imported.objects:
        kind, name = manifest["kind"], manifest["metadata"]["name"]
        faults = [("", "It is defined twice. Rename or remove one.")] if (kind, name) in parsed else []
        parsed[kind, name], schema_faults = _parse(manifest) if kind in _MODELS else (None, [])
        for field, message in faults + limits.faults(manifest) + schema_faults:
            imported.error(file_of(manifest), f"{kind}/{name} {field}".strip(), message)
    phases = [model for model in parsed.values() if isinstance(model, Phase)]
    competitions = [model for model in parsed.values() if isinstance(model, Competition)]
    effective = effective_in_namespace(phases, competitions)
    parsed |= {("Phase", phase.name): phase for phase in effective}

    for manifest in imported.objects:
        file, model = file_of(manifest), parsed[manifest["kind"], manifest["metadata"]["name"]]
        key = f"{manifest['kind']}/{manifest['metadata']['name']}"
        for kind, name in _references(model):
            if (kind, name) not in parsed:
                imported.warn(file, key, f"{kind} {name} is not among these objects, so it must exist in the cluster.")
        readiness = _readiness(model, parsed) if isinstance(model, Phase) else None
        if isinstance(model, Phase) and isinstance(failure := readiness, Failure):
            # Manifests with no Competition are a partial set, so a missing Phase may already be in the cluster.
            is_partial = ("Competition", model.spec.competition) not in parsed
            is_missing = failure.reason in (Reason.CHILD_NOT_FOUND, Reason.PHASE_NOT_FOUND)
            report = imported.warn if is_missing and is_partial else imported.error
            report(file, key, failure.message)
        if (
            isinstance(model, Phase)
            and isinstance(readiness, Revision)
            and (warning := standby.warning(model, _competition_of(model, parsed), readiness))
        ):
            imported.warn(file, f"{key} spec.standby", warning)
        if isinstance(model, Phase) and (warning := feedback_warning(model, parents_of(model, effective))):
            imported.warn(file, key, warning)
        if isinstance(model, Phase) and manifest["spec"].get("form") and not model.spec.accepts_submissions:
            imported.warn(file, f"{key} spec.form", "This Phase takes no Submissions. Put the form on its parent.")
        if isinstance(model, Submission) and (fault := _answers_fault(model, parsed)):
            imported.error(file, f"{key} spec.answers", fault)


def _parse(manifest: Json) -> tuple[Object | None, list[tuple[str, str]]]:
    """Returns the model, if the manifest parses, and each fault as (the field, what is wrong)."""
    kind = manifest["kind"]
    metadata = {key: value for key, value in manifest["metadata"].items() if key in ("name", "labels", "annotations")}
    body = {key: value for key, value in manifest.items() if key not in ("apiVersion", "kind")}
    model, faults = None, []
    try:
        text = json.dumps(body | {"metadata": metadata}, default=str)
        model = _MODELS[kind].model_validate_json(text, strict=True, extra="forbid", by_name=False)
    except ValidationError as error:
        faults = problems(error)
    faults += broken_rules(_SPECS[kind], manifest["spec"], "spec")
    return model, [(field, f"{_reworded(field, message)}.") for field, message in faults]


def _reworded(field: str, message: str) -> str:
    if message.startswith(("Input should be a valid datetime", "Input should have timezone info")):
        return "Give a date, a time and a zone, such as 2027-03-01T18:00:00Z or 2027-03-01T18:00:00+01:00"
    if message.startswith("String should match pattern"):
        return _PATTERNS.get(field.partition("[")[0], message)
    return _REWORDED.get(message, message)


def _references(model: Object | None) -> Iterator[tuple[str, str]]:
    """Yields the kind and name of each object that this one needs."""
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


def _answers_fault(submission: Submission, parsed: _Parsed) -> str | None:
    """Returns why the operator would reject its answers, if its Phase's form is among these objects."""
    spec, phase = submission.spec, parsed.get(("Phase", submission.spec.phase))
    if not isinstance(phase, Phase) or spec.migrated_from:
        return None
    if phase.spec.form is None and phase.spec.extends and not _has_all_bases(phase, parsed):
        return None
    try:
        answers.checked(phase.spec.form, spec.answers or {}, spec.test or spec.baseline)
    except Failure as failure:
        return failure.message
    return None


def _has_all_bases(phase: Phase, parsed: _Parsed) -> bool:
    try:
        return all(bases(phase, {model.name: model for model in parsed.values() if isinstance(model, Phase)}))
    except Failure:
        return False


def _competition_of(phase: Phase, parsed: _Parsed) -> Competition:
    competition = parsed.get(("Competition", phase.spec.competition))
    if isinstance(competition, Competition):
        return competition
    return Competition.model_validate({"metadata": {"name": phase.spec.competition}})


def _readiness(phase: Phase, parsed: _Parsed) -> Revision | Failure | None:
    """Returns its revision, or why the operator would not make it Ready, unless a reported error is the cause."""
    phases = {
        name: model if isinstance(model, Phase) else None for (kind, name), model in parsed.items() if kind == "Phase"
    }
    needed = [child.phase for child in phase.spec.children] + ([phase.spec.extends] if phase.spec.extends else [])
    if any(phases.get(name, phase) is None for name in needed) or not (phase.spec.scoring or needed):
        return None
    competition = _competition_of(phase, parsed)
    claim = competition.spec.storage.existing_claim or "own-volume"
    try:
        return resolve(phase, competition, phases, "runtime:any", Volume(claim_name=claim, uid=""))
    except Failure as failure:
        return failure
