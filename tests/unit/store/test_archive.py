"""Tests the unpacking of zip and tar files."""

import gzip
import io
import stat
import struct
import tarfile
import tempfile
import tracemalloc
import warnings
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from podium.contract.reasons import Failure, Reason
from podium.store.archive import ORGANISER_LIMITS, SUBMISSION_LIMITS, is_archive, top_folder, unpack, unpack_inner_zips


def zipped(entries, mode=0o100600, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive, warnings.catch_warnings(action="ignore"):
        for name, data in entries:
            info = zipfile.ZipInfo(name)
            info.external_attr = mode << 16
            archive.writestr(info, data, method)
    return buffer.getvalue()


def tarred(entries, mode=0o600, compression=""):
    """Returns a tar of the entries. Each is (name, bytes) or (name, (type, link target))."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}") as archive:
        for name, data in entries:
            info = tarfile.TarInfo(name)
            info.mode = mode
            if isinstance(data, tuple):
                info.type, info.linkname = data
                data = b""
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return buffer.getvalue()


def unpacked(folder, data, limits=SUBMISSION_LIMITS):
    (folder / "archive").write_bytes(data)
    count = unpack(folder / "archive", folder / "out", limits)
    files = {str(p.relative_to(folder / "out")): p.read_bytes() for p in (folder / "out").rglob("*") if p.is_file()}
    assert count == len(files)
    return files


def refusal(folder, data, limits=SUBMISSION_LIMITS):
    with pytest.raises(Failure) as caught:
        unpacked(folder, data, limits)
    return caught.value


ONE_FILE = [("a.txt", b"a" * 2000)]
TWO_FILES = [*ONE_FILE, ("b/c.txt", b"c")]
PACKERS = {
    "zip": zipped,
    "bzip2 zip": lambda entries: zipped(entries, method=zipfile.ZIP_BZIP2),
    "LZMA zip": lambda entries: zipped(entries, method=zipfile.ZIP_LZMA),
    "tar": tarred,
    **{kind: lambda entries, kind=kind: tarred(entries, compression=kind) for kind in ("gz", "bz2", "xz")},
}


@pytest.mark.parametrize(
    ("filename", "data", "expected"),
    [
        *((name, b"corrupt", True) for name in ("x.zip", "X.ZIP", "x.Tar.Gz", "x.tgz", "x.tar.bz2", "x.txz")),
        *((name, zipped(ONE_FILE), False) for name in ("x.npz", "x.xlsx", "x.pt", "x.jar")),
        *(("download", pack(ONE_FILE), True) for pack in PACKERS.values()),
        ("x.csv.gz", gzip.compress(b"a,b"), False),
        ("download", gzip.compress(b"a,b"), False),
        ("download", b"\x1f\x8bnot gzip", False),
        ("download", b"", False),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_archive_is_known_by_its_ending_or_else_its_content(tmp_path, filename, data, expected):
    (tmp_path / "file").write_bytes(data)
    assert is_archive(tmp_path / "file", filename) is expected


@pytest.mark.parametrize("kind", PACKERS)
def test_paths_are_normalised_and_macos_files_are_skipped(tmp_path, kind):
    junk = [("__MACOSX/x/._a", b""), ("x/.DS_Store", b""), ("x/._a", b"")]
    data = PACKERS[kind]([("./x/a", b"1"), ("x\\y\\b", b"2"), ("x/données.csv", b"3"), *junk])
    assert unpacked(tmp_path, data) == {"x/a": b"1", "x/y/b": b"2", "x/données.csv": b"3"}
    assert top_folder(tmp_path / "out") == tmp_path / "out/x"
    assert top_folder(tmp_path / "out/x") == tmp_path / "out/x"


@pytest.mark.parametrize(("raw", "name"), [("é".encode(), "é"), ("éé".encode("cp437"), "éé")])
def test_zip_names_without_the_utf8_flag_are_decoded(tmp_path, raw, name):
    assert unpacked(tmp_path, zipped([("QQ.txt", b"")]).replace(b"QQ", raw)) == {f"{name}.txt": b""}


@pytest.mark.parametrize("pack", [zipped, tarred])
@pytest.mark.parametrize(("mode", "expected"), [(0o000, 0o644), (0o4700, 0o755), (0o666, 0o644)])
def test_only_the_execute_bit_of_a_mode_is_kept(tmp_path, pack, mode, expected):
    unpacked(tmp_path, pack(ONE_FILE, mode))
    assert stat.S_IMODE((tmp_path / "out/a.txt").stat().st_mode) == expected


def encrypted():
    data = bytearray(zipped(ONE_FILE))
    data[data.index(b"PK\x01\x02") + 8] |= 1
    return bytes(data)


BAD_ARCHIVES = {
    "parent": (zipped([("../x", b"")]), "../x"),
    "backslash parent": (zipped([("a\\..\\..\\x", b"")]), "not inside"),
    "absolute": (tarred([("/x", b"")]), "not inside"),
    "drive": (zipped([("C:\\x", b"")]), "not inside"),
    "symlink": (tarred([("odd", (tarfile.SYMTYPE, "a"))]), "symbolic link.*\n'odd'"),
    "zip symlink": (zipped([("odd", b"a")], 0o120777), "symbolic link.*\n'odd'"),
    "hard link": (tarred([*ONE_FILE, ("odd", (tarfile.LNKTYPE, "a.txt"))]), "hard link.*\n'odd'"),
    "fifo": (tarred([("odd", (tarfile.FIFOTYPE, ""))]), "FIFO.*\n'odd'"),
    "device": (tarred([("odd", (tarfile.CHRTYPE, ""))]), "device.*\n'odd'"),
    "duplicate": (zipped(ONE_FILE * 2), "two entries"),
    "file then folder": (tarred([("a", b""), ("a/b", b"")]), "two entries"),
    "folder then file": (tarred([("a/b", b""), ("a", b"")]), "two entries"),
    "long name": (zipped([("x" * 300, b"")]), "too long"),
    "encrypted": (encrypted(), "encrypted"),
    "Deflate64 in zip": (zipped(ONE_FILE).replace(b"\x14\0\0\0\x08\0", b"\x14\0\0\0\x09\0"), "Deflate"),
    **{
        f"{name} {fault}": (damage(zipped(ONE_FILE, method=method)), "damaged")
        for name, method in (("bzip2", zipfile.ZIP_BZIP2), ("LZMA", zipfile.ZIP_LZMA))
        for fault, damage in {
            "checksum": lambda data: data.replace(struct.pack("<L", zlib.crc32(ONE_FILE[0][1])), b"1234"),
            "shorter than stated": lambda data: data.replace(struct.pack("<L", 2000), struct.pack("<L", 3000)),
            "garbled": lambda data: data[:36] + b"\xff" * 16 + data[52:],
        }.items()
    },
    "cut zip": (zipped(TWO_FILES)[:-30], "cut short"),
    "cut in a file": (tarred(TWO_FILES)[:1000], "cut short"),
    "cut between files": (tarred(TWO_FILES)[:2560], "cut short"),
    "cut checksum": (tarred(TWO_FILES, compression="gz")[:-4], "cut short"),
    "web page": (b"<html>", "not a zip or tar"),
    "empty": (b"", "not a zip or tar"),
}


@pytest.mark.parametrize("case", BAD_ARCHIVES)
def test_a_bad_archive_is_refused_with_its_cause(tmp_path, case):
    data, pattern = BAD_ARCHIVES[case]
    with pytest.raises(Failure, match=pattern) as caught:
        unpacked(tmp_path, data)
    assert caught.value.reason == Reason.BAD_ARCHIVE


def test_an_organisers_links_become_files(tmp_path):
    links = [("d/far", (tarfile.SYMTYPE, "near")), ("d/near", (tarfile.SYMTYPE, "../a")), ("h", (tarfile.LNKTYPE, "a"))]
    files = unpacked(tmp_path, tarred([*links, ("a", b"1")]), ORGANISER_LIMITS)
    assert files == dict.fromkeys(["a", "d/far", "d/near", "h"], b"1")
    assert not any(path.is_symlink() for path in tmp_path.rglob("*"))


@pytest.mark.parametrize("target", ["../archive", "/a.txt", "b", "link", "missing"])
def test_an_organisers_other_links_are_refused(tmp_path, target):
    failure = refusal(tmp_path, tarred([*TWO_FILES, ("link", (tarfile.SYMTYPE, target))]), ORGANISER_LIMITS)
    assert (failure.reason, failure.message.splitlines()[1]) == (Reason.BAD_ARCHIVE, "'link'")


@pytest.mark.parametrize("pack", [zipped, tarred])
@pytest.mark.parametrize(
    ("limit", "enough"), [("unpacked_bytes", 2001), ("files", 3), ("depth", 2), ("archive_bytes", 0)]
)
def test_limits_are_exact(tmp_path_factory, pack, limit, enough):
    data = pack(TWO_FILES)
    enough = enough or len(data)
    assert unpacked(tmp_path_factory.mktemp("at"), data, replace(SUBMISSION_LIMITS, **{limit: enough})) == dict(
        TWO_FILES
    )
    failure = refusal(tmp_path_factory.mktemp("past"), data, replace(SUBMISSION_LIMITS, **{limit: enough - 1}))
    assert failure.reason == Reason.TOO_LARGE


def test_a_huge_header_is_not_read(tmp_path):
    assert refusal(tmp_path, tarred([("x" * 2**20, b"")], compression="gz")).reason == Reason.TOO_LARGE


@pytest.mark.parametrize("kind", ["zip", "gz"])
def test_a_large_entry_unpacks_in_little_memory(tmp_path, kind):
    (tmp_path / "archive").write_bytes(PACKERS[kind]([("zeros", bytes(40 * 2**20))]))
    tracemalloc.start()
    try:
        unpack(tmp_path / "archive", tmp_path / "out")
        assert tracemalloc.get_traced_memory()[1] < 8 * 2**20
    finally:
        tracemalloc.stop()
    assert (tmp_path / "out/zeros").stat().st_size == 40 * 2**20


def test_inner_zips_are_unpacked_unless_their_folder_exists(tmp_path):
    for name in ("new.ZIP", "old.zip"):
        (tmp_path / name).write_bytes(zipped(ONE_FILE))
    (tmp_path / "old").mkdir()
    assert unpack_inner_zips(tmp_path) == 1
    assert {str(p.relative_to(tmp_path)) for p in tmp_path.rglob("*.*")} == {"new.ZIP", "old.zip", "new/a.txt"}


def check_contained(data, limits):
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        folder = root / "1/2/3/4"
        folder.mkdir(parents=True)
        try:
            unpacked(folder, data, limits)
        except Failure as failure:
            assert failure.reason in (Reason.BAD_ARCHIVE, Reason.TOO_LARGE)
        for path in root.rglob("*"):
            assert path.is_relative_to(folder / "out") or (folder / "archive").is_relative_to(path)
            assert stat.S_IFMT(path.lstat().st_mode) in (stat.S_IFREG, stat.S_IFDIR)


paths = st.builds(
    str.join, st.sampled_from("/\\"), st.lists(st.sampled_from(["a", "b", "..", ".", "é"]), min_size=1, max_size=4)
)
special = st.tuples(st.sampled_from([tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.DIRTYPE, tarfile.FIFOTYPE]), paths)


@settings(deadline=None, derandomize=True)
@given(st.lists(st.tuples(paths, st.just(b"x") | special), max_size=5), st.booleans())
def test_nothing_is_written_outside_the_destination(entries, trusted):
    check_contained(tarred(entries), replace(SUBMISSION_LIMITS, trusted=trusted))


@settings(deadline=None, derandomize=True)
@given(st.sampled_from(list(PACKERS)), st.lists(st.tuples(st.integers(0, 3000), st.integers(0, 255)), max_size=4))
def test_damage_is_a_failure_not_a_crash(kind, changes):
    data = bytearray(PACKERS[kind](TWO_FILES))
    for position, byte in changes:
        data[position % len(data)] = byte
    check_contained(bytes(data), SUBMISSION_LIMITS)
