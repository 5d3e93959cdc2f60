"""Holds the operator's copy of the objects that it watches. A restart fills it again from the cluster."""

import json
import zlib
from collections.abc import Hashable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Generic, TypeVar

from pydantic import ValidationError

from podium.api.common import Object
from podium.api.competition import Competition
from podium.api.participant import Participant
from podium.api.phase import Phase, PhaseSpec
from podium.api.problems import summary
from podium.api.submission import Submission
from podium.contract import labels
from podium.contract.objects import Json
from podium.contract.recreation import RESTORED_FROM
from podium.controller.work_queue import WorkItem
from podium.kube.resources import COMPETITIONS, JOBS, PARTICIPANTS, PHASES, PODS, SUBMISSIONS, Resource
from podium.kube.store import Key, Store
from podium.rules import migration
from podium.rules.effective import EffectiveSpecs, with_spec
from podium.rules.entries import Entry
from podium.rules.observe import Workload
from podium.rules.storage import Stored

T = TypeVar("T", bound=Object)


@dataclass(frozen=True)
class Parsed(Generic[T]):
    """An object with its model, or with the problem that kept it from parsing: models check more than schemas can."""

    raw: Json
    model: T | None
    problem: str = ""

    @property
    def is_being_deleted(self) -> bool:
        return bool(self.raw["metadata"].get("deletionTimestamp"))


@dataclass(frozen=True, slots=True)
class CachedSubmission:
    """A compressed Submission, with the few facts that are often needed. Most have ended, and are not read again."""

    phase: str
    entry: Entry | None  # None if it does not parse
    compressed: bytes
    revisions: tuple[str, ...] = ()  # those that its status names
    stored: Stored | None = None
    stored_at: datetime | None = None  # see rules.migration

    @property
    def is_finished(self) -> bool:
        return self.entry is not None and not self.entry.busy

    def unpack(self) -> Parsed[Submission]:
        return _parse(Submission, json.loads(zlib.decompress(self.compressed)))


@dataclass(frozen=True, slots=True)
class Disqualified:
    """Names a disqualified participant. The operator keeps nothing else of a Participant."""

    competition: str
    name: str


class Cache:
    """A Store for each watched kind, with the lookups that reconcilers need."""

    def __init__(self) -> None:
        self.competitions: Store[Parsed[Competition]] = Store(
            lambda raw: _parse(Competition, _trimmed(raw)), lambda key, _: ()
        )
        # Grouped by namespace, and by (namespace, Competition).
        self.phases: Store[Parsed[Phase]] = Store(
            lambda raw: _parse(Phase, _trimmed(raw)),
            lambda key, phase: (key[0], (key[0], phase.raw["spec"]["competition"])),
        )
        self.submissions: Store[CachedSubmission] = Store(_cached_submission, _submission_groups)
        self.participants: Store[Disqualified | None] = Store(
            _disqualified, lambda key, found: [(key[0], found.competition)] if found else []
        )
        # Jobs are grouped by their owner, and pods by their Job's key and by their ReadWriteOnce volume.
        self.jobs: Store[Json] = Store(_trimmed_job_or_pod, lambda key, job: (owner_of(key, job),))
        self.pods: Store[Json] = Store(_trimmed_job_or_pod, _pod_groups)
        self.stores: dict[Resource, Store[Any]] = {
            COMPETITIONS: self.competitions,
            PHASES: self.phases,
            SUBMISSIONS: self.submissions,
            PARTICIPANTS: self.participants,
            JOBS: self.jobs,
            PODS: self.pods,
        }
        self._effective: dict[Key, EffectiveSpecs] = {}

    def competition(self, key: Key) -> Competition | None:
        parsed = self.competitions.get(key)
        return parsed.model if parsed else None

    def phase(self, key: Key) -> Phase | None:
        """Returns the Phase with its effective spec."""
        if not (parsed := self.phases.get(key)) or not (phase := parsed.model):
            return None
        return with_spec(phase, self._effective_specs((key[0], phase.spec.competition)).get(phase.name, phase.spec))

    def submission(self, key: Key) -> Submission | None:
        cached = self.submissions.get(key)
        return cached.unpack().model if cached else None

    def workload(self, job: Key) -> Workload:
        return Workload(self.jobs.get(job), list(self.pods.group(job).values()))

    def pods_of_volume(self, volume: Key) -> list[Json]:
        """Returns the pods in a namespace that have this value of the volume label."""
        return list(self.pods.group(("volume", volume)).values())

    def phases_of(self, competition: Key) -> list[Phase]:
        """Returns the Competition's Phases with their effective specs."""
        specs = self._effective_specs(competition)
        return [with_spec(phase, specs.get(phase.name, phase.spec)) for phase in self._stated_phases(competition)]

    def entries(self, namespace: str, phase: str, participant: str | None = None) -> list[Entry]:
        """Returns the Submissions to a Phase, or those of one participant."""
        group = (namespace, phase) if participant is None else (namespace, phase, participant)
        return [cached.entry for cached in self.submissions.group(group).values() if cached.entry]

    def stored_by(self, competition: Key, participant: str) -> list[Stored | None]:
        """Returns what each of the participant's Submissions keeps on the Competition's volume."""
        groups = (self.submissions.group((*phase, participant)) for phase in self.phases.group(competition))
        return [cached.stored for group in groups for cached in group.values()]

    def storing_times(self, namespace: str, phase: str) -> list[tuple[Entry, datetime]]:
        """Returns the Submissions to a Phase that have a `stored_at`, with that time."""
        group = self.submissions.group((namespace, phase)).values()
        return [(cached.entry, cached.stored_at) for cached in group if cached.entry and cached.stored_at]

    def disqualified(self, competition: Key) -> list[str]:
        """Returns the names of the Competition's disqualified participants."""
        return [found.name for found in self.participants.group(competition).values() if found]

    def uses_revision(self, revision: Key) -> bool:
        """Whether any Submission's status names the revision."""
        return bool(self.submissions.group(_revision_group(revision)))

    def submissions_waiting_on_specs(self, namespace: str) -> list[Key]:
        """Returns the Submissions that a change of specs can move on: those that await admission or a rescore."""
        return list(self.submissions.group(namespace))

    def _stated_phases(self, competition: Key) -> list[Phase]:
        return [parsed.model for parsed in self.phases.group(competition).values() if parsed.model]

    def _effective_specs(self, competition: Key) -> dict[str, PhaseSpec]:
        if competition not in self._effective:  # forget the Competitions that have no Phases left
            self._effective = {key: specs for key, specs in self._effective.items() if self.phases.group(key)}
        specs = self._effective.setdefault(competition, EffectiveSpecs())
        return specs.of(self._stated_phases(competition), self.competition(competition))


def owner_of(key: Key, job_or_pod: Json) -> WorkItem:
    """Returns the work item that looks after a Job or a pod."""
    own_labels = job_or_pod["metadata"]["labels"]
    if labels.SUBMISSION in own_labels:
        return WorkItem("Submission", key[0], own_labels[labels.SUBMISSION])
    if labels.STANDBY in own_labels:
        return WorkItem("Standby", key[0], own_labels[labels.STANDBY])
    if own_labels.get(labels.ROLE) == labels.ANALYSIS_ROLE:
        return WorkItem("Phase", key[0], own_labels.get(labels.PHASE, ""))
    return WorkItem("Competition", key[0], own_labels.get(labels.COMPETITION, ""))


def _parse(kind: type[T], raw: Json) -> Parsed[T]:
    try:
        return Parsed(raw, kind.model_validate(raw))
    except ValidationError as error:
        return Parsed(raw, None, summary(error))


def _trimmed(raw: Json) -> Json:
    """Drops the metadata that is large, and that the operator never reads."""
    metadata = {key: value for key, value in raw["metadata"].items() if key not in ("managedFields", "annotations")}
    if restored_from := (raw["metadata"].get("annotations") or {}).get(RESTORED_FROM):
        metadata["annotations"] = {RESTORED_FROM: restored_from}
    return {**raw, "metadata": metadata}


def _trimmed_job_or_pod(raw: Json) -> Json:
    return _trimmed(raw) | {"spec": {key: raw["spec"].get(key) for key in ("suspend", "nodeName")}}


def _pod_groups(key: Key, pod: Json) -> list[Hashable]:
    own_labels = pod["metadata"]["labels"]
    return [(key[0], own_labels.get(labels.JOB_NAME)), ("volume", (key[0], own_labels.get(labels.VOLUME)))]


def _cached_submission(raw: Json) -> CachedSubmission:
    raw = _trimmed(raw)
    model = _parse(Submission, raw).model
    status = raw.get("status", {})
    revisions = {status.get("revision"), status.get("scoredRevision"), status.get("previous", {}).get("revision")}
    return CachedSubmission(
        phase=raw["spec"]["phase"],
        entry=Entry.of(model) if model else None,
        compressed=zlib.compress(json.dumps(raw).encode(), 1),
        revisions=tuple(filter(None, revisions)),
        stored=Stored.of(model) if model else None,
        stored_at=migration.stored_at(model) if model else None,
    )


def _disqualified(raw: Json) -> Disqualified | None:
    participant = _parse(Participant, raw).model if "disqualified" in raw["spec"] else None
    return Disqualified(participant.spec.competition, participant.shown_name) if participant else None


def _revision_group(revision: Key) -> Hashable:
    return "revision", revision


def _submission_groups(key: Key, cached: CachedSubmission) -> list[Hashable]:
    """Returns the groups behind `entries`, `uses_revision` and `submissions_waiting_on_specs`."""
    namespace = key[0]
    groups = [(namespace, cached.phase), *(_revision_group((namespace, name)) for name in cached.revisions)]
    if cached.entry:
        groups.append((namespace, cached.phase, cached.entry.participant))
        if cached.entry.undecided or cached.entry.rescoring:
            groups.append(namespace)
    return groups
