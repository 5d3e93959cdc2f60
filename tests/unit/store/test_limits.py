"""Tests the default limits under a memory cap: input past a limit is refused, and input below it streams."""

import socket
import struct
import subprocess
import sys
import tarfile
import threading
import zipfile
from contextlib import contextmanager, suppress

import pytest

from podium.contract.reasons import Failure, Reason
from podium.contract.staging import StagingRequest
from podium.store import web
from podium.store.limits import GIB, ORGANISER_LIMITS, SUBMISSION_LIMITS
from podium.store.stage import stage
from tests.unit.store.test_archive import tarred, zipped

MIB = 2**20
CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (128 << 20, 128 << 20))
from pathlib import Path
from podium.contract.reasons import Failure
from podium.contract.volume import Area
from podium.referee import scores, trees
from podium.store import archive, disk, documents, metadata, uploads
path = Path(sys.argv[1])
try:
    {call}
except (Failure, documents.DocumentError) as refusal:
    print(getattr(refusal, "reason", "DocumentError"), refusal)
"""
UNPACK = "archive.unpack(path, path.parent / 'out')"
UNPACK_DATASET = "archive.unpack(path, path.parent / 'out', archive.ORGANISER_LIMITS)"
READ_YAML = "metadata.commands(path)"
READ_SCORES = "scores.read(trees.Tree(path.parent), [], [])"


def run_capped(call, path):
    process = subprocess.run([sys.executable, "-c", CAPPED.format(call=call), path], capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return process.stdout


def tar_header(size):
    entry = tarfile.TarInfo("large")
    entry.size = size
    return entry.tobuf()


def zip_listing(count, size=0):
    """Returns a zip whose index lists one entry `count` times, with the given size."""
    one = zipped([("a", b"")])
    start, end = one.index(b"PK\x01\x02"), one.index(b"PK\x05\x06")
    index = (one[start : start + 24] + struct.pack("<L", size) + one[start + 28 : end]) * count
    return one[:start] + index + struct.pack("<4s4H2LH", b"PK\x05\x06", 0, 0, 1, 1, len(index), start, 0)


def aliases(first, line):
    return "\n".join([f"a0: &a0 {first}", *(f"a{n + 1}: &a{n + 1} {line.replace('N', str(n))}" for n in range(60))])


# A number stands for a sparse file of that size.
PAST_A_LIMIT = {
    "archive size": (UNPACK, lambda: 16 * GIB + 1, "TooLarge", "larger than 16 GiB"),
    "unpacked tar": (UNPACK, lambda: tar_header(32 * GIB + 1), "TooLarge", "more than 32 GiB"),
    "unpacked zip": (UNPACK, lambda: zip_listing(11, 3 * GIB), "TooLarge", "more than 32 GiB"),
    "file count": (UNPACK, lambda: zip_listing(200_001), "TooLarge", "more than 200,000 files"),
    "zip index": (UNPACK, lambda: zip_listing(1_800_000), "TooLarge", "list of files is too long"),
    "nesting": (UNPACK, lambda: tarred([("a/" * 64 + "a", b"")]), "TooLarge", "more than 64 deep"),
    "dataset size": (UNPACK_DATASET, lambda: 1024 * GIB + 1, "TooLarge", "larger than 1 TiB"),
    "unpacked dataset": (UNPACK_DATASET, lambda: tar_header(2048 * GIB + 1), "TooLarge", "more than 2 TiB"),
    "YAML size": (READ_YAML, lambda: GIB, "DocumentError", "limit of 4 MiB"),
    "YAML nesting": (READ_YAML, lambda: b"[" * MIB, "DocumentError", "nested over 50 deep"),
    "YAML aliases": (READ_YAML, lambda: aliases("[1]", "[*aN, *aN]").encode(), "DocumentError", "over 200,000"),
    "YAML merges": (READ_YAML, lambda: aliases("{a: 1}", "{<<: [*aN, *aN]}").encode(), "DocumentError", "over 200,000"),
    "scores size": (READ_SCORES, lambda: GIB, "NoScores", "limit of 16 MiB"),
    "scores aliases": (
        READ_SCORES,
        lambda: ("{" + aliases("[1]", "[*aN, *aN]").replace("\n", ", ") + "}").encode(),
        "NoScores",
        "over 200,000",
    ),
}


@pytest.mark.parametrize("case", PAST_A_LIMIT)
def test_past_a_limit_the_refusal_is_clear_and_needs_little_memory(tmp_path, case):
    call, make, reason, words = PAST_A_LIMIT[case]
    path, content = tmp_path / "scores.txt", make()
    with path.open("wb") as file:
        file.truncate(content) if isinstance(content, int) else file.write(content)
    output = run_capped(call, path)
    path.unlink()
    assert output.startswith(reason) and words in output, output
    assert not list(tmp_path.glob("out/*"))


def test_the_limits_are_above_what_users_bring():
    assert SUBMISSION_LIMITS.archive_bytes > 4e9 and ORGANISER_LIMITS.archive_bytes > 20e9


@pytest.mark.parametrize("ending", ["zip", "tar.gz"])
def test_memory_is_flat_at_ten_times_the_size(tmp_path, ending):
    call = (
        "result = uploads.receive(path.parent, Area.SUBMISSIONS, disk.chunks_of(path.open('rb')), path.name); "
        "print(result.files, Path('/proc/self/status').read_text().split('VmHWM:')[1].split()[0])"
    )

    def peak_bytes(size):
        folder = tmp_path / str(size)
        folder.mkdir()
        zeros, packed = folder / "zeros", folder / f"entry.{ending}"
        with zeros.open("wb") as file:
            file.truncate(size)
        if ending == "zip":
            with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                archive.write(zeros, "zeros")
        else:
            with tarfile.open(packed, "w:gz", compresslevel=1) as archive:
                archive.add(zeros, "zeros")
        files, kibibytes = map(int, run_capped(call, packed).split())
        [unpacked] = folder.glob("uploads/*/*/content/zeros")
        assert (files, unpacked.stat().st_size) == (1, size)
        unpacked.unlink()
        return kibibytes << 10

    assert peak_bytes(150 * MIB) < peak_bytes(15 * MIB) + 4 * MIB


@contextmanager
def one_reply_server(answer):
    """Yields the URL of a loopback server that sends these bytes once, and then waits for the client to hang up."""

    def serve():
        with suppress(OSError), server.accept()[0] as client:
            client.settimeout(30)
            client.recv(1 << 16)
            client.sendall(answer)
            client.recv(1)

    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(30)
        thread = threading.Thread(target=serve)
        thread.start()
        yield f"http://127.0.0.1:{server.getsockname()[1]}/entry.zip"
        thread.join()


@pytest.mark.parametrize(
    ("headers", "body", "reason", "words"),
    [
        ("Content-Length: 1000", 10, "DownloadFailed", "sent nothing for"),
        (f"Content-Length: {16 * GIB + 1}", 0, "TooLarge", "limit of 1 MiB"),
        ("Connection: close", 8 * MIB, "TooLarge", "limit of 1 MiB"),
    ],
    ids=["stalls", "announces too much", "sends too much unannounced"],
)
def test_a_download_that_stalls_or_is_too_large_is_stopped(tmp_path, monkeypatch, headers, body, reason, words):
    monkeypatch.setattr(web, "RETRY_PAUSES", ())
    monkeypatch.setattr(web, "STALL_SECONDS", 1 if reason == "DownloadFailed" else 30)
    with one_reply_server(f"HTTP/1.1 200 OK\r\n{headers}\r\n\r\n".encode() + bytes(body)) as url:
        result = stage(StagingRequest("submission", url=url, max_bytes=MIB, allowed_hosts=["127.0.0.1"]), tmp_path)
    assert result.reason == reason and words in result.message, result
    assert not list(tmp_path.rglob("original"))


PUBLIC = "8.8.8.8"


@pytest.mark.parametrize(
    ("answers", "reason", "dialled"),
    [
        ([["10.0.0.1"]], Reason.URL_NOT_ALLOWED, []),
        ([[PUBLIC, "fd00::1"]], Reason.URL_NOT_ALLOWED, []),
        ([[PUBLIC], ["10.0.0.1"]], Reason.URL_NOT_ALLOWED, [PUBLIC]),
        ([[PUBLIC], [PUBLIC]], Reason.DOWNLOAD_FAILED, [PUBLIC, PUBLIC]),
    ],
    ids=["private", "partly private", "private on the second try", "public"],
)
def test_only_an_address_that_passed_the_check_is_dialled(monkeypatch, answers, reason, dialled):
    """Both the look-up and the connection are stand-ins, so nothing is sent."""
    pending, seen = iter(answers), []

    def dial(address, _timeout):
        seen.append(address[0])
        raise ConnectionRefusedError

    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: [(0, 0, 0, "", (one, 80)) for one in next(pending)])
    monkeypatch.setattr(socket, "create_connection", dial)
    monkeypatch.setattr(web, "RETRY_PAUSES", (0,))
    with pytest.raises(Failure) as caught:
        web.download("http://files.test/entry.zip", list, MIB, allowed_hosts=[])
    assert (caught.value.reason, seen) == (reason, dialled)


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_tiny_zip_that_unpacks_to_more_than_the_memory_streams(tmp_path, method):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", method) as archive, archive.open("zeros", "w") as entry:
        for _ in range(140):
            entry.write(bytes(MIB))
    assert run_capped(UNPACK, tmp_path / "a.zip") == ""
    assert (tmp_path / "out/zeros").stat().st_size == 140 * MIB
    (tmp_path / "out/zeros").unlink()


def test_an_lzma_dictionary_is_bounded(tmp_path):
    data = zipped([("a", b"a" * 2000)], method=zipfile.ZIP_LZMA)
    data = data.replace(struct.pack("<BL", 0x5D, 8 * MIB), struct.pack("<BL", 0x5D, GIB))
    (tmp_path / "small.zip").write_bytes(data)
    assert run_capped(UNPACK, tmp_path / "small.zip") == ""
    (tmp_path / "large.zip").write_bytes(data.replace(struct.pack("<L", 2000), struct.pack("<L", GIB)))
    (tmp_path / "out/a").unlink()
    assert "TooLarge The zip's LZMA dictionary is larger than 64 MiB" in run_capped(UNPACK, tmp_path / "large.zip")
