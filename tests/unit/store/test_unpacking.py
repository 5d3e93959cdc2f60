"""Tests the Job that unpacks a stored upload, the transfer pod's part in that, and the volume's reserve."""

import io
import json
import sys
from datetime import UTC, datetime

import pytest

from podium.contract.reasons import Failure
from podium.contract.space import default_reserve
from podium.contract.staging import Share, StagingRequest, StagingResult
from podium.contract.volume import Area
from podium.store import agent, uploads
from podium.store.space import Room
from podium.store.stage import stage
from podium.store.unpacking import ONLY_SMALL
from tests.unit.volumes import MIB, small_volume, zipped

MANY = zipped(files=600, size=10)


def packed(root, data=MANY, filename="a.zip"):
    result = uploads.receive(root, Area.SUBMISSIONS, [data], filename, bounds=ONLY_SMALL)
    return result.sha256


def unpack(root, sha256, **fields):
    request = StagingRequest("submission", upload=sha256, **fields)
    return stage(StagingRequest.loads(request.dumps()), root)


def files(root):
    return len(list(root.glob("uploads/submissions/**/content/*")))


def test_one_phases_refusal_is_not_the_uploads_verdict(tmp_path):
    sha256 = packed(tmp_path)
    assert (unpack(tmp_path, sha256, max_unpacked_bytes=5999).reason, files(tmp_path)) == ("TooLarge", 0)
    assert (unpack(tmp_path, sha256, max_bytes=10).reason, files(tmp_path)) == ("TooLarge", 0)
    result = unpack(tmp_path, sha256, max_unpacked_bytes=6000)
    assert (result.reason, result.unpacked_size, files(tmp_path)) == (None, 6000, 600)
    assert (unpack(tmp_path, sha256, max_unpacked_bytes=5999).reason, files(tmp_path)) == ("TooLarge", 600)


def test_it_reports_a_missing_or_damaged_upload(tmp_path):
    damaged = packed(tmp_path, MANY.replace(b"PK\x03\x04", b"PK\x03\x05").replace(b"PK\x03\x05", b"PK\x03\x04", 1))
    assert [unpack(tmp_path, each).reason for each in ("0" * 64, damaged)] == ["UploadNotFound", "BadArchive"]


def test_it_unpacks_a_file_whose_first_name_was_no_archives(tmp_path):
    assert unpack(tmp_path, packed(tmp_path, filename="a.npz"), filename="a.zip").files == files(tmp_path) == 600


@pytest.mark.parametrize(("short", "reason"), [(0, None), (1, "TooLarge")])
def test_small_files_count_in_the_participants_share_by_their_blocks(tmp_path, short, reason):
    earlier, sha256 = packed(tmp_path, b"12345", "a.bin"), packed(tmp_path)
    share = Share(7 + 5 + len(MANY) + 6000 + 599 * 4096 - short, 7, [earlier, sha256]).shortened()
    assert (unpack(tmp_path, sha256, share=share).reason, files(tmp_path)) == (reason, 0 if reason else 600)


def test_it_stops_at_the_reserve_and_works_once_there_is_room(tmp_path, monkeypatch):
    sha256 = packed(tmp_path, zipped(files=2, size=20 * MIB))
    small_volume(monkeypatch, tmp_path, total=42 * MIB)
    assert (unpack(tmp_path, sha256).reason, files(tmp_path)) == ("VolumeFull", 0)
    small_volume(monkeypatch, tmp_path, total=43 * MIB)
    assert (unpack(tmp_path, sha256).reason, files(tmp_path)) == (None, 2)


def test_the_last_inodes_are_reserved_too(tmp_path, monkeypatch):
    small_volume(monkeypatch, tmp_path, total=MIB, free_inodes=9_999)
    with pytest.raises(Failure, match="reserve"):
        Room(tmp_path).take(1)


def test_the_default_reserve_suits_small_volumes_and_whole_disks():
    assert [default_reserve(size * MIB) // MIB for size in (100, 10 << 10, 4 << 20)] == [5, 512, 512]


def test_the_transfer_pod_tells_the_time_and_leaves_a_large_archive_packed(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(MANY)))
    before, sha256 = datetime.now(UTC).replace(microsecond=0), packed(tmp_path / "elsewhere")
    arguments = {"area": Area.SUBMISSIONS, "sha256": sha256, "filename": "a.zip"}
    for verb, more in (("receive", {"size": len(MANY)}), ("has", {})):
        assert agent.main([verb, json.dumps(arguments | more)], tmp_path) == 0
        result = StagingResult.loads(capsys.readouterr().out)
        assert before <= datetime.fromisoformat(result.received_at) <= datetime.now(UTC)
        assert result.as_source() == {"upload": sha256, "filename": "a.zip", "packed": True}
