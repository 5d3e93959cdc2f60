"""Writes a participant's choice of entry, so that one stands even if two are made at once."""

import time

from podium.api.submission import Submission
from podium.contract.objects import Json
from podium.kube.api import Api, ApiError
from podium.kube.resources import SUBMISSIONS
from podium.kube.store import version_of
from podium.rules import choice_log, choosing
from podium.rules.entries import Entry

_TRIES = 10
_SECONDS = 10


async def write_choice(api: Api, ns: str, name: str, own: list[Entry], chosen: bool, count: int = 1) -> Json:
    """Sets `spec.chosen`. The time recorded is after all that `own` records, whatever this machine's clock says.

    It builds on the Submission as it is now, so that its time never goes back. One of several finals keeps its time.
    """
    tries_left = _TRIES
    while raw := await api.get(SUBMISSIONS, ns, name, timeout=_SECONDS):
        entry = Entry.of(Submission.model_validate(raw))
        if chosen and entry.chosen and count > 1:
            return raw
        try:
            return await api.patch(SUBMISSIONS, ns, name, _patch(raw, entry, [entry, *own], chosen))
        except ApiError as error:
            if error.status != 409 or not (tries_left := tries_left - 1):
                raise
    raise ApiError(404, "NotFound", f"Submission {name} has been deleted.")


async def clear_surplus(api: Api, ns: str, chosen: Json, count: int, competing: set[str]) -> list[Json]:
    """Takes back the participant's choices that there is no place for, and returns those Submissions.

    Call it with the Submission that `write_choice` returned. Every caller picks the same ones, and none clears
    what has changed since it looked. `competing` names the entries that can take up a final's place.
    """
    cleared: list[Json] = []
    spec, since = chosen["spec"], version_of(chosen)
    for tries_left in reversed(range(_TRIES)):
        listed = await api.select(SUBMISSIONS, ns, "spec.participant", spec["participant"], since, timeout=_SECONDS)
        raws = {raw["metadata"]["name"]: raw for raw in listed if raw["spec"].get("chosen")}
        own = [
            Entry.of(Submission.model_validate(raw)) for raw in raws.values() if raw["spec"]["phase"] == spec["phase"]
        ]
        try:
            for other in choosing.surplus(own, count, competing):
                patch = _patch(raws[other.name], other, own, False)
                cleared.append(await api.patch(SUBMISSIONS, ns, other.name, patch))
        except ApiError as error:
            if error.status != 409 or not tries_left:
                raise
            since = max(since, version_of(raws[other.name]) + 1)  # so that the next answer has moved on
        else:
            break
    return cleared


def _patch(raw: Json, entry: Entry, own: list[Entry], chosen: bool) -> Json:
    latest = max((other.choices[-1].milliseconds for other in own if other.choices), default=0)
    change = choice_log.Change(max(time.time_ns() // 1_000_000, latest + 1), chosen)
    annotations = {choice_log.ANNOTATION: choice_log.written((*entry.choices, change))}
    metadata = {"resourceVersion": raw["metadata"]["resourceVersion"], "annotations": annotations}
    return {"metadata": metadata, "spec": {"chosen": chosen}}
