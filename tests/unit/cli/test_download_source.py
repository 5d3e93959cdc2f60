"""Tests `podium download --source`, with a folder for the Competition's volume."""

import io
import re
import shutil
import tarfile
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from podium.api.leaderboard import Row
from podium.cli.submissions.sources import folder_names
from podium.contract.volume import Area
from podium.kube.transfer import VolumeClient
from podium.store import uploads
from podium.store.folders import as_one_file, send_tar
from tests.unit.cli.classroom import Classroom


@pytest.fixture
def room(monkeypatch, tmp_path):
    (tmp_path / "work").mkdir()
    room = Classroom(monkeypatch, tmp_path / "work")
    room.volume, room.pods = tmp_path / "volume", 0

    class LocalVolume(VolumeClient):
        async def run(self, verb, arguments, on_stdout):
            send_tar(room.volume / arguments["path"], sent := io.BytesIO())
            on_stdout(sent.getvalue())

    @asynccontextmanager
    async def open_volume(api, ns, competition):
        room.pods += 1
        yield LocalVolume(api, ns, None)

    monkeypatch.setattr("podium.cli.submissions.sources.open_volume", open_volume)
    return room


def upload(room, data, filename):
    return {"upload": uploads.receive(room.volume, Area.SUBMISSIONS, [data], filename).sha256, "filename": filename}


def files(folder="."):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()
    }


def tar_of(name):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w") as archive:
        archive.addfile(tarfile.TarInfo(name))
    return data.getvalue()


def test_each_kind_of_source_comes_back_as_it_was_sent(room, write, tmp_path):
    packed, folder_name = as_one_file(write("model", {"lib/a.py": "a"}), tmp_path)
    fetched, unnamed = upload(room, b"u", "u.csv"), upload(room, b"n", "first.csv")
    room.submit("inline", "red", source={"files": {"lib/a.py": "é\r\n"}})
    room.submit("folder", "red", source=upload(room, packed.read_bytes(), folder_name))
    room.submit("archive", "red", state="Rejected", source=upload(room, tar_of("a"), "code.tar"))
    room.submit("unnamed", "red", source={"upload": unnamed["upload"]})
    received = {"source": {"sha256": fetched["upload"], "filename": "u.csv"}}
    room.submit("url", "red", source={"url": "https://example.org/u.csv"}, status=received)
    for name in ("inline", "folder", "archive", "unnamed", "url"):
        room.podium(f"download {name} --source")
    assert files() == {
        "inline-source/lib/a.py": "é\r\n".encode(),
        "folder-source/model/lib/a.py": b"a",
        "archive-source/code.tar": tar_of("a"),
        "unnamed-source/first.csv": b"n",
        "url-source/u.csv": b"u",
    }


def test_no_name_leads_outside_the_folder_or_replaces_a_file(room):
    room.submit("name", "red", source=upload(room, b"1", "..\\..\\notes"))
    room.submit("entry", "red", source=upload(room, tar_of("../../../out"), "x.folder.tar"))
    room.submit("inline", "red", source={"files": {"notes": "2"}})
    room.podium("download name --source -d a")
    assert "left packed" in room.podium("download entry --source -d a").stderr
    assert "exists already" in room.podium("download inline --source -d a", 1).stderr
    assert files() == {"a/notes": b"1", "a/x.folder.tar": tar_of("../../../out")}


def test_a_file_that_is_missing_or_damaged_is_explained(room):
    room.submit("url", "red", state="Failed", source={"url": "https://example.org/a"})
    room.submit("gone", "red", source={"upload": "0" * 64})
    room.submit("damaged", "red", source=upload(room, b"1", "a"))
    next(room.volume.rglob("original")).write_bytes(b"2")
    for name, words in {"url": "no copy of the URL", "gone": "podium gc", "damaged": "is damaged"}.items():
        assert words in room.podium(f"download {name} --source", 1).stderr
    assert not [*Path().iterdir()]


def test_the_top_has_ties_and_no_baseline_and_one_missing_file_stops_no_other(room):
    for number, (name, acc) in enumerate({"../Red": 4, "blue": 3, "Blue!": 3, "last": 1}.items()):
        room.submit(f"s-{number}", name, acc, source=upload(room, name.encode(), "a.csv"))
    room.submit("reference", "reference", 5, baseline=True)
    assert (
        "Taking 3 entries, since several share rank 2" in room.podium("download --source --phase main --top 2").stderr
    )
    assert files("main-source") == {"1-red/a.csv": b"../Red", "2-blue/a.csv": b"blue", "2-blue.s-2/a.csv": b"Blue!"}
    assert room.pods == 1
    assert "is not empty" in room.podium("download --source --phase main", 1).stderr
    shutil.rmtree(room.volume / Area.SUBMISSIONS / upload(room, b"../Red", "a.csv")["upload"])
    assert "1 of 4 entries could not be" in room.podium("download --source --phase main -d all", 1).stderr
    assert sorted(path.name for path in Path("all").iterdir()) == ["2-blue", "2-blue.s-2", "4-last"]


@pytest.mark.parametrize(
    "arguments",
    ["", "--source", "--phase main", "s --source --phase main", "s --top 1", "--source --phase main --top 0"],
)
def test_options_that_do_not_go_together_are_refused(room, arguments):
    assert "Error: Invalid value" in room.podium(f"download {arguments}", 2).stderr


@settings(deadline=None, derandomize=True)
@given(st.lists(st.text(max_size=100) | st.text("a./\\A", max_size=3), min_size=1))
def test_any_names_give_different_plain_folders(participants):
    names = folder_names([Row(rank=1, participant=name, submission=f"s-{n}") for n, name in enumerate(participants)])
    assert len({name.casefold() for name in names}) == len(participants)
    assert all(re.fullmatch(r"1-[\w-]+(\.s-\d+)?", name) and len(name.encode()) < 255 for name in names)
