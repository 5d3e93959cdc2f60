"""Tests the storing of uploads, and the transfer pod's commands."""

import errno
import hashlib
import io
import json
import os
import shutil
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from podium.contract.reasons import Failure, Reason
from podium.contract.staging import StagingResult
from podium.contract.volume import Area
from podium.store import disk
from podium.store.folders import extract_tar, pack_folder
from podium.store.logs import read_logs
from podium.store.uploads import plain_name, read_manifest, receive

with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
    archive.writestr(zipfile.ZipInfo("top/model.py"), "pass")
ZIP = buffer.getvalue()
DIGEST = hashlib.sha256(ZIP).hexdigest()


def stored(root, data, filename, **options):
    result = receive(root, Area.SUBMISSIONS, [data], filename, **options)
    return result, root / Area.SUBMISSIONS / result.sha256


@pytest.mark.parametrize("made_by_kubelet", ["", DIGEST, f"{DIGEST}/content"])
def test_an_archive_is_stored_and_unpacked(tmp_path, made_by_kubelet):
    (tmp_path / Area.SUBMISSIONS / made_by_kubelet).mkdir(parents=True)
    result, folder = stored(tmp_path, ZIP, "m.zip")
    assert (
        result
        == read_manifest(folder)
        == StagingResult(sha256=DIGEST, filename="m.zip", size=len(ZIP), files=1, unpacked_size=4)
    )
    assert (folder / "original").read_bytes() == ZIP
    assert (folder / "content/top/model.py").read_text() == "pass"


def test_the_same_bytes_can_be_uploaded_concurrently(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda name: stored(tmp_path, ZIP, name), ["a.zip", "b.npz"] * 8))
    assert [result.filename for result, _ in results] == ["a.zip", "b.npz"] * 8
    assert (results[0][1] / "content/top/model.py").read_text() == "pass"
    assert not list((tmp_path / Area.SUBMISSIONS / ".incoming").iterdir())


def test_an_upload_is_unpacked_when_it_is_sent_again_under_an_archives_name(tmp_path):
    _, folder = stored(tmp_path, ZIP, "m.npz")
    assert not (folder / "content").exists()
    stored(tmp_path, ZIP, "m.zip")
    assert (folder / "content/top/model.py").exists()
    assert read_manifest(folder).filename == "m.npz"


@pytest.mark.parametrize("names", [("x.zip", "x.txt"), ("x.txt", "x.zip")])
def test_bytes_are_a_bad_archive_only_under_an_archives_name(tmp_path, names):
    expected = {"x.zip": "BadArchive", "x.txt": None}
    for name in names:
        result, folder = stored(tmp_path, b"3.14", name)
        assert result.reason == expected[name]
    assert {name: read_manifest(folder, name).reason for name in names} == expected
    assert sorted(os.listdir(folder)) == ["manifest.json", "original"]


def full_disk():
    yield b"x"
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize(
    ("chunks", "options", "reason"),
    [
        ([b"abc"], {"max_bytes": 2}, Reason.TOO_LARGE),
        ([b"abc"], {"expected_sha256": DIGEST}, Reason.CHECKSUM_MISMATCH),
        (full_disk(), {}, Reason.VOLUME_FULL),
    ],
)
def test_a_failure_leaves_nothing(tmp_path, chunks, options, reason):
    with pytest.raises(Failure) as caught:
        receive(tmp_path, Area.SUBMISSIONS, chunks, "x", **options)
    assert caught.value.reason == reason
    assert [path.name for path in (tmp_path / Area.SUBMISSIONS).rglob("*")] == [".incoming"]


def test_abandoned_drafts_are_looked_for_once_an_hour_and_not_by_each_upload(tmp_path, monkeypatch):
    def left_by_an_upload_at(now):
        monkeypatch.setattr(disk.time, "time", lambda: now)
        receive(tmp_path, Area.SUBMISSIONS, [b"1"], "x")
        return [path.name for path in draft.parent.iterdir()]

    (draft := tmp_path / Area.SUBMISSIONS / disk.INCOMING / "tmpdead").mkdir(parents=True)
    os.utime(draft, (1, 1))
    assert [left_by_an_upload_at(disk.ABANDONED_SECONDS + later) for later in (0, 9, 3600)] == [["tmpdead"]] * 2 + [[]]


@pytest.mark.parametrize(
    ("given", "name"),
    [
        ("../a.csv", "a.csv"),
        ("C:\\x\\é.zip", "é.zip"),
        ("..", "file"),
        ("a\n\udcff", "a__"),
        ("é" * 200 + ".zip", "é" * 123 + ".zip"),
    ],
    ids=range(5),
)
def test_a_file_name_becomes_one_safe_path_segment(given, name):
    assert plain_name(given) == name


def test_a_folder_packs_reproducibly(tmp_path):
    folder = tmp_path / "model"
    for name in ("run.py", "lib/a.py", ".git/HEAD", "lib/__pycache__/a.pyc"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name)
    (folder / "link.py").symlink_to("run.py")
    os.link(folder / "run.py", folder / "twin.py")
    assert pack_folder(folder, tmp_path / "1.tar") == 4
    os.utime(folder / "run.py", (1, 1))
    pack_folder(folder / "lib/..", tmp_path / "2.tar")
    assert (tmp_path / "1.tar").read_bytes() == (tmp_path / "2.tar").read_bytes()
    result, upload = stored(tmp_path, (tmp_path / "1.tar").read_bytes(), "model.tar")
    assert (result.files, (upload / "content/model/link.py").read_text()) == (4, "run.py")

    (folder / "loop").symlink_to(".")
    with pytest.raises(Failure, match="loop"):
        pack_folder(folder, tmp_path / "3.tar")


def agent(root, verb, **arguments):
    code = "import sys, pathlib, podium.store.agent as a; sys.exit(a.main(sys.argv[2:], pathlib.Path(sys.argv[1])))"
    command = [sys.executable, "-c", code, root, verb, json.dumps(arguments)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def test_the_agent_receives_without_stdin_closing_and_sends_back(tmp_path):
    upload = {"area": Area.SUBMISSIONS, "sha256": DIGEST, "filename": "-m.zip"}
    assert agent(tmp_path, "has", **upload).communicate() == (b"", b"")
    with agent(tmp_path, "receive", size=len(ZIP), **upload) as process:
        process.stdin.write(ZIP)
        process.stdin.flush()
        assert process.wait(60) == 0
    assert StagingResult.loads(agent(tmp_path, "has", **upload).communicate()[0]).sha256 == DIGEST
    tar, _ = agent(tmp_path, "send", path=f"{Area.SUBMISSIONS}/{DIGEST}/content").communicate()
    assert extract_tar(io.BytesIO(tar), tmp_path / "back") == 1
    assert (tmp_path / "back/top/model.py").read_text() == "pass"


def test_the_agent_reports_a_failure(tmp_path):
    process = agent(tmp_path / "volume", "send", path="..")
    stdout, stderr = process.communicate()
    assert (process.returncode, stdout, StagingResult.loads(stderr).message) == (1, b"", "'..' is not on the volume.")


def test_the_agent_follows_logs_until_told_to_stop(tmp_path):
    (tmp_path / "run/logs").mkdir(parents=True)
    (tmp_path / "run/logs/scoring.stderr").write_bytes(b"one\r\ntw")
    with agent(tmp_path, "logs", path="run", follow=True) as process:
        assert json.loads(process.stdout.readline()) == ["scoring", "stderr", "one"]
        with (tmp_path / "run/logs/scoring.stderr").open("ab") as log:
            log.write(b"o\xff")
        assert json.loads(process.communicate(b"\n", 60)[0]) == ["scoring", "stderr", "two\ufffd"]


def test_following_logs_ends_when_the_report_appears(tmp_path):
    def finish():
        (tmp_path / "logs").mkdir()
        (tmp_path / "logs/ingestion.stdout").write_text("a\nb")
        (tmp_path / "report.json").touch()
        return True

    assert [line for _, _, line in read_logs(tmp_path, finish)] == ["a", "b"]


def test_a_zip_that_an_earlier_release_could_not_read_is_unpacked_when_it_is_sent_again(tmp_path):
    result, folder = stored(tmp_path, ZIP, "entry.zip")
    shutil.rmtree(folder / "content")
    refused = "The zip uses an unsupported compression method. Make it again with Deflate, or make a tar.\n'a'"
    (folder / "manifest.json").write_text(replace(result, reason="BadArchive", message=refused, files=0).dumps())
    assert stored(tmp_path, ZIP, "entry.zip")[0] == read_manifest(folder) == result
    assert (folder / "content/top/model.py").read_text() == "pass"
