"""Tests who can open a run's logs and files, and for how long."""

import html
import io
import re
import zipfile
from datetime import datetime, timedelta

import pytest

from podium.site import context
from podium.site.results import plain_text
from tests.unit.site.serving import Browser
from tests.unit.site.statuses import TOMORROW, YESTERDAY, add, run, save

FOLDER = "results/uid/pod"
FILES = {"logs/scoring.stdout": "log", "output/notes.txt": "notes", "output/media/image.svg": "<svg/>"}


@pytest.fixture
def red(site):
    site.phase("main")
    media = {"image": f"{FOLDER}/output/media/image.svg"}
    add(site, "red-1", run(scores={"acc": 1}, results=FOLDER, media=media))
    save(site, FOLDER, FILES | {"detailed_results.html": "<p>curve</p>"})
    return site.participant("red")


def test_a_pages_links_need_the_owners_session(site, red):
    owner = Browser(site.url)
    owner.send_form("/sign-in", token="red")
    links = set(re.findall(r'(?:href|<img[^>]* src)="(/results/[^"]+)"', owner.get("/submissions/red-1").text))
    assert len(links) == 4

    def statuses(client):
        return {client.get(html.unescape(link)).status_code for link in links}

    assert statuses(owner) == statuses(site.participant("boss")) == {200}
    assert statuses(site.participant("blue")) == statuses(Browser(site.url)) == {404}
    owner.send_form("/sign-out")
    assert statuses(owner) == {404}


def test_the_apis_addresses_open_alone_until_they_expire(site, red, monkeypatch):
    urls = [each["url"] for part in ("logs", "files") for each in red.get(f"/api/v1/submissions/red-1/{part}").json()]
    urls.append(red.get("/api/v1/submissions/red-1").json()["runs"][0]["detailedResults"])

    def statuses(minutes, addresses):
        class Later(datetime):
            @classmethod
            def now(cls, tz=None):
                return datetime.now(tz) + timedelta(minutes=minutes)

        monkeypatch.setattr(context, "datetime", Later)
        return {Browser(site.url).get(url).status_code for url in addresses}

    assert (statuses(25, urls), statuses(61, urls)) == ({200}, {404})
    assert statuses(61, [re.sub(r"\.(\d+)\.", r".9\1.", urls[0], count=1)]) == {404}


def test_all_files_are_listed_in_order_and_come_in_one_zip(site, red):
    names = [f"output/case{number}.txt" for number in range(1200)]
    save(site, FOLDER, dict.fromkeys([*names, "output/private/key.txt"], "text"))
    expected = [*names, "output/media/image.svg", "output/notes.txt"]
    listed = red.get("/api/v1/submissions/red-1/files")
    assert ([file["path"] for file in listed.json()], listed.headers["X-Total-Count"]) == (expected, "1202")
    pages = [red.get("/submissions/red-1", params={"page": number}).text for number in (1, 2)]
    assert [path for page in pages for path in re.findall(">(output/[^<]+)</a>", page)] == expected
    assert "of 1,202 files" in pages[0]
    for path in ("/submissions/red-1/files.zip", "/api/v1/submissions/red-1/files.zip"):
        assert zipfile.ZipFile(io.BytesIO(red.get(path).content)).namelist() == [f"main/{name}" for name in expected]
        assert site.participant("blue").get(path).status_code == 404


@pytest.mark.parametrize(
    "last",
    [
        run(reason="ScoringFailed", results=FOLDER),
        run(reason="Cancelled", state="Cancelled", results=FOLDER),
        run(scores={"acc": 1}, scoresTruncated=True, results=FOLDER),
    ],
)
@pytest.mark.parametrize("has_column", [True, False])
def test_private_scores_that_no_status_holds_stay_withheld(site, last, has_column):
    columns = [{"name": "acc"}, *([{"name": "private_acc"}] if has_column else [])]
    printed = {"logs/scoring.stdout": "0.4862"} if has_column else {}
    save(site, FOLDER, {"output/scores.json": '{"private_acc": 0.4862}', "output/notes.txt": "notes"} | printed)
    add(site, "red-1", last)
    red = site.participant("red")

    def is_readable(end):
        site.phase("main", leaderboard={"columns": columns}, endTime=end)
        zipped = zipfile.ZipFile(io.BytesIO(red.get("/submissions/red-1/files.zip").content))
        texts = [red.get(f"/results/own/red-1/main/{path}").text for path in ("output/scores.json", *printed)]
        return {"0.4862" in text for text in (*texts, "".join(zipped.read(n).decode() for n in zipped.namelist()))}

    assert (is_readable(TOMORROW), is_readable(YESTERDAY)) == ({False}, {True})


@pytest.mark.parametrize(
    ("log", "shown"),
    [(b"\x1b[1;31mError\x1b[0m\r\n", "Error\n"), (b"10%\r50%\r100%\ndone", "100%\ndone"), (b"50%\r", "50%")],
)
def test_a_log_reads_as_in_a_terminal(log, shown):
    assert plain_text(log) == shown
