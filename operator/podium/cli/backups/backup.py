"""The folder that `podium export` writes, and what `podium restore` makes of its objects."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Self

from podium.api.common import stamp
from podium.api.competition import Competition
from podium.api.phase import Phase
from podium.api.revision import Revision
from podium.api.submission import Submission
from podium.cli.errors import CommandError
from podium.cli.reading import parsed, valid_submissions
from podium.cli.references import named
from podium.cli.status import FINAL_STATES, status_of
from podium.cli.terminal import tell
from podium.contract import labels
from podium.contract.objects import Json
from podium.rules import rescoring
from podium.rules.board import board_of
from podium.rules.board_csv import to_csv
from podium.rules.entries import Entry

VERSION = 1
INDEX, OBJECTS, VOLUME, BOARDS = "index.json", "objects.jsonl", "volume.tar", "boards"
RESTORED_FROM = "podium.dev/restored-from"  # tells the objects of an interrupted restore from anyone else's


@dataclass(frozen=True)
class Backup:
    objects: list[Json]
    time: datetime

    def of_kind(self, kind: str) -> list[Json]:
        return [each for each in self.objects if each["kind"] == kind]

    @property
    def competition(self) -> Json:
        return self.of_kind("Competition")[0]

    @property
    def identity(self) -> str:
        return f"{self.competition['metadata']['uid']}@{stamp(self.time)}"

    def needs(self, kind: str) -> list[str]:
        return named(kind, [self.competition, *self.of_kind("Phase")])

    def write_boards(self, folder: Path) -> None:
        competition = parsed(Competition, self.competition)
        phases = [parsed(Phase, each) for each in self.of_kind("Phase")]
        entries = [Entry.of(each) for each in valid_submissions(self.of_kind("Submission"))]
        (folder / BOARDS).mkdir(parents=True, exist_ok=True)
        for phase in phases:
            if (board := board_of(phase, competition, phases, entries)).columns:
                if board.warning:
                    tell(f"Warning: in the board of {phase.name}: {board.warning}")
                (folder / BOARDS / f"{phase.name}.csv").write_bytes(to_csv(board).encode())
                _write_json(folder / BOARDS / f"{phase.name}.json", [row.json_dict() for row in board.rows])

    def write(self, folder: Path) -> None:
        """Call it once the volume's file is there: the index marks the export as complete."""
        with (folder / OBJECTS).open("wb") as file:
            file.writelines(f"{json.dumps(each)}\n".encode() for each in self.objects)
        sources = status_of(self.competition).get("sources", [])
        index = {
            "version": VERSION,
            "competition": self.competition["metadata"]["name"],
            "time": stamp(self.time),
            "files": {name: _sha256(folder / name) for name in (OBJECTS, VOLUME)},
            "notExported": {kind: self.needs(kind) for kind in ("Secret", "PersistentVolumeClaim")},
            "sources": [{key: each.get(key) for key in ("key", "origin", "sha256", "size")} for each in sources],
            "submissions": {each["metadata"]["name"]: _provenance(each) for each in self.of_kind("Submission")},
        }
        _write_json(folder / INDEX, index)

    @classmethod
    def read(cls, folder: Path) -> Self:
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

    def fresh(self, old: Json, held: bool = False) -> Json:
        """An object as it is created again: without its status, and all that tied it to the old cluster."""
        own = {key: value for key, value in old["metadata"].get("labels", {}).items() if key != labels.RESTORING}
        metadata = {
            "name": old["metadata"]["name"],
            "labels": own | ({labels.RESTORING: "true"} if held else {}),
            "annotations": old["metadata"].get("annotations", {}) | {RESTORED_FROM: self.identity},
        }
        return {key: value for key, value in old.items() if key != "status"} | {"metadata": metadata}

    def revisions(self, owner: Competition) -> dict[str, Json]:
        """By old name. A name is a digest that covers the owner, and a rescore compares names to see what changed."""
        made = {}
        for old in self.of_kind("ControllerRevision"):
            changes = {"competition_uid": owner.metadata.uid, "volume": owner.status.volume}
            revision = parsed(Revision, old["data"]).model_copy(update=changes)
            body = self.fresh(old) | {"data": revision.json_dict()}
            body["metadata"] |= {"name": revision.name, "ownerReferences": [revision.owner]}
            made[old["metadata"]["name"]] = body
        return made

    def submission(self, old: Json, revisions: Mapping[str, Json]) -> tuple[Json, Json | None]:
        """What to create, and the status to give it. One that had not ended gets none, and runs."""
        status = dict(status_of(old))
        if status.get("previous"):
            status = rescoring.roll_back(parsed(Submission, old), self.time).status.json_dict()
        final = status.get("state") in FINAL_STATES
        spec = {"submittedAt": old["metadata"]["creationTimestamp"]} | old["spec"]
        spec["rescore"] = status.get("rescore", 0) if final else 0
        if not final and "url" in spec["source"] and (received := status.get("source")):
            # What the address serves today may not be what was submitted.
            source = {"upload": received["sha256"], "filename": received.get("filename")}
            spec["source"] = {key: value for key, value in source.items() if value}
        for key in ("revision", "scoredRevision"):
            if status.get(key) in revisions:
                status[key] = revisions[status[key]]["metadata"]["name"]
        return self.fresh(old, held=final) | {"spec": spec}, status if final else None


def _provenance(submission: Json) -> Json:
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
