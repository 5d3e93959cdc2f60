"""Caches the objects that the site shows, so that a page needs no call to the API server."""

import asyncio
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from datetime import UTC, datetime
from typing import Any, TypeVar

from pydantic import ValidationError

from podium.api.common import Object
from podium.api.competition import Competition
from podium.api.participant import Participant, normalised_name
from podium.api.phase import Phase
from podium.api.site import Site
from podium.contract.objects import Json
from podium.kube import informer
from podium.kube.api import Api, ApiError
from podium.kube.participants import Edit, change
from podium.kube.resources import COMPETITIONS, PARTICIPANTS, PHASES, SUBMISSIONS, Resource
from podium.kube.store import Key, Store
from podium.rules.effective import EffectiveSpecs, with_spec
from podium.site.board_store import BoardStore
from podium.site.cached_submission import CachedSubmission
from podium.site.participant_index import ParticipantIndex
from podium.site.queue_positions import QueuePositions
from podium.site.refusals import Refused
from podium.site.turns import Turns

T = TypeVar("T")
M = TypeVar("M", bound=Object)

_OBJECT_NAME = re.compile("[a-z0-9][-a-z0-9.]{0,252}")
_READ_SECONDS = 10
CREATE_PAUSES = (0.5, 1, 2, 4, 8, 15, 15, 15)  # in seconds, while the API server is busy or away


def _parsed(kind: type[M], raw: Json) -> M | None:
    """Returns the object without its annotations, or None if it is not valid."""
    try:
        return kind.model_validate(raw | {"metadata": raw["metadata"] | {"annotations": {}}})
    except ValidationError:
        return None


def _parsed_phase(raw: Json) -> Phase | None:
    """Leaves out the rows of its status, which change often. The site computes its own."""
    return _parsed(Phase, raw | {"status": raw.get("status", {}) | {"leaderboard": []}})


def _submission_groups(_: Key, cached: CachedSubmission | None) -> list[Hashable]:
    if not cached:
        return []
    entry = cached.entry
    groups: list[Hashable] = [("phase", entry.phase), ("participant", normalised_name(entry.participant))]
    return [*groups, ("uid", cached.uid)] if cached.has_media else groups


def _affects_boards(cached: CachedSubmission | None) -> bool:
    return cached is not None and (cached.entry.state.final or cached.entry.restoring)


class SiteCache:
    """A SiteCache holds a namespace's objects, and answers queries about one Competition."""

    def __init__(self, api: Api, namespace: str, name: str) -> None:
        self.api, self.namespace, self.name = api, namespace, name
        self._competitions: Store[Competition | None] = Store(lambda raw: _parsed(Competition, raw), lambda *_: ())
        self._phases: Store[Phase | None] = Store(
            _parsed_phase, lambda _, phase: [phase.spec.competition] if phase else []
        )
        self._submissions: Store[CachedSubmission | None] = Store(CachedSubmission.of, _submission_groups)
        self.participants = ParticipantIndex(namespace, name, lambda raw: _parsed(Participant, raw))
        self._stores: dict[Resource, Store[Any]] = {
            COMPETITIONS: self._competitions,
            PHASES: self._phases,
            SUBMISSIONS: self._submissions,
            PARTICIPANTS: self.participants.store,
        }
        self._synced = {resource: asyncio.Event() for resource in self._stores}
        self._effective = EffectiveSpecs()
        self._memos: dict[Hashable, Any] = {}
        self._rules_version = 0
        self._results_versions: Counter[str] = Counter()  # by Phase
        self.turns = Turns()
        self.boards = BoardStore(self.turns)
        self.queue = QueuePositions((namespace, name))
        self._competitions.on_change = self._competition_changed
        self._phases.on_change = self._phase_changed
        self._submissions.on_change = self._submission_changed
        self.participants.store.on_change = self._participant_changed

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

    @property
    def site_spec(self) -> Site:
        return self.competition.spec.site or Site()

    def phases(self) -> list[Phase]:
        """Returns the Competition's Phases in the order that the site shows them."""
        earliest = datetime.min.replace(tzinfo=UTC)
        phases = self._effective_phases().values()
        return self.memoised(
            "ordered phases",
            lambda: sorted(phases, key=lambda one: (one.spec.order or 0, one.spec.start_time or earliest, one.name)),
        )

    def phase(self, name: str) -> Phase:
        if not (phase := self._effective_phases().get(name)):
            raise Refused(404, "PhaseNotFound", "This competition has no such phase.")
        return phase

    def submission(self, name: str) -> CachedSubmission | None:
        cached = self._submissions.get((self.namespace, name))
        return cached if cached and self._is_own(cached) else None

    def submission_by_uid(self, uid: str) -> CachedSubmission | None:
        """Looks up one that has media by UID, so that public links do not reveal the participant as a name can."""
        return next(iter(self._own_submissions(("uid", uid))), None)

    def submissions_to(self, phase: str) -> list[CachedSubmission]:
        submissions = self._submissions.group(("phase", phase)).values()
        return [cached for cached in submissions if cached and cached.entry.competition in (None, self.name)]

    def every_submission(self) -> list[CachedSubmission]:
        return [cached for phase in self.phases() for cached in self.submissions_to(phase.name)]

    def board_version(self, phases: Iterable[str]) -> Hashable:
        """Returns a value that changes whenever a board of these Phases' Submissions may."""
        return self._rules_version, sum(self._results_versions[phase] for phase in phases)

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

    def memoised(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Returns the result of `compute`, and keeps it until the Competition or a Phase changes. Use few keys."""
        if key not in self._memos:
            self._memos[key] = compute()
        result: T = self._memos[key]
        return result

    def version(self, resource: Resource, name: str) -> int:
        """Returns the resourceVersion of a cached Submission or Participant, or 0."""
        cached = self._stores[resource].get((self.namespace, name))
        if isinstance(cached, CachedSubmission):
            return cached.version
        return int(cached.metadata.resource_version or 0) if cached else 0

    def put(self, resource: Resource, raw: Json) -> None:
        """Caches an object that the API server returned, ahead of the watch."""
        self._stores[resource].put(raw)

    async def refresh(self, resource: Resource, name: str) -> None:
        """Reads one object from the API server, ahead of the watch. `name` may be any text."""
        if _OBJECT_NAME.fullmatch(name) and (
            raw := await self.api.get(resource, self.namespace, name, timeout=_READ_SECONDS)
        ):
            self._stores[resource].put(raw)

    async def refresh_participants(self) -> None:
        selector = f"spec.competition={self.name}"
        async for raw in self.api.list(PARTICIPANTS, self.namespace, fields=selector, timeout=_READ_SECONDS):
            self.participants.store.put(raw)

    async def refresh_submissions(self, participant: str, since: int = 0) -> None:
        """Reads the participant's Submissions, as of the version `since` or later."""
        field = "spec.participant"
        for raw in await self.api.select(SUBMISSIONS, self.namespace, field, participant, since, timeout=_READ_SECONDS):
            self._submissions.put(raw)

    async def create(self, resource: Resource, body: Json) -> bool:
        """Creates the object, and returns False if it existed already. Either way the cache then has it.

        It outwaits an API server that is busy.
        """
        for pause in CREATE_PAUSES:
            try:
                return await self._create_once(resource, body)
            except ApiError as error:
                if not error.transient:
                    raise
            await asyncio.sleep(pause)
        return await self._create_once(resource, body)

    async def _create_once(self, resource: Resource, body: Json) -> bool:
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

    async def change_participant(self, target: Participant, edit: Edit) -> None:
        self.participants.store.put(await change(self.api, self.namespace, target.name, edit))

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
        before, after = (each.shown_name if each and each.spec.disqualified else None for each in (old, new))
        self._rules_version += before != after

    def _competition_changed(self, key: Key, old: Competition | None, new: Competition | None) -> None:
        if key[1] == self.name:
            self._memos.clear()
            self._rules_version += not (old and new and (old.spec, old.status.site) == (new.spec, new.status.site))

    def _phase_changed(self, _: Key, old: Phase | None, new: Phase | None) -> None:
        if any(version and version.spec.competition == self.name for version in (old, new)):
            self._memos.clear()
            before, after = (each and (each.spec, each.awaits_results, each.status.analysis) for each in (old, new))
            self._rules_version += before != after

    def _submission_changed(self, key: Key, old: CachedSubmission | None, new: CachedSubmission | None) -> None:
        self.queue.note(key[1], new)
        for version in (old, new):
            if version and _affects_boards(version):
                self._results_versions[version.entry.phase] += 1
