"""Applies the options that change the objects of any format: --image, --gpus, --name and those for requirements."""

from collections.abc import Callable

from podium.api.participant import object_name
from podium.bundles.model import Imported, Options, maps_in
from podium.bundles.objects import PROGRAMS, REFERENCE_FIELDS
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
        for program in (program for spec in phases if not spec.get("children") for program in _gpu_users(spec)):
            limits = _ensure_map(_ensure_map(program, "resources"), "limits")
            limits["nvidia.com/gpu"] = options.gpus
        for images in (spec["submissionImages"] for spec in phases if isinstance(spec.get("submissionImages"), dict)):
            _ensure_map(_ensure_map(images, "resources"), "limits")["nvidia.com/gpu"] = options.gpus
    for program in programs:
        if options.no_requirements:
            program.pop("requirements", None)
        elif options.ignore_pins and "requirements" in program:
            _ensure_map(program, "requirements")["ignorePins"] = True


def rename(imported: Imported, name: str) -> None:
    """Renames a Competition and all that belongs to it, so that the copy and the original can share a namespace."""
    competitions = imported.of_kind("Competition")
    if len(competitions) != 1:
        if competitions or not imported.failed:  # the Competition may be in a file that could not be read
            imported.error("--name", "", f"The manifests hold {len(competitions)} Competitions; it needs exactly one.")
        return
    old_competition = competitions[0]["metadata"]["name"]
    if old_competition == name:
        return

    def renamed(old_name: str) -> str:
        return name if old_name == old_competition else f"{name}-{old_name.removeprefix(f'{old_competition}-')}"

    for participant in imported.of_kind("Participant"):
        if (spec := participant["spec"]).get("competition") == old_competition:
            # Keep the old name in the spec, because the leaderboard and their Submissions use it.
            spec.setdefault("name", participant["metadata"]["name"])
            participant["metadata"]["name"] = object_name(name, str(spec["name"]))
            spec["competition"] = name
    for kind, keys in REFERENCE_FIELDS.items():
        _rename_references(
            imported, {manifest["metadata"]["name"] for manifest in imported.of_kind(kind)}, keys, renamed
        )
        for manifest in imported.of_kind(kind):
            manifest["metadata"]["name"] = renamed(manifest["metadata"]["name"])

    phase_names = [phase["metadata"]["name"] for phase in imported.of_kind("Phase")]
    for manifest in competitions + imported.of_kind("Phase") + imported.of_kind("Submission"):
        spec = manifest["spec"]
        manifest["metadata"]["name"] = renamed(manifest["metadata"]["name"])
        if spec.get("competition") == old_competition:
            spec["competition"] = name
        if spec.get("extends") in phase_names:
            spec["extends"] = renamed(spec["extends"])
        for child in maps_in(spec.get("children")):
            child.setdefault("folder", f"res_{child.get('phase')}")  # the parent's program knows it by this name
        for mapping in (spec, *maps_in([spec.get(key) for key in ("children", "migrateFrom", "leaderboard")])):
            if mapping.get("phase") in phase_names:
                mapping["phase"] = renamed(mapping["phase"])


def _rename_references(
    imported: Imported, names: set[str], keys: tuple[str, ...], renamed: Callable[[str], str]
) -> None:
    """Renames each reference to one of `names` that a spec holds under one of `keys`."""
    specs = [manifest["spec"] for manifest in imported.of_kind("Competition") + imported.of_kind("Phase")]
    for mapping in maps_in(specs):
        for key in mapping.keys() & keys:
            if isinstance(mapping[key], str) and mapping[key] in names:
                mapping[key] = renamed(mapping[key])
            for reference in maps_in(mapping[key]):
                if isinstance(reference.get("name"), str) and reference["name"] in names:
                    reference["name"] = renamed(reference["name"])


def _programs(spec: Json) -> list[Json]:
    return [spec[role] for role in PROGRAMS if isinstance(spec.get(role), dict)]


def _gpu_users(spec: Json) -> list[Json]:
    """Returns the first program, unless it is the scorer of images, which get the GPUs themselves."""
    first = _programs(spec)[:1]
    return [] if "submissionImages" in spec and first == [spec.get("scoring")] else first


def _ensure_map(mapping: Json, key: str) -> Json:
    """Returns the map under `key`, and adds an empty one if the key is missing."""
    value = mapping.setdefault(key, {})
    return value if isinstance(value, dict) else {}  # `checks.check` reports a value of another type
