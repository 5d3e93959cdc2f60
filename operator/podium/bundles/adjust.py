"""The options that change objects, whatever format they came from."""

from podium.bundles.model import Imported, Json, Options, maps_in
from podium.bundles.objects import PROGRAMS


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
    """Renames a Competition with its Phases and Submissions, so that the copy can stand beside the original."""
    competitions = imported.of_kind("Competition")
    if len(competitions) != 1:
        imported.error("--name", "", f"The manifests hold {len(competitions)} Competitions; it needs exactly one.")
        return
    old = competitions[0]["metadata"]["name"]
    if old == name:
        return

    def renamed(was: str) -> str:
        return name if was == old else f"{name}-{was.removeprefix(f'{old}-')}"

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


def _programs(spec: Json) -> list[Json]:
    return [spec[role] for role in PROGRAMS if isinstance(spec.get(role), dict)]


def _map(holder: Json, key: str) -> Json:
    found = holder.setdefault(key, {})
    return found if isinstance(found, dict) else {}  # the final check reports it
