"""Fetches what was submitted, for one Submission or for the entries of a leaderboard."""

import hashlib
import re
import tempfile
from collections.abc import Sequence
from contextlib import AsyncExitStack
from pathlib import Path

from podium.api.leaderboard import Row
from podium.api.participant import normalised_name
from podium.api.submission import Submission
from podium.cli import lookup
from podium.cli.boards.leaderboard import tell_about
from podium.cli.boards.reading import read_board
from podium.cli.boards.waiting import once_analysed
from podium.cli.errors import CommandError
from podium.cli.reading import parsed
from podium.cli.status import summary
from podium.cli.terminal import progress_bar, show, tell
from podium.contract import volume
from podium.contract.reasons import Failure
from podium.kube.api import Api
from podium.kube.resources import SUBMISSIONS
from podium.kube.transfer import VolumeClient, open_volume
from podium.store.archive import unpack
from podium.store.uploads import plain_name, read_manifest

_IMAGE_FILE = "image.txt"
_NAME_LETTERS = 40  # at four bytes each, a folder's name still has room for a Submission's


async def download_one(api: Api, ns: str, name: str, directory: Path) -> None:
    raw = await lookup.require(api, SUBMISSIONS, ns, name)
    async with AsyncExitStack() as stack:
        fetcher = _Fetcher(api, ns, await lookup.competition_of(api, ns, raw), stack)
        for path in await fetcher.fetch(parsed(Submission, raw), directory):
            show(str(path))


async def download_board(api: Api, ns: str, phase: str, top: int | None, directory: Path) -> None:
    """Fetches each ranked entry into a folder of its own. One that cannot be fetched does not stop the others."""
    if directory.exists() and any(directory.iterdir()):  # ranks change, so earlier folders would mislead
        raise CommandError(f"{directory} is not empty. Remove it, or choose another folder with -d.")
    found = await once_analysed(lambda: read_board(api, ns, phase), lambda found: found.board, for_intervals=False)
    tell_about(found.board, found.board.warning, phase)
    rows = [row for row in found.board.rows if row.rank and row.rank <= (top or row.rank)]
    if not rows or not found.board.is_current:
        raise CommandError("Nothing was downloaded.")
    if top and len(rows) > top:
        tell(f"Taking {len(rows)} entries, since several share rank {rows[-1].rank}.")
    elif top and len(rows) < top:
        tell(f"Taking all {len(rows)}: no more are ranked.")
    missing = 0
    async with AsyncExitStack() as stack:
        fetcher = _Fetcher(api, ns, found.competition.name, stack)
        for row, folder in zip(rows, folder_names(rows), strict=True):
            try:
                submission = parsed(Submission, await lookup.require(api, SUBMISSIONS, ns, row.submission))
                await fetcher.fetch(submission, directory / folder)
                show(str(directory / folder))
            except CommandError as error:
                tell(f"Rank {row.rank}, {row.participant}: {error}")
                missing += 1
    if missing:
        raise CommandError(f"{missing} of {len(rows)} entries could not be downloaded.")


def folder_names(rows: Sequence[Row]) -> list[str]:
    """Returns a different name for each row, such as `01-team-red`, that is one path segment on every system."""
    width = len(str(max(row.rank or 0 for row in rows)))
    names: dict[str, None] = {}
    for row in rows:
        words = "-".join(re.findall(r"\w+", normalised_name(row.participant)))[:_NAME_LETTERS]
        name = f"{row.rank:0{width}}-{words or 'participant'}"
        names[f"{name}.{row.submission}" if name in names else name] = None
    return list(names)


class _Fetcher:
    """Fetches submitted files. It starts one transfer pod, and only once a file has to come from the volume."""

    def __init__(self, api: Api, ns: str, competition: str, stack: AsyncExitStack) -> None:
        self._api, self._ns, self._competition, self._stack = api, ns, competition, stack
        self._volume: VolumeClient | None = None

    async def fetch(self, submission: Submission, directory: Path) -> list[Path]:
        """Puts the files in `directory`, and returns them. It replaces nothing, as participants choose the names."""
        is_new = not directory.exists()
        directory.mkdir(parents=True, exist_ok=True)
        try:
            with tempfile.TemporaryDirectory(dir=directory) as scratch:
                (draft := Path(scratch, "draft")).mkdir()
                if files := submission.spec.source.files:
                    _write_inline(submission.name, files, draft)
                elif image := submission.pinned_image:
                    tell(f"{submission.name} is an image, which stays in its registry. {_IMAGE_FILE} has its name.")
                    (draft / _IMAGE_FILE).write_text(f"{image}\n", "utf-8")
                else:
                    _place(*await self._original(submission, Path(scratch)), draft)
                targets = {entry: directory / entry.name for entry in sorted(draft.iterdir())}
                if taken := next((each for each in targets.values() if each.exists() or each.is_symlink()), None):
                    raise CommandError(f"{taken} exists already. Remove it, or choose another folder with -d.")
                return [entry.rename(target) for entry, target in targets.items()]
        finally:
            if is_new and not any(directory.iterdir()):  # an empty folder would look like an empty Submission
                directory.rmdir()

    async def _original(self, submission: Submission, scratch: Path) -> tuple[Path, str]:
        """Downloads the file as it was uploaded or fetched. Returns it, and the name that it was submitted under."""
        source, received = submission.spec.source, submission.status.source
        if not (sha256 := received.sha256 if received else source.upload):
            state = summary(submission.status.json_dict())
            raise CommandError(f"Podium has no copy of the URL of {submission.name}. The Submission is {state}")
        if not self._volume:
            self._volume = await self._stack.enter_async_context(open_volume(self._api, self._ns, self._competition))
        folder, original = volume.upload(volume.Area.SUBMISSIONS, sha256), scratch / volume.ORIGINAL
        with progress_bar(f"Downloading {submission.name}") as advance:
            if not await self._volume.download(f"{folder}/{volume.ORIGINAL}", scratch, advance):
                raise CommandError(
                    f"The file of {submission.name} is not on the volume of {self._competition}. It was never uploaded "
                    "there, or `podium gc` removed it while no Submission named it, or the volume was replaced."
                )
        with original.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != sha256:
                raise CommandError(f"The volume's file of {submission.name} is damaged: it is not what was submitted.")
        if not (filename := (received and received.filename) or source.filename):
            await self._volume.download(f"{folder}/{volume.MANIFEST}", scratch)
            filename = manifest.filename if (manifest := read_manifest(scratch)) else ""
        return original, plain_name(filename)


def _write_inline(name: str, files: dict[str, str], folder: Path) -> None:
    for path, text in files.items():
        target = _inside(folder, path)
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("xb") as file:
                file.write(text.encode(errors="replace"))
        except OSError as error:  # such as two names that differ only in case
            raise CommandError(f"Cannot write {path[:100]!r} of {name}: {error.strerror}.") from error


def _place(original: Path, filename: str, folder: Path) -> None:
    """Gives the file its name. Only a folder that Podium packed is unpacked, and a participant's own archive is not."""
    if filename.endswith(volume.FOLDER_ENDING):
        try:
            unpack(original, unpacked := original.with_name("unpacked"))
        except Failure as failure:
            tell(f"Warning: {filename} is left packed. {' '.join(failure.message.splitlines())}")
        else:
            for entry in unpacked.iterdir():
                entry.rename(folder / entry.name)
            return
    original.rename(_inside(folder, filename))


def _inside(folder: Path, name: str) -> Path:
    """Checks the name as this system reads it. On Windows, a backslash or a drive letter could lead elsewhere."""
    if not (folder / name).resolve().is_relative_to(folder.resolve()):
        raise CommandError(f"{name[:100]!r} would not be a file inside the folder.")
    return folder / name
