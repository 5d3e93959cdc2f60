"""Finds the submitted files, and decides which folder of an archive is their root."""

from dataclasses import dataclass
from pathlib import Path

from podium.contract import volume
from podium.contract.plan import Plan
from podium.contract.reasons import Failure, Reason
from podium.contract.views import Slot

REQUIREMENTS = "requirements.txt"
_RESULTS_FOLDER = "res"  # scorers read input/res, so people zip their results in a folder of that name
_NAME_BYTES = 50


@dataclass(frozen=True)
class Content:
    """Points to the submitted folder or, if `name` is set, to one file that was submitted under that name."""

    path: Path
    name: str | None = None
    lifted_folder: str = ""
    kept_folder: str = ""
    has_second_try: bool = False  # if the run fails, it is tried again with the top folder treated the other way


def find_content(plan: Plan, source: Path) -> Content:
    if plan.sources[Slot.SUBMISSION] != "upload":
        return Content(source)
    from podium.store import uploads
    from podium.store.archive import check_format, is_archive, top_folder
    from podium.store.unpacking import check_unpacked_size

    manifest = uploads.read_manifest(source, plan.entrant.filename)
    if manifest is None:
        raise Failure(Reason.UPLOAD_NOT_FOUND, uploads.NOT_ON_VOLUME)
    if plan.max_submission_bytes is not None:
        uploads.check_size(manifest.size, plan.max_submission_bytes)
    is_folder = manifest.filename.endswith(volume.FOLDER_ENDING)
    if not plan.layout.unpacks_submission and not is_folder:
        return Content(source / volume.ORIGINAL, manifest.filename)
    if manifest.reason:
        raise Failure(Reason(manifest.reason), manifest.message)
    if not is_archive(source / volume.ORIGINAL, manifest.filename):
        if plan.accepts != "Results":  # a scorer may open any format itself
            with (source / volume.ORIGINAL).open("rb") as file:
                check_format(manifest.filename, file.read(8))
        return Content(source / volume.ORIGINAL, manifest.filename)
    check_unpacked(source, plan.entrant.filename)
    if plan.max_unpacked_bytes is not None:  # it may have been unpacked for a Phase with a higher limit
        check_unpacked_size(manifest.unpacked_size, plan.max_unpacked_bytes)
    root = top_folder(source / volume.CONTENT) if is_folder else source / volume.CONTENT
    top = top_folder(root)
    if plan.entrant.auto_top_folder:
        return _auto_top_folder(plan, root, top)
    return _lifted(top) if plan.entrant.lift_top_folder and top != root and not is_folder else Content(root)


def check_unpacked(upload: Path, filename: str | None = None) -> None:
    """Fails with Unpacking if the archive is still packed. The operator then has it unpacked, and tries again."""
    from podium.store import uploads

    if (manifest := uploads.read_manifest(upload, filename)) and uploads.is_packed(upload, manifest):
        raise Failure(Reason.UNPACKING, "Its archive has not been unpacked on the volume. Submit it again.")


def requirements_file(root: Path) -> Path | None:
    """Returns the submission's requirements.txt, in any letter case: at its root, or under needless top folders."""
    while root.is_dir():
        entries = sorted(entry for entry in root.iterdir() if not entry.name.startswith(".."))  # as in a ConfigMap
        if files := [entry for entry in entries if entry.name.lower() == REQUIREMENTS and entry.is_file()]:
            return files[-1]  # lower case sorts last
        if len(entries) != 1:
            break
        root = entries[0]
    return None


def _auto_top_folder(plan: Plan, root: Path, top: Path) -> Content:
    """Chooses the root as the original platform would. A second try makes the opposite choice."""
    if plan.layout.codalab and (with_metadata := _folder_with_metadata(root)):
        return _lifted(with_metadata)
    if top == root:
        return Content(root)
    first_try = not plan.entrant.second_try
    if (top.name.lower() == _RESULTS_FOLDER) == first_try:
        return _lifted(top, first_try)
    return Content(root, kept_folder=_display_name(top), has_second_try=first_try)


def _folder_with_metadata(root: Path) -> Path | None:
    """Returns the first folder with a metadata file, which CodaLab takes for the root.

    CodaLab keeps the real root if that has the file itself and more than two entries.
    """
    entries = sorted(root.iterdir())
    if (root / "metadata").is_file() and len(entries) > 2:
        return None
    return next((entry for entry in entries if (entry / "metadata").is_file()), None)


def _lifted(folder: Path, has_second_try: bool = False) -> Content:
    return Content(folder, lifted_folder=_display_name(folder), has_second_try=has_second_try)


def _display_name(folder: Path) -> str:
    name = "".join(letter if letter.isprintable() else "?" for letter in folder.name)
    return name.encode()[:_NAME_BYTES].decode(errors="ignore")
