"""Tests the parts of export, restore, gc and queue that need no cluster."""

import io
import json
import os
import subprocess
import sys
import tarfile

import pytest
import typer

from podium.api.revision import Revision
from podium.cli.backups.backup import Backup
from podium.cli.backups.garbage import unreferenced
from podium.cli.backups.gc import seconds
from podium.cli.errors import CommandError
from podium.cli.reading import valid_submissions
from podium.cli.references import referenced_names
from podium.cli.submissions.queue import queue_rows
from podium.contract.labels import RESTORING
from podium.contract.reasons import Failure
from podium.contract.volume import Area
from podium.store import uploads
from podium.store.archive import ORGANISER_LIMITS
from podium.store.snapshot import read_snapshot
from podium.store.sweep import collectable, sweep
from tests.unit import builders
from tests.unit.store.test_archive import tarred, unpacked, zipped

A, B, C = (letter * 64 for letter in "abc")
SCORED = {"phase": "main", "state": "Succeeded", "reason": "Scored", "scores": {"score": 3}}
WAITING = {"phase": "main", "state": "Queued", "reason": "Queued"}


def raw(model, **fields):
    return {"kind": type(model).__name__} | model.json_dict() | fields


def submission(name="red-1", status=None, **spec):
    return raw(builders.submission(name, **spec), status=status or {})


def stored(revision):
    return {"kind": "ControllerRevision", "metadata": {"name": revision.name}, "data": revision.json_dict()}


def run_agent(root, verb, stdin=b"", **arguments):
    code = "import sys, pathlib, podium.store.agent as a; sys.exit(a.main(sys.argv[2:], pathlib.Path(sys.argv[1])))"
    command = [sys.executable, "-c", code, root, verb, json.dumps(arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, check=True).stdout


def test_a_volume_is_restored_even_after_an_interruption(tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    for folder in ("data/key/content/empty", "data/.incoming/tmp1", "uploads/organiser/x", "theirs"):
        (old / folder).mkdir(parents=True)
    new.mkdir()
    program, content = "data/key/content/run", os.urandom(3 << 20)
    (old / program).write_bytes(content)
    (old / program).chmod(0o700)
    (old / "uploads/organiser/x/original").hardlink_to(old / program)
    (old / "data/key/content/link").symlink_to("run")
    snapshot = run_agent(old, "save")
    with pytest.raises(subprocess.CalledProcessError):
        run_agent(new, "load", snapshot[: 2 << 20], size=len(snapshot))
    assert not (new / program).exists()
    for _ in range(2):
        run_agent(new, "load", snapshot, size=len(snapshot))
    before, after = ({str(path.relative_to(root)) for path in root.rglob("*")} for root in (old, new))
    empty = {"results", "packages", "uploads/submissions"}
    assert after == before - {"theirs", "data/.incoming", "data/.incoming/tmp1"} | empty
    assert (new / "data/key/content/link").read_bytes() == content
    assert (new / program).samefile(new / "uploads/organiser/x/original")
    assert [(new / name).stat().st_mode & 0o777 for name in (program, "data/key")] == [0o755, 0o775]


@pytest.mark.parametrize(
    "entries",
    [[("other", b"")], [("data/../other", b"")], [("data/up", (tarfile.SYMTYPE, "..")), ("data/up/other", b"")]],
)
def test_a_snapshot_may_write_only_to_podiums_folders(tmp_path, entries):
    with pytest.raises(Failure, match="not in Podium's folders"):
        read_snapshot(tmp_path, io.BytesIO(tarred(entries)))
    assert not (tmp_path / "other").exists()


def test_a_sweep_keeps_what_is_new_recently_reused_or_not_podiums(tmp_path):
    old, again = (uploads.receive(tmp_path, Area.SUBMISSIONS, [data], "a.txt").sha256 for data in (b"1", b"2"))
    for folder in ("data/mine", "data/.incoming/tmpdead", "data/.incoming/tmplive"):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "file").touch()
    for path in tmp_path.rglob("*"):
        os.utime(path, (0, 0))
    folders = list(collectable(tmp_path))
    uploads.find(tmp_path, Area.SUBMISSIONS, again, "a.txt")
    (tmp_path / "data/.incoming/tmplive/file").write_text("more")
    gone = [f"uploads/submissions/{old}", "data/.incoming/tmpdead"]
    assert [name for name, _ in sweep(tmp_path, [*folders, "data/mine"], 3600, True)] == gone
    listed = json.dumps(folders).encode()
    removed = json.loads(run_agent(tmp_path, "remove", listed, size=len(listed), older_than=3600, dry_run=False))
    assert [name for name, _ in removed] == gone
    assert set(json.loads(run_agent(tmp_path, "survey"))) == set(folders) - set(gone)


@pytest.mark.parametrize(("state", "pinned_stays"), [("Running", True), ("Succeeded", False)])
def test_only_folders_that_no_object_refers_to_are_garbage(state, pinned_stays):
    earlier = builders.phase(referenceData={"url": "https://example.org/old.zip"})
    current = builders.phase(referenceData={"upload": A})
    (old_key,), (new_key,) = (phase.spec.staged_keys().values() for phase in (earlier, current))
    ready = builders.competition([{"key": old_key, "origin": "", "reason": "Ready"}])
    revision = builders.revision(earlier, of=ready)
    objects = [
        raw(builders.competition([{"key": "listed", "origin": "", "reason": "Staging"}], title=f"upload:{B.upper()}")),
        raw(current),
        stored(revision),
        submission(status={"state": state, "revision": revision.name, "resultsFolder": "results/restored"}),
        submission("new", phase="gone", source={"upload": C}),
    ]
    kept = ["data/listed", f"data/{new_key}", "data/.incoming/tmp1", "results/restored", "results/uid-new"]
    kept += [f"uploads/organiser/{A}", f"uploads/organiser/{B}", f"uploads/submissions/{C}"]
    garbage = ["data/other", "results/other", f"uploads/submissions/{A}", f"uploads/organiser/{C}"]
    (kept if pinned_stays else garbage).append(f"data/{old_key}")
    assert unreferenced(kept + garbage, objects) == garbage


def test_a_duration_needs_a_unit_unless_it_is_zero():
    assert [seconds(text) for text in ("0", "90s", "1H 30m", "0.5d")] == [0, 90, 5400, 43200]
    with pytest.raises(typer.BadParameter):
        seconds("5")


def test_the_secrets_claims_and_config_maps_of_a_spec_are_found():
    phase = builders.phase(
        referenceData={"secret": {"name": "truth"}},
        inputData={"claim": {"name": "datasets"}},
        scoring={"source": {"configMap": {"name": "scorer"}}},
        pod={"imagePullSecrets": [{"name": "registry"}]},
    )
    names = [referenced_names(kind, [raw(phase)]) for kind in ("Secret", "PersistentVolumeClaim", "ConfigMap")]
    assert names == [["registry", "truth"], ["datasets"], ["scorer"]]


def test_an_export_is_read_back_unless_it_is_damaged(tmp_path):
    backup = Backup([raw(builders.competition()), submission()], builders.NOW)
    with pytest.raises(CommandError, match="has no index"):
        Backup.read(tmp_path)
    (tmp_path / "volume.tar").write_bytes(b"whole")
    backup.write(tmp_path)
    assert Backup.read(tmp_path) == backup
    (tmp_path / "volume.tar").write_bytes(b"cut")
    with pytest.raises(CommandError, match="SHA-256"):
        Backup.read(tmp_path)


def test_revisions_get_the_names_that_the_operator_would_give():
    old = builders.competition()
    new = old.model_copy(update={"metadata": old.metadata.model_copy(update={"uid": "new"})})
    before, after = (builders.revision(*builders.family(), of=owner) for owner in (old, new))
    backup = Backup([raw(old), stored(before)], builders.NOW)
    revisions = backup.revisions(new)
    assert Revision.model_validate(revisions[before.name]["data"]).name == after.name != before.name
    _, status = backup.submission(submission(status={"state": "Failed", "revision": before.name}), revisions)
    assert status["revision"] == revisions[before.name]["metadata"]["name"] == after.name


@pytest.mark.parametrize("rescoring", [False, True])
def test_a_restored_result_is_not_scored_again(rescoring):
    result = {"state": "Succeeded", "reason": "Scored", "message": "", "revision": "old", "runs": [SCORED]}
    under_way = {"state": "Queued", "revision": "new", "runs": [WAITING], "previous": result}
    status = (under_way if rescoring else result) | {"rescore": 1, "scores": {"score": 3}}
    body, status = Backup([raw(builders.competition())], builders.NOW).submission(
        submission(status=status, rescore=2), {}
    )
    (restored,) = valid_submissions([body | {"status": status}])
    assert (restored.is_being_restored, restored.wants_rescore, restored.submitted) == (True, False, builders.NOW)
    assert (status["state"], status["revision"], status["scores"]) == ("Succeeded", "old", {"score": 3})
    assert (restored.status.previous, restored.status.runs[0].scores) == (None, {"score": 3})


def test_unfinished_work_starts_over_from_what_was_fetched():
    old = submission(status={"state": "Running", "source": {"sha256": A}}, source={"url": "https://example.org/a"})
    old["metadata"]["labels"] = {RESTORING: "true"}
    body, status = Backup([raw(builders.competition())], builders.NOW).submission(old, {})
    assert (status, body["metadata"]["labels"], body["spec"]["source"]) == (None, {}, {"upload": A})


def test_the_queue_follows_the_recorded_turns():
    def entry(name, state, run, turn=0):
        status = {"state": state, "competition": "digits", "revision": "r", "runs": [run], "turn": turn}
        return submission(name, status, participant=name[0])

    submissions = [entry("a1", "Running", WAITING | {"job": "job"}, 2), entry("b1", "Succeeded", SCORED, 1)]
    submissions += [entry(name, "Queued", WAITING) for name in ("a2", "b2", "b3", "c1")]
    rows = [(row["submission"], row["position"], row["holding"]) for row in queue_rows(valid_submissions(submissions))]
    assert rows == [("a1", None, 1), ("c1", 1, 0), ("b2", 2, 0), ("a2", 3, 0), ("b3", 4, 0)]


@pytest.mark.parametrize(
    "archive",
    [
        zipped([("a", b"old"), ("b", b"new"), ("a", b"new")]),
        tarred([("a", (tarfile.SYMTYPE, "gone")), ("b", b"new"), ("./a", b"new")]),
        tarred([("a", b"old"), ("b", b"new"), ("a", (tarfile.SYMTYPE, "b"))]),
        tarred([("a", b"new"), ("b", b"new"), ("a", (tarfile.LNKTYPE, "a"))]),
    ],
    ids=["files", "link then file", "file then link", "given twice"],
)
def test_the_last_of_the_repeated_entries_in_an_organisers_archive_is_kept(tmp_path, archive):
    assert unpacked(tmp_path, archive, ORGANISER_LIMITS) == {"a": b"new", "b": b"new"}
