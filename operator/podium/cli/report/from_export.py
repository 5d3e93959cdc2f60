"""Reads what a report needs from the folder of an export."""

import tarfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from shutil import copyfile, copyfileobj

from podium.api.competition import Competition
from podium.cli.backups.backup import VOLUME, Backup
from podium.cli.errors import CommandError
from podium.cli.phases import phases_in
from podium.cli.reading import parsed
from podium.cli.report.records import Records
from podium.contract.cases import is_cases_file
from podium.contract.volume import OUTPUT


def read_records(export: Path, phase: str) -> Records:
    backup = Backup.read(export)
    phases = {each.name: each for each in phases_in([backup.competition, *backup.of_kind("Phase")])}
    if phase not in phases:
        raise CommandError(f"There is no Phase {phase} in {export}. It has: {', '.join(sorted(phases)) or 'none'}")
    records = Records(phases[phase], parsed(Competition, backup.competition), list(phases.values()))
    records.add_submissions(backup.of_kind("Submission"))
    records.add_participants(backup.of_kind("Participant"))
    return records


def copy_cases(export: Path, runs: list[str], dest: Path) -> None:
    """Copies the cases files of these runs' folders into `dest`, laid out like the volume.

    A hard link has no bytes of its own. Only if there is one are the tar's headers read again, to find them.
    """
    wanted, links = set(runs), defaultdict(list)
    try:
        for archive, member in _members(export / VOLUME):
            run, _, name = member.name.rpartition(f"/{OUTPUT}/")
            if run in wanted and is_cases_file(name):
                if member.isreg():
                    _copy(archive, member, [dest / member.name])
                elif member.islnk():
                    links[member.linkname].append(dest / member.name)
        for archive, member in _members(export / VOLUME) if links else ():
            if member.isreg() and member.name in links:
                _copy(archive, member, links[member.name])
    except tarfile.TarError as error:
        raise CommandError(f"{export / VOLUME} cannot be read: {error}. Export again.") from error


def _members(path: Path) -> Iterator[tuple[tarfile.TarFile, tarfile.TarInfo]]:
    """Goes through the tar with flat memory, and skips the bytes that nobody reads."""
    with tarfile.open(path, "r:", encoding="utf-8") as archive:
        while member := archive.next():
            yield archive, member
            archive.members.clear()  # type: ignore[attr-defined]


def _copy(archive: tarfile.TarFile, member: tarfile.TarInfo, paths: list[Path]) -> None:
    source = archive.extractfile(member)
    assert source, "it is a regular file"
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
    with paths[0].open("wb") as file:
        copyfileobj(source, file)
    for path in paths[1:]:
        copyfile(paths[0], path)
