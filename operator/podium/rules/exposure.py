"""Catches specs that would mount the answers where submitted code runs, or on the site."""

from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import unquote

from podium.api.phase import Evaluation, Phase
from podium.api.revision import RunSpec
from podium.api.sources import Source
from podium.contract import volume
from podium.contract.reasons import Failure, Reason
from podium.contract.views import Slot
from podium.rules import schedule
from podium.rules.board import parents_of

EXPOSED = (Slot.INPUT_DATA, Slot.INGESTION)

_Location = tuple[str, ...]


def _answers(runs: Sequence[Evaluation], own_claim: str) -> list[Source]:
    kept = (volume.STAGED, volume.RESULTS, "uploads")
    on_volume = [Source.model_validate({"claim": {"name": own_claim, "path": path}}) for path in kept]
    return [*(run.reference_data for run in runs if run.reference_data), *on_volume]


def holds_secrets(source: Source, phases: Sequence[Evaluation], own_claim: str) -> bool:
    """Whether the site, by serving this source, would serve the answers."""
    return any(overlaps(source, hidden) for hidden in _answers(phases, own_claim))


def check_exposure(runs: Sequence[RunSpec], own_claim: str, others: Iterable[Phase] = ()) -> None:
    """The runs must be kept from their own answers, and from those of the `others`."""
    owners = [(run.phase, run.reference_data) for run in runs] + [(one.name, one.spec.reference_data) for one in others]
    answers = [(f"the reference data of Phase {name}", source) for name, source in owners if source]
    answers += [("the reference data on the Competition's volume", source) for source in _answers([], own_claim)]
    surrounded = [(what, source, _surroundings(source)) for what, source in answers]
    for run in runs:
        for slot, source in run.sources().items():
            if slot not in EXPOSED:
                continue
            # Bundles with no secret answers do give one file for both. `podium validate` warns of it.
            serves_twice = run.reference_data is not None and _is_same_file(source, run.reference_data)
            places = set(_locations(source))
            for what, hidden, around in surrounded:
                holds = not places.isdisjoint(around) or _has_files_of(source, hidden)
                if holds and not (serves_twice and _is_same_file(source, hidden)):
                    raise Failure(
                        Reason.INVALID_SPEC,
                        f"Phase {run.phase}: the {slot} source holds {what}, so submitted code could read the "
                        "answers. Keep them in separate folders, Secrets or ConfigMaps.",
                    )


def still_secret(phase: Phase, siblings: Sequence[Phase]) -> list[Phase]:
    """All but those that have ended when this one starts: their answers may become its training data."""

    def keepers(of: Phase) -> list[Phase]:
        return schedule.keepers(of, parents_of(of, siblings))

    starts = [keeper.spec.start_time for keeper in keepers(phase)]
    first = None if None in starts else min(filter(None, starts))
    return [
        other
        for other in siblings
        if other.spec.reference_data
        and not (first and all(keeper.spec.end_time and keeper.spec.end_time <= first for keeper in keepers(other)))
    ]


def overlaps(outer: Source, inner: Source) -> bool:
    """Whether all of `inner` can be read in `outer`."""
    return not _surroundings(inner).isdisjoint(_locations(outer)) or _has_files_of(outer, inner)


def _is_same_file(one: Source, other: Source) -> bool:
    same = all(getattr(one, part) == getattr(other, part) for part in ("url", "upload", "path", "files"))
    return same and bool(one.needs_staging or one.files)


def _has_files_of(outer: Source, inner: Source) -> bool:
    def by_name(files: dict[str, str]) -> set[tuple[str, str]]:
        return {(path.rpartition("/")[2], text) for path, text in files.items()}

    return bool(outer.files and inner.files and by_name(inner.files) <= by_name(outer.files))


def _surroundings(source: Source) -> set[_Location]:
    """Where it is, and each folder above that."""
    return {location[:length] for location in _locations(source) for length in range(1, len(location) + 1)}


def _locations(source: Source) -> Iterator[_Location]:
    """Each way to name where it is, from the store down to the folder."""
    if source.claim:
        yield "claim", source.claim.name, *_parts(source.claim.path)
    for kind, named in (("configMap", source.config_map), ("secret", source.secret)):
        if named:
            yield kind, named.name
    if digest := source.upload or source.sha256:
        yield "sha256", digest, *_parts(source.path)
    if source.url:
        scheme, _, rest = source.url.partition("://")
        host, _, key = rest.partition("/")
        if scheme.lower().startswith("http"):  # an address names one file, whatever lies under it on the server
            address = unquote(key.partition("#")[0])
            yield "http", host.rpartition("@")[2].lower(), address, *_parts(source.path)
        else:
            yield scheme, host, *_parts(key), *_parts(source.path)


def _parts(path: str | None) -> _Location:
    return tuple(part for part in (path or "").replace("\\", "/").split("/") if part not in ("", "."))
