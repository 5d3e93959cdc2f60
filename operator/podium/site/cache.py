"""The site's view of the cluster. Pages are answered from here, with no call to the API server."""

import asyncio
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
from podium.rules.entries import Entry
from podium.site.refusals import Refused

T = TypeVar("T")
M = TypeVar("M", bound=Object)


@dataclass(frozen=True)
class Held:
    submission: Submission
    entry: Entry


def _read(kind: type[M], raw: Json) -> M | None:
    try:
        return kind.model_validate(raw | {"metadata": raw["metadata"] | {"annotations": {}}})
    except ValidationError:
        return None


def _held(raw: Json) -> Held | None:
    if "files" in raw["spec"]["source"]:  # never shown, and up to 1 MB each
        raw = raw | {"spec": raw["spec"] | {"source": {"files": {"inline": ""}}}}
    submission = _read(Submission, raw)
    return Held(submission, Entry.of(submission)) if submission else None


def _submission_groups(_: Key, held: Held | None) -> list[Hashable]:
    if not held:
        return []
    entry = held.entry
    return [
        ("phase", entry.phase),
        ("by", normalised_name(entry.participant)),
        ("uid", held.submission.metadata.uid),
        ("competition", entry.competition),
    ]


class SiteCache:
    def __init__(self, api: Api, namespace: str, name: str) -> None:
        self.api, self.namespace, self.name = api, namespace, name
        self._competitions: Store[Competition | None] = Store(lambda raw: _read(Competition, raw), lambda *_: ())
        self._phases: Store[Phase | None] = Store(
            lambda raw: _read(Phase, raw), lambda _, phase: [phase.spec.competition] if phase else []
        )
        self._submissions: Store[Held | None] = Store(_held, _submission_groups)
        self._participants: Store[Participant | None] = Store(lambda raw: _read(Participant, raw), self._identities)
        self._stores: dict[Resource, Store[Any]] = {
            COMPETITIONS: self._competitions,
            PHASES: self._phases,
            SUBMISSIONS: self._submissions,
            PARTICIPANTS: self._participants,
        }
        self._filled = {resource: asyncio.Event() for resource in self._stores}
        self._remembered: dict[Hashable, Any] = {}
        for resource in (COMPETITIONS, PHASES, SUBMISSIONS):
            self._stores[resource].on_change = lambda *_: self._remembered.clear()

    async def follow(self) -> None:
        await asyncio.gather(
            *(
                informer.follow(self.api, resource, self.namespace, store, self._filled[resource])
                for resource, store in self._stores.items()
            )
        )

    @property
    def competition(self) -> Competition:
        found = self._competitions.get((self.namespace, self.name))
        if not found or not found.status.site or not all(event.is_set() for event in self._filled.values()):
            raise Refused(503, "Starting", "The site is starting. Try again in a moment.")
        return found

    @property
    def key(self) -> str:
        site = self.competition.status.site
        return site.key if site else ""

    def phases(self) -> list[Phase]:
        never = datetime.min.replace(tzinfo=UTC)
        found = filter(None, self._phases.group(self.name).values())
        return sorted(found, key=lambda one: (one.spec.order or 0, one.spec.start_time or never, one.name))

    def phase(self, name: str) -> Phase:
        if not (found := self._phases.group(self.name).get((self.namespace, name))):
            raise Refused(404, "PhaseNotFound", "This competition has no such phase.")
        return found

    def submission(self, name: str) -> Held | None:
        held = self._submissions.get((self.namespace, name))
        return held if held and self._is_ours(held) else None

    def submission_by_uid(self, uid: str) -> Held | None:
        """A name can tell who made it."""
        return next(iter(self._ours(("uid", uid))), None)

    def submissions_to(self, phase: str) -> list[Held]:
        return self._ours(("phase", phase))

    def submissions_like(self, participant: str) -> list[Held]:
        return self._ours(("by", normalised_name(participant)))

    def submissions_by(self, participant: str, phase: str | None = None) -> list[Held]:
        alike = self.submissions_like(participant)
        return [one for one in alike if one.entry.participant == participant and phase in (None, one.entry.phase)]

    def admitted(self) -> list[Held]:
        """Returns the Submissions admitted to this Competition. One whose Phase was deleted keeps its queue place."""
        return list(filter(None, self._submissions.group(("competition", self.name)).values()))

    def participant(self, by: str, value: str) -> Participant | None:
        """By `token` hash, or by the `likeness` of a name."""
        return next(iter(self._participants.group((by, value)).values()), None)

    def remember(self, key: Hashable, make: Callable[[], T]) -> T:
        """Until a Competition, Phase or Submission changes."""
        if key not in self._remembered:
            self._remembered[key] = make()
        found: T = self._remembered[key]
        return found

    async def create(self, resource: Resource, body: Json) -> bool:
        """False if it was there already. Either way the cache then has it."""
        try:
            self._stores[resource].put(await self.api.create(resource, self.namespace, body))
        except ApiError as error:
            if error.reason != "AlreadyExists":
                raise
            if found := await self.api.get(resource, self.namespace, body["metadata"]["name"]):
                self._stores[resource].put(found)
            return False
        return True

    async def change(self, resource: Resource, found: Object, spec: Json) -> None:
        patch = {"metadata": {"uid": found.metadata.uid}, "spec": spec}
        self._stores[resource].put(await self.api.patch(resource, self.namespace, found.name, patch))

    def _ours(self, group: Hashable) -> list[Held]:
        return [held for held in self._submissions.group(group).values() if held and self._is_ours(held)]

    def _is_ours(self, held: Held) -> bool:
        phases = self._phases.group(self.name)
        return (self.namespace, held.entry.phase) in phases and held.entry.competition in (None, self.name)

    def _identities(self, _: Key, found: Participant | None) -> set[Hashable]:
        if not found or found.spec.competition != self.name:
            return set()
        return {
            ("likeness", normalised_name(found.shown_name)),
            *(("token", one.token_hash) for one in found.spec.members),
        }
