"""Finds the submitted files, and which folder of an archive is their root."""

from dataclasses import dataclass
from pathlib import Path

from podium.contract import volume
from podium.contract.plan import Plan
from podium.contract.reasons import Failure, Reason
from podium.contract.views import Slot

_NEEDLESS = "res"  # scorers read input/res, so people zip their results in a folder of that name
_NAME_BYTES = 50


@dataclass(frozen=True)
class Content:
    """A folder, or one file under the name that it was submitted with."""

    path: Path
    name: str | None = None
    lifted_folder: str = ""
    kept_folder: str = ""
    has_second_try: bool = False  # should the run fail, the folder is worth treating the other way


def find_content(plan: Plan, source: Path) -> Content:
    if plan.sources[Slot.SUBMISSION] != "upload":
        return Content(source)
    from podium.store import uploads
    from podium.store.archive import is_archive, top_folder

    receipt = uploads.read_receipt(source, plan.entrant.filename)
    if receipt is None:
        raise Failure(
            Reason.UPLOAD_NOT_FOUND, "The upload is not on this competition's volume. Send it with `podium submit`."
        )
    if plan.max_submission_bytes is not None:
        uploads.check_size(receipt.size, plan.max_submission_bytes)
    is_folder = receipt.filename.endswith(volume.FOLDER_ENDING)
    if not plan.layout.unpacks_submission and not is_folder:
        return Content(source / volume.ORIGINAL, receipt.filename)
    if receipt.reason:
        raise Failure(Reason(receipt.reason), receipt.message)
    if not is_archive(source / volume.ORIGINAL, receipt.filename):
        return Content(source / volume.ORIGINAL, receipt.filename)
    root = top_folder(source / volume.CONTENT) if is_folder else source / volume.CONTENT
    lone = top_folder(root)
    if plan.entrant.auto_top_folder:
        return _as_upstream(plan, root, lone)
    return _lifted(lone) if plan.entrant.lift_top_folder and lone != root and not is_folder else Content(root)


def _as_upstream(plan: Plan, root: Path, lone: Path) -> Content:
    if plan.layout.codalab and (described := _folder_with_metadata(root)):
        return _lifted(described)
    if lone == root:
        return Content(root)
    first_try = not plan.entrant.second_try
    if (lone.name.lower() == _NEEDLESS) == first_try:
        return _lifted(lone, first_try)
    return Content(root, kept_folder=_shown(lone), has_second_try=first_try)


def _folder_with_metadata(root: Path) -> Path | None:
    """CodaLab takes the first such folder for the root, unless the root has the file and over two entries."""
    entries = sorted(root.iterdir())
    if (root / "metadata").is_file() and len(entries) > 2:
        return None
    return next((entry for entry in entries if (entry / "metadata").is_file()), None)


def _lifted(folder: Path, has_second_try: bool = False) -> Content:
    return Content(folder, lifted_folder=_shown(folder), has_second_try=has_second_try)


def _shown(folder: Path) -> str:
    name = "".join(letter if letter.isprintable() else "?" for letter in folder.name)
    return name.encode()[:_NAME_BYTES].decode(errors="ignore")
