"""All that the operator knows of the cluster."""

import json
import zlib
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import ValidationError

from podium.api.common import Object
from podium.api.competition import Competition
from podium.api.phase import Phase
from podium.api.problems import summary
from podium.api.submission import Submission
from podium.contract import labels
from podium.contract.objects import Json
from podium.kube.resources import COMPETITIONS, JOBS, PHASES, PODS, SUBMISSIONS, Resource
from podium.kube.store import Key, Store
from podium.rules.entries import Entry

T = TypeVar("T", bound=Object)


@dataclass(frozen=True)
class Parsed(Generic[T]):
    """A schema cannot check all that a model does, so an object may have a problem in place of a model."""

    raw: Json
    model: T | None
    problem: str = ""


def parse(kind: type[T], raw: Json) -> Parsed[T]:
    try:
        return Parsed(raw, kind.model_validate(raw))
    except ValidationError as error:
        return Parsed(raw, None, summary(error))


@dataclass(frozen=True, slots=True)
class Stored:
    """A Submission. Most are finished and never read again, so they are kept small."""

    phase: str
    entry: Entry | None
    packed: bytes
    revisions: tuple[str, ...] = ()  # those that its status names

    @property
    def is_at_rest(self) -> bool:
        return self.entry is not None and not self.entry.busy

    def open(self) -> Parsed[Submission]:
        return parse(Submission, json.loads(zlib.decompress(self.packed)))


def _lean(raw: Json) -> Json:
    metadata = {key: value for key, value in raw["metadata"].items() if key not in ("managedFields", "annotations")}
    return {**raw, "metadata": metadata}


def _stored(raw: Json) -> Stored:
    raw = _lean(raw)
    model = parse(Submission, raw).model
    status = raw.get("status", {})
    named = {status.get("revision"), status.get("scoredRevision"), status.get("previous", {}).get("revision")}
    packed = zlib.compress(json.dumps(raw).encode(), 1)
    return Stored(raw["spec"]["phase"], Entry.of(model) if model else None, packed, tuple(filter(None, named)))


def _workload(raw: Json) -> Json:
    return _lean(raw) | {"spec": {"suspend": raw["spec"].get("suspend")}}


def owner_of(key: Key, workload: Json) -> tuple[str, str, str]:
    """The kind, namespace and name of the object that a Job or pod works for."""
    found = workload["metadata"]["labels"]
    if labels.SUBMISSION in found:
        return "Submission", key[0], found[labels.SUBMISSION]
    return "Competition", key[0], found.get(labels.COMPETITION, "")


class Cache:
    def __init__(self) -> None:
        self.competitions: Store[Parsed[Competition]] = Store(
            lambda raw: parse(Competition, _lean(raw)), lambda key, _: ()
        )
        # Grouped by namespace, and by (namespace, competition).
        self.phases: Store[Parsed[Phase]] = Store(
            lambda raw: parse(Phase, _lean(raw)),
            lambda key, phase: (key[0], (key[0], phase.raw["spec"]["competition"])),
        )
        self.submissions: Store[Stored] = Store(_stored, _submission_groups)
        self.jobs: Store[Json] = Store(_workload, lambda key, job: (owner_of(key, job),))
        self.pods: Store[Json] = Store(
            _workload, lambda key, pod: ((key[0], pod["metadata"]["labels"].get(labels.JOB_NAME)),)
        )
        self.stores: dict[Resource, Store[Any]] = {
            COMPETITIONS: self.competitions,
            PHASES: self.phases,
            SUBMISSIONS: self.submissions,
            JOBS: self.jobs,
            PODS: self.pods,
        }

    def competition(self, key: Key) -> Competition | None:
        found = self.competitions.get(key)
        return found.model if found else None

    def phase(self, key: Key) -> Phase | None:
        found = self.phases.get(key)
        return found.model if found else None

    def phases_of(self, competition: Key) -> list[Phase]:
        return [found.model for found in self.phases.group(competition).values() if found.model]

    def entries(self, namespace: str, phase: str, participant: str | None = None) -> list[Entry]:
        group = (namespace, phase) if participant is None else (namespace, phase, participant)
        return [stored.entry for stored in self.submissions.group(group).values() if stored.entry]

    def is_named(self, revision: Key) -> bool:
        return bool(self.submissions.group(_naming(revision)))

    def waiting_on_specs(self, namespace: str) -> list[Key]:
        return list(self.submissions.group(namespace))


def _naming(revision: Key) -> Hashable:
    return "revision", revision


def _submission_groups(key: Key, stored: Stored) -> list[Hashable]:
    groups = [(key[0], stored.phase), *(_naming((key[0], name)) for name in stored.revisions)]
    if stored.entry:
        groups.append((key[0], stored.phase, stored.entry.participant))
        if stored.entry.undecided or stored.entry.rescoring:
            groups.append(key[0])
    return groups
