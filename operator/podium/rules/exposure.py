"""Detects specs that would mount the answers where submitted code runs, or on the site."""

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


def _secret_sources(runs: Sequence[Evaluation], own_claim: str) -> list[Source]:
    private_folders = (volume.STAGED, volume.RESULTS, "uploads")
    on_volume = [Source.model_validate({"claim": {"name": own_claim, "path": path}}) for path in private_folders]
    return [*(run.reference_data for run in runs if run.reference_data), *on_volume]


def holds_secrets(source: Source, phases: Sequence[Evaluation], own_claim: str) -> bool:
    """Tells whether the site, by serving this source, would serve the answers."""
    return any(overlaps(source, hidden) for hidden in _secret_sources(phases, own_claim))


def check_exposure(runs: Sequence[RunSpec], own_claim: str, others: Iterable[Phase] = ()) -> None:
    """Raises a Failure if submitted code in these runs could read their answers, or those of the `others`."""
    owners = [(run.phase, run.reference_data) for run in runs] + [
        (other.name, other.spec.reference_data) for other in others
    ]
    answers = [(f"the reference data of Phase {name}", source) for name, source in owners if source]
    answers += [("the reference data on the Competition's volume", source) for source in _secret_sources([], own_claim)]
    located = [(description, source, _enclosing_locations(source)) for description, source in answers]
    for run in runs:
        for slot, source in run.sources().items():
            if slot not in EXPOSED:
                continue
            # A bundle with no secret answers may use one file as input and reference. `podium validate` warns of it.
            is_own_reference = run.reference_data is not None and _is_same_file(source, run.reference_data)
            locations = set(_locations(source))
            for description, hidden, enclosing in located:
                exposes = not locations.isdisjoint(enclosing) or _has_files_of(source, hidden)
                if exposes and not (is_own_reference and _is_same_file(source, hidden)):
                    raise Failure(
                        Reason.INVALID_SPEC,
                        f"Phase {run.phase}: the {slot} source holds {description}, so submitted code could read the "
                        "answers. Keep them in separate folders, Secrets or ConfigMaps.",
                    )


def still_secret(phase: Phase, siblings: Sequence[Phase]) -> list[Phase]:
    """Returns the Phases whose reference data must be kept from this one.

    Those that have ended when it starts are left out, because their answers may become its training data.
    """

    def governing(sibling: Phase) -> list[Phase]:
        return schedule.governing_phases(sibling, parents_of(sibling, siblings))

    starts = [governor.spec.start_time for governor in governing(phase)]
    first_start = None if None in starts else min(filter(None, starts))
    return [
        other
        for other in siblings
        if other.spec.reference_data
        and not (
            first_start
            and all(governor.spec.end_time and governor.spec.end_time <= first_start for governor in governing(other))
        )
    ]


def overlaps(outer: Source, inner: Source) -> bool:
    """Tells whether all of `inner` can be read in `outer`."""
    return not _enclosing_locations(inner).isdisjoint(_locations(outer)) or _has_files_of(outer, inner)


def _is_same_file(source: Source, other: Source) -> bool:
    same = all(getattr(source, part) == getattr(other, part) for part in ("url", "upload", "path", "files"))
    return same and bool(source.needs_staging or source.files)


def _has_files_of(outer: Source, inner: Source) -> bool:
    def by_name(files: dict[str, str]) -> set[tuple[str, str]]:
        return {(path.rpartition("/")[2], text) for path, text in files.items()}

    return bool(outer.files and inner.files and by_name(inner.files) <= by_name(outer.files))


def _enclosing_locations(source: Source) -> set[_Location]:
    """Returns the source's locations, and each folder above them."""
    return {location[:length] for location in _locations(source) for length in range(1, len(location) + 1)}


def _locations(source: Source) -> Iterator[_Location]:
    """Yields each way to name where the source is, as a path from the store down to the folder."""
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
