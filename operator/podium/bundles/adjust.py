"""The options that change objects, whatever format they came from."""

from collections.abc import Callable

from podium.api.participant import object_name
from podium.bundles.model import Imported, Options, maps_in
from podium.bundles.objects import NAMING, PROGRAMS
from podium.contract.objects import Json


def adjust(imported: Imported, options: Options) -> None:
    phases = [phase["spec"] for phase in imported.of_kind("Phase")]
    programs = [program for spec in phases for program in _programs(spec)]
    if options.image:
        for competition in imported.of_kind("Competition"):
            competition["spec"]["image"] = options.image
        for program in programs:
            program.pop("image", None)
            if not imported.of_kind("Competition"):
                program["image"] = options.image
    if options.gpus is not None:
        # Containers cannot share a GPU, so only the first that may run the submission gets any.
        for program in (program for spec in phases if not spec.get("children") for program in _programs(spec)[:1]):
            limits = _map(_map(program, "resources"), "limits")
            limits["nvidia.com/gpu"] = options.gpus
    for program in programs:
        if options.no_requirements:
            program.pop("requirements", None)
        elif options.ignore_pins and "requirements" in program:
            _map(program, "requirements")["ignorePins"] = True


def rename(imported: Imported, name: str) -> None:
    """Renames a Competition with all that belongs to it, so that the copy can stand beside the original."""
    competitions = imported.of_kind("Competition")
    if len(competitions) != 1:
        if competitions or not imported.failed:  # it may be in a file that could not be read
            imported.error("--name", "", f"The manifests hold {len(competitions)} Competitions; it needs exactly one.")
        return
    old = competitions[0]["metadata"]["name"]
    if old == name:
        return

    def renamed(was: str) -> str:
        return name if was == old else f"{name}-{was.removeprefix(f'{old}-')}"

    for participant in imported.of_kind("Participant"):
        if (spec := participant["spec"]).get("competition") == old:
            spec.setdefault("name", participant["metadata"]["name"])  # which the board and their Submissions go by
            participant["metadata"]["name"] = object_name(name, str(spec["name"]))
            spec["competition"] = name
    for kind, keys in NAMING.items():
        _rename_references(imported, {one["metadata"]["name"] for one in imported.of_kind(kind)}, keys, renamed)
        for found in imported.of_kind(kind):
            found["metadata"]["name"] = renamed(found["metadata"]["name"])

    phases = [phase["metadata"]["name"] for phase in imported.of_kind("Phase")]
    for found in competitions + imported.of_kind("Phase") + imported.of_kind("Submission"):
        spec = found["spec"]
        found["metadata"]["name"] = renamed(found["metadata"]["name"])
        if spec.get("competition") == old:
            spec["competition"] = name
        for child in maps_in(spec.get("children")):
            child.setdefault("folder", f"res_{child.get('phase')}")  # the parent's program knows it by this name
        for holder in (spec, *maps_in([spec.get(key) for key in ("children", "migrateFrom", "leaderboard")])):
            if holder.get("phase") in phases:
                holder["phase"] = renamed(holder["phase"])


def _rename_references(
    imported: Imported, names: set[str], keys: tuple[str, ...], renamed: Callable[[str], str]
) -> None:
    specs = [found["spec"] for found in imported.of_kind("Competition") + imported.of_kind("Phase")]
    for holder in maps_in(specs):
        for key in holder.keys() & keys:
            if isinstance(holder[key], str) and holder[key] in names:
                holder[key] = renamed(holder[key])
            for reference in maps_in(holder[key]):
                if isinstance(reference.get("name"), str) and reference["name"] in names:
                    reference["name"] = renamed(reference["name"])


def _programs(spec: Json) -> list[Json]:
    return [spec[role] for role in PROGRAMS if isinstance(spec.get(role), dict)]


def _map(holder: Json, key: str) -> Json:
    found = holder.setdefault(key, {})
    return found if isinstance(found, dict) else {}  # the final check reports it
