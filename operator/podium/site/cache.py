"""Caches the objects that the site shows, so that a page needs no call to the API server."""

import asyncio
import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, TypeVar

from pydantic import ValidationError

from podium.api.common import Object
from podium.api.competition import Competition
from podium.api.participant import Participant, normalised_name
from podium.api.phase import Phase
from podium.api.submission import Submission
from podium.contract.objects import Json
from podium.kube import informer
from podium.kube.api import Api, ApiError
from podium.kube.resources import COMPETITIONS, PARTICIPANTS, PHASES, SUBMISSIONS, Resource
from podium.kube.store import Key, Store
from podium.rules.disqualification import disqualified_names
from podium.rules.effective import EffectiveSpecs, with_spec
from podium.rules.entries import Entry
from podium.site.refusals import Refused

T = TypeVar("T")
M = TypeVar("M", bound=Object)

_OBJECT_NAME = re.compile("[a-z0-9][-a-z0-9.]{0,252}")
_READ_SECONDS = 10


@dataclass(frozen=True)
class CachedSubmission:
    """A CachedSubmission is a Submission with its Entry, which is computed only once."""

    submission: Submission
    entry: Entry


def _parsed(kind: type[M], raw: Json) -> M | None:
    """Returns the object without its annotations, or None if it is not valid."""
    try:
        return kind.model_validate(raw | {"metadata": raw["metadata"] | {"annotations": {}}})
    except ValidationError:
        return None


def _cached_submission(raw: Json) -> CachedSubmission | None:
    if "files" in raw["spec"]["source"]:  # drop inline files: the site never shows them, and they take up to 1 MB
        raw = raw | {"spec": raw["spec"] | {"source": {"files": {"inline": ""}}}}
    submission = _parsed(Submission, raw)
    return CachedSubmission(submission, Entry.of(submission)) if submission else None


def _submission_groups(_: Key, cached: CachedSubmission | None) -> list[Hashable]:
    if not cached:
        return []
    entry = cached.entry
    return [
        ("phase", entry.phase),
        ("participant", normalised_name(entry.participant)),
        ("uid", cached.submission.metadata.uid),
        ("competition", entry.competition),
    ]


class SiteCache:
    """A SiteCache holds a namespace's objects, and answers queries about one Competition."""

    def __init__(self, api: Api, namespace: str, name: str) -> None:
        self.api, self.namespace, self.name = api, namespace, name
        self._competitions: Store[Competition | None] = Store(lambda raw: _parsed(Competition, raw), lambda *_: ())
        self._phases: Store[Phase | None] = Store(
            lambda raw: _parsed(Phase, raw), lambda _, phase: [phase.spec.competition] if phase else []
        )
        self._submissions: Store[CachedSubmission | None] = Store(_cached_submission, _submission_groups)
        self._participants: Store[Participant | None] = Store(
            lambda raw: _parsed(Participant, raw), self._participant_groups
        )
        self._stores: dict[Resource, Store[Any]] = {
            COMPETITIONS: self._competitions,
            PHASES: self._phases,
            SUBMISSIONS: self._submissions,
            PARTICIPANTS: self._participants,
        }
        self._synced = {resource: asyncio.Event() for resource in self._stores}
        self._effective = EffectiveSpecs()
        self._memos: dict[Hashable, Any] = {}
        for resource in (COMPETITIONS, PHASES, SUBMISSIONS):
            self._stores[resource].on_change = lambda *_: self._memos.clear()
        self._participants.on_change = self._participant_changed

    async def follow(self) -> None:
        """Keeps the cache up to date until it is cancelled."""
        await asyncio.gather(
            *(
                informer.follow(self.api, resource, self.namespace, store, self._synced[resource])
                for resource, store in self._stores.items()
            )
        )

    @property
    def competition(self) -> Competition:
        """Returns the Competition, or refuses the request while the cache is still filling."""
        competition = self._competitions.get((self.namespace, self.name))
        if not competition or not competition.status.site or not all(event.is_set() for event in self._synced.values()):
            raise Refused(503, "Starting", "The site is starting. Try again in a moment.")
        return competition

    @property
    def signing_key(self) -> str:
        site = self.competition.status.site
        return site.key if site else ""

    def phases(self) -> list[Phase]:
        """Returns the Competition's Phases in the order that the site shows them."""
        earliest = datetime.min.replace(tzinfo=UTC)
        phases = self._effective_phases().values()
        return sorted(phases, key=lambda phase: (phase.spec.order or 0, phase.spec.start_time or earliest, phase.name))

    def phase(self, name: str) -> Phase:
        if not (phase := self._effective_phases().get(name)):
            raise Refused(404, "PhaseNotFound", "This competition has no such phase.")
        return phase

    def submission(self, name: str) -> CachedSubmission | None:
        cached = self._submissions.get((self.namespace, name))
        return cached if cached and self._is_own(cached) else None

    def submission_by_uid(self, uid: str) -> CachedSubmission | None:
        """Looks up by UID, so that public links do not reveal the participant as a name can."""
        return next(iter(self._own_submissions(("uid", uid))), None)

    def submissions_to(self, phase: str) -> list[CachedSubmission]:
        return self._own_submissions(("phase", phase))

    def submissions_by_similar_name(self, participant: str) -> list[CachedSubmission]:
        """Returns the Submissions of every participant whose name is the same once normalised."""
        return self._own_submissions(("participant", normalised_name(participant)))

    def submissions_by(self, participant: str, phase: str | None = None) -> list[CachedSubmission]:
        """Returns the participant's Submissions. A baseline is nobody's, whatever its name."""
        similar = self.submissions_by_similar_name(participant)
        return [
            cached
            for cached in similar
            if cached.entry.participant == participant
            and phase in (None, cached.entry.phase)
            and not cached.entry.baseline
        ]

    def admitted(self) -> list[CachedSubmission]:
        """Returns the Submissions admitted to this Competition. One whose Phase was deleted keeps its queue place."""
        return list(filter(None, self._submissions.group(("competition", self.name)).values()))

    def participant_by_token_hash(self, token_hash: str) -> Participant | None:
        return next(iter(self._participants.group(("token", token_hash)).values()), None)

    def participant_by_name(self, name: str) -> Participant | None:
        """Returns the Participant whose name is the same once normalised."""
        return next(iter(self._participants.group(("name", normalised_name(name))).values()), None)

    def disqualified(self) -> frozenset[str]:
        """Returns the names of the disqualified participants."""
        return disqualified_names(filter(None, self._participants.group("disqualified").values()), self.name)

    def disqualification_of(self, name: str) -> str | None:
        """Returns why the participant is disqualified, or None."""
        namesakes = filter(None, self._participants.group(("name", normalised_name(name))).values())
        return next((each.spec.disqualified.reason for each in namesakes if each.spec.disqualified), None)

    def memoised(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Returns the result of `compute`, and keeps it until an object changes that a board depends on."""
        if key not in self._memos:
            self._memos[key] = compute()
        result: T = self._memos[key]
        return result

    def version(self, resource: Resource, name: str) -> int:
        """Returns the resourceVersion of a cached Submission or Participant, or 0."""
        cached = self._stores[resource].get((self.namespace, name))
        model = cached.submission if isinstance(cached, CachedSubmission) else cached
        return int(model.metadata.resource_version or 0) if model else 0

    async def refresh(self, resource: Resource, name: str) -> None:
        """Reads one object from the API server, ahead of the watch. `name` may be any text."""
        if _OBJECT_NAME.fullmatch(name) and (
            raw := await self.api.get(resource, self.namespace, name, timeout=_READ_SECONDS)
        ):
            self._stores[resource].put(raw)

    async def refresh_participants(self) -> None:
        await self._refresh_where(PARTICIPANTS, "spec.competition", self.name)

    async def refresh_submissions(self, participant: str) -> None:
        await self._refresh_where(SUBMISSIONS, "spec.participant", participant)

    async def create(self, resource: Resource, body: Json) -> bool:
        """Creates the object, and returns False if it existed already. Either way the cache then has it."""
        try:
            self._stores[resource].put(await self.api.create(resource, self.namespace, body))
        except ApiError as error:
            if error.reason != "AlreadyExists":
                raise
            if existing := await self.api.get(resource, self.namespace, body["metadata"]["name"]):
                self._stores[resource].put(existing)
            return False
        return True

    async def patch_spec(self, resource: Resource, target: Object, spec: Json) -> None:
        """Patches the spec and caches the result. The UID keeps it from changing a newer object of that name."""
        patch = {"metadata": {"uid": target.metadata.uid}, "spec": spec}
        self._stores[resource].put(await self.api.patch(resource, self.namespace, target.name, patch))

    async def _refresh_where(self, resource: Resource, field: str, value: str) -> None:
        selector = field + "=" + re.sub(r"[\\,=]", r"\\\g<0>", value)
        async for raw in self.api.list(resource, self.namespace, fields=selector, timeout=_READ_SECONDS):
            self._stores[resource].put(raw)

    def _effective_phases(self) -> dict[str, Phase]:
        def compute() -> dict[str, Phase]:
            stated = list(filter(None, self._phases.group(self.name).values()))
            specs = self._effective.of(stated, self._competitions.get((self.namespace, self.name)))
            return {phase.name: with_spec(phase, specs.get(phase.name, phase.spec)) for phase in stated}

        return self.memoised("effective phases", compute)

    def _own_submissions(self, group: Hashable) -> list[CachedSubmission]:
        return [cached for cached in self._submissions.group(group).values() if cached and self._is_own(cached)]

    def _is_own(self, cached: CachedSubmission) -> bool:
        phases = self._phases.group(self.name)
        return (self.namespace, cached.entry.phase) in phases and cached.entry.competition in (None, self.name)

    def _participant_changed(self, _: Key, old: Participant | None, new: Participant | None) -> None:
        if any(version and version.spec.disqualified for version in (old, new)):
            self._memos.clear()

    def _participant_groups(self, _: Key, participant: Participant | None) -> set[Hashable]:
        if not participant or participant.spec.competition != self.name:
            return set()
        return {
            ("name", normalised_name(participant.shown_name)),
            *(("token", token_hash) for token_hash in participant.token_hashes),
            *(["disqualified"] if participant.spec.disqualified else []),
        }
