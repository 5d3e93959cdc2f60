"""Writes and reads the folder of an export, and turns its objects into those that a restore creates."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Self

from podium.api.common import stamp
from podium.api.competition import Competition
from podium.api.leaderboard import Row
from podium.api.revision import Revision
from podium.api.submission import Submission
from podium.cli.errors import CommandError
from podium.cli.phases import phases_in
from podium.cli.reading import disqualified_in, parsed, valid_submissions
from podium.cli.references import referenced_names
from podium.cli.status import FINAL_STATES, status_of
from podium.cli.terminal import tell
from podium.contract import labels, recreation
from podium.contract.objects import Json
from podium.rules import case_notes, rescoring
from podium.rules.board import board_of
from podium.rules.board_answers import rows_json, with_answers
from podium.rules.board_csv import to_csv
from podium.rules.entries import Entry

VERSION = 1
INDEX, OBJECTS, VOLUME, BOARDS = "index.json", "objects.jsonl", "volume.tar", "boards"
RESTORED_FROM = recreation.RESTORED_FROM  # marks a restore's objects, so that a repeat recognises them
_RESTORE_LABELS = (labels.RESTORING, recreation.VELERO_RESTORE, recreation.SUBMITTED)


@dataclass(frozen=True)
class Backup:
    """A Backup holds a Competition's objects as they were at one time."""

    objects: list[Json]
    time: datetime

    def of_kind(self, kind: str) -> list[Json]:
        return [raw for raw in self.objects if raw["kind"] == kind]

    @property
    def competition(self) -> Json:
        return self.of_kind("Competition")[0]

    @property
    def phase_names(self) -> list[str]:
        return [raw["metadata"]["name"] for raw in self.of_kind("Phase")]

    @property
    def identity(self) -> str:
        """Returns a text that tells this export from any other."""
        return f"{self.competition['metadata']['uid']}@{stamp(self.time)}"

    def referenced(self, kind: str) -> list[str]:
        """Returns the names of the objects of this kind that the Competition and its Phases refer to."""
        return referenced_names(kind, [self.competition, *self.of_kind("Phase")])

    def write_boards(self, folder: Path) -> None:
        """Writes each leaderboard as CSV and as JSON."""
        competition = parsed(Competition, self.competition)
        phases = phases_in([self.competition, *self.of_kind("Phase")])
        entries, stored = [], {}
        for submission in valid_submissions(self.of_kind("Submission")):
            entries.append(Entry.of(submission))
            stored[submission.name] = submission.spec.phase, submission.spec.answers
        disqualified = disqualified_in(self.of_kind("Participant"), competition.name)
        (folder / BOARDS).mkdir(parents=True, exist_ok=True)
        for phase in phases:
            if (board := board_of(phase, competition, phases, entries, disqualified=disqualified)).columns:
                for warning in filter(None, [board.warning, *case_notes.notes(board, for_organiser=True)]):
                    tell(f"Warning: in the board of {phase.name}: {warning}")
                if board.rows and not board.is_current:  # the files have no place to say so
                    tell(f"Warning: the board of {phase.name} is written with no rows. Export again in a moment.")
                    board = replace(board, rows=[])
                board = with_answers(board, phase, phases, stored.__getitem__, everything=True)
                (folder / BOARDS / f"{phase.name}.csv").write_bytes(to_csv(board).encode())
                _write_json(folder / BOARDS / f"{phase.name}.json", rows_json(board, Row.json_dict))

    def write(self, folder: Path) -> None:
        """Writes the objects and the index. Call it after saving the volume: the index marks the export complete."""
        with (folder / OBJECTS).open("wb") as file:
            file.writelines(f"{json.dumps(raw)}\n".encode() for raw in self.objects)
        sources = status_of(self.competition).get("sources", [])
        index = {
            "version": VERSION,
            "competition": self.competition["metadata"]["name"],
            "time": stamp(self.time),
            "files": {name: _sha256(folder / name) for name in (OBJECTS, VOLUME)},
            "notExported": {kind: self.referenced(kind) for kind in ("Secret", "PersistentVolumeClaim")},
            "sources": [{key: source.get(key) for key in ("key", "origin", "sha256", "size")} for source in sources],
            "submissions": {raw["metadata"]["name"]: _provenance(raw) for raw in self.of_kind("Submission")},
        }
        _write_json(folder / INDEX, index)

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Reads an export, after checking its version and digests."""
        if not (folder / INDEX).is_file():
            raise CommandError(f"{folder} has no {INDEX}. Give the folder of a `podium export` that finished.")
        try:
            index = json.loads((folder / INDEX).read_bytes())
            if index["version"] != VERSION:
                raise CommandError(f"The export has version {index['version']}. Use the podium that wrote it.")
            digests = {name: index["files"][name] for name in (OBJECTS, VOLUME)}
            time = datetime.fromisoformat(index["time"])
        except (ValueError, KeyError, TypeError) as error:
            raise CommandError(f"{folder / INDEX} is not the index of an export: {error}") from error
        for name, digest in digests.items():
            if _sha256(folder / name) != digest:
                raise CommandError(f"{folder / name} does not have the SHA-256 in {INDEX}. Copy the export again.")
        with (folder / OBJECTS).open("rb") as file:
            return cls([json.loads(line) for line in file if line.strip()], time)

    def manifest(self, old: Json, restoring: bool = False) -> Json:
        """Returns the object to create: without its status, and without what tied it to the old cluster."""
        kept_labels = {
            key: value for key, value in old["metadata"].get("labels", {}).items() if key not in _RESTORE_LABELS
        }
        metadata = {
            "name": old["metadata"]["name"],
            "labels": kept_labels | ({labels.RESTORING: "true"} if restoring else {}),
            "annotations": old["metadata"].get("annotations", {}) | {RESTORED_FROM: self.identity},
        }
        return {key: value for key, value in old.items() if key != "status"} | {"metadata": metadata}

    def revisions(self, owner: Competition) -> dict[str, Json]:
        """Returns the ControllerRevisions to create, by their old names.

        They get new names, because a name is a digest that covers the owner, and a rescore compares names for changes.
        """
        by_old_name = {}
        for old in self.of_kind("ControllerRevision"):
            changes = {"competition_uid": owner.metadata.uid, "volume": owner.status.volume}
            revision = parsed(Revision, old["data"]).model_copy(update=changes)
            body = self.manifest(old) | {"data": revision.json_dict()}
            body["metadata"] |= {"name": revision.name, "ownerReferences": [revision.owner]}
            by_old_name[old["metadata"]["name"]] = body
        return by_old_name

    def submission(self, old: Json, revisions: Mapping[str, Json]) -> tuple[Json, Json | None]:
        """Returns the Submission to create and the status to give it. An unfinished one gets none, and runs again."""
        status = dict(status_of(old))
        if status.get("previous"):
            status = rescoring.roll_back(parsed(Submission, old), self.time).status.json_dict()
        final = status.get("state") in FINAL_STATES
        times = [stamp(valid.submitted) for valid in valid_submissions([old])]
        spec = {"submittedAt": times[0] if times else old["metadata"]["creationTimestamp"]} | old["spec"]
        spec["rescore"] = status.get("rescore", 0) if final else 0
        if not final and "url" in spec["source"] and (received := status.get("source")):
            # Use the stored download, because the URL may serve something else by now.
            source = {"upload": received["sha256"], "filename": received.get("filename")}
            spec["source"] = {key: value for key, value in source.items() if value}
        if not final and (image := status.get("image")):  # likewise, its tag may have moved
            spec["source"] = {"image": f"{image['repository']}@{image['digest']}"}
        for key in ("revision", "scoredRevision"):
            if status.get(key) in revisions:
                status[key] = revisions[status[key]]["metadata"]["name"]
        return self.manifest(old, restoring=final) | {"spec": spec}, status if final else None


def _provenance(submission: Json) -> Json:
    """Returns the digests, revision and images that gave the Submission its result."""
    status = status_of(submission)
    runs = status.get("previous", status).get("runs", [])
    return {
        "sha256": status.get("source", {}).get("sha256") or submission["spec"]["source"].get("upload"),
        "revision": status.get("scoredRevision"),
        "runs": [
            {"phase": run["phase"], **{part: run.get(part, {}) for part in ("images", "digests")}} for run in runs
        ],
    }


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _write_json(path: Path, data: object) -> None:
    path.write_text(json.dumps(data, indent=2) + "\n", encoding="utf-8")
