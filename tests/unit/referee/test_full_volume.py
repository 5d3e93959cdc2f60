"""Runs the referee on a volume that is nearly full, and on uploads that it cannot read."""

import json
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from podium.api.common import API_VERSION
from podium.cli.main import app
from podium.contract.reasons import Failure
from podium.contract.volume import Area
from podium.referee import run as referee
from podium.referee.submission import find_content
from podium.rules import lifecycle
from podium.store import uploads
from podium.store.unpacking import ONLY_SMALL
from podium.workloads.plans import plan_for
from tests.unit.builders import phase, revision, submission
from tests.unit.volumes import MIB, small_volume, zipped

pytestmark = pytest.mark.usefixtures("this_python_and_no_index")

WRITE = "echo 1 >$PODIUM_OUTPUT/small; head -c {size} /dev/zero >$PODIUM_OUTPUT/large"


@pytest.mark.parametrize(
    ("size", "end", "reason", "kept"),
    [
        (MIB, "true", "Scored", {"logs", "report.json", "output", "predictions"}),
        (3 * MIB, "true", "VolumeFull", {"logs", "report.json"}),
        (3 * MIB, "false", "ScoringFailed", {"logs", "report.json"}),
    ],
)
def test_a_run_saves_all_of_its_output_or_none(write, tmp_path, monkeypatch, size, end, reason, kept):
    def listing(folder):
        saved.update(path.name for path in folder.iterdir())
        return measure(folder)

    saved, measure = set(), referee.saved_bytes
    monkeypatch.setattr(referee, "saved_bytes", listing)
    scoring = f"{WRITE.format(size=size)}; echo score: 1 >$PODIUM_OUTPUT/scores.txt; {end}"
    programs = {"ingestion": WRITE.format(size=1), "scoring": scoring}
    spec = {"competition": "c"} | {role: {"command": ["sh", "-c", script]} for role, script in programs.items()}
    documents = [
        json.dumps({"apiVersion": API_VERSION, "kind": kind, "metadata": {"name": "c"}, "spec": spec})
        for kind, spec in (("Competition", {}), ("Phase", spec))
    ]
    bundle, entry = write("bundle", {"competition.yaml": "\n---\n".join(documents)}), write("entry", {"a": "1"})
    small_volume(monkeypatch, tmp_path / "empty", total=10 * MIB, reserve=8 * MIB)
    status = json.loads(CliRunner().invoke(app, ["run", str(bundle), str(entry), "-o", "json"]).stdout)
    assert (status["reason"], saved, "is full" in status["message"]) == (reason, kept, reason != "Scored")
    assert status["runs"][0]["savedBytes"] // MIB == (reason == "Scored")


def content(root, data, filename, **limits):
    stored = uploads.receive(root, Area.SUBMISSIONS, [data], filename, bounds=ONLY_SMALL)
    pinned = revision(phase())
    admitted = lifecycle.begin(submission(source={"upload": stored.sha256, "filename": filename}), pinned)
    return find_content(replace(plan_for(admitted, pinned, "main"), **limits), root / Area.SUBMISSIONS / stored.sha256)


@pytest.mark.parametrize(
    ("data", "filename", "reason", "words"),
    [
        (b"any", "code.RAR", "BadArchive", "A .rar archive"),
        (b"7z\xbc\xaf\x27\x1c\0\4", "code", "BadArchive", "A .7z archive"),
        (b"Rar!\x1a\x07\0", "code.zip", "BadArchive", "not a zip or tar"),
        (zipped(files=501), "code.zip", "Unpacking", "not been unpacked"),
        (zipped(size=11), "code.zip", "TooLarge", "more than 10 bytes"),
    ],
    ids=["rar", "7z", "renamed", "packed", "large"],
)
def test_an_upload_that_cannot_be_used_fails_with_its_cause(tmp_path, data, filename, reason, words):
    with pytest.raises(Failure, match=words) as failure:
        content(tmp_path, data, filename, max_unpacked_bytes=10, accepts="Code")
    assert failure.value.reason == reason


def test_an_empty_archive_and_a_file_that_stays_whole_are_used(tmp_path):
    assert content(tmp_path, zipped(files=0), "a.zip").path.name == "content"
    assert content(tmp_path, zipped(files=501), "a.npz", max_unpacked_bytes=10).name == "a.npz"
    assert content(tmp_path, b"any", "results.7z").name == "results.7z"
