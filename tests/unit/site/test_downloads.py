"""Tests downloads from staging to the participant: their bytes, and who learns their addresses."""

import io
import random
import shutil
import tarfile
import zipfile

import pytest

from podium.api.common import stamp
from podium.api.public import as_download, public_key, public_sources
from podium.api.sources import Source
from podium.bundles.load import Options, load
from podium.contract import volume
from podium.contract.downloads import DownloadRequest
from podium.contract.volume import Area
from podium.kube.resources import COMPETITIONS
from podium.store.stage import stage
from podium.store.uploads import receive
from tests.unit.builders import NOW, PARTS
from tests.unit.bundles.samples import CODALAB
from tests.unit.site.serving import Browser
from tests.unit.store.test_stage import BUNDLE, server, zipped  # noqa: F401

KIT = zipped({"run.py": "run", "data.bin": random.Random(0).randbytes(5000)})
ELSEWHERE = "https://data.example/private/train.zip"


def tarred():
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("empty"))
    return buffer.getvalue()


@pytest.fixture
def store(tmp_path):
    (tmp_path / "store").mkdir()
    return tmp_path / "store"


@pytest.fixture
def offer(site, store):
    """Returns a function that offers a source as a download, and stages and mounts it as the operator would."""

    def offered(source):
        site.phase("main", downloads=[{"title": "Starting kit", "source": source}])
        for key, public in public_sources(site.cache.competition, site.cache.phases()).items():
            result = stage(DownloadRequest.loads(public.staging_request("data").dumps()), store)
            assert result.reason is None, result.message
            (site.state.public / key).symlink_to(store / volume.staged(key) / volume.CONTENT)
        return site.participant("red")

    site.competition(site={})
    return offered


def uploaded(store, data, filename, **more):
    return {"upload": receive(store, Area.ORGANISER, [data], filename).sha256, "filename": filename, **more}


def assert_whole(client, data, filename):
    response = client.get("/downloads/main/0")
    assert (response.content, response.headers["Content-Length"]) == (data, str(len(data)))
    assert response.headers["Content-Disposition"] == f'attachment; filename="{filename}"'
    rest = client.get("/downloads/main/0", headers={"Range": "bytes=10-", "If-Range": response.headers["ETag"]})
    assert (rest.status_code, rest.content) == (206, data[10:])


@pytest.mark.parametrize("path", [{}, {"path": "."}])
@pytest.mark.parametrize(
    ("data", "filename"),
    [(KIT, "Kit-v2.zip"), (zipped({"only.csv": "1"}), "one.zip"), (tarred(), "kit.tar.gz"), (KIT, "kit")],
    ids=["zip", "zip of one file", "tar", "no ending"],
)
def test_an_archive_keeps_its_bytes_and_name_and_resumes(offer, store, data, filename, path):
    assert_whole(offer(uploaded(store, data, filename, **path)), data, filename)


def test_so_does_one_from_a_url(offer, server):  # noqa: F811
    assert_whole(offer({"url": f"{server.url}/files/all.zip?token=1"}), BUNDLE, "all.zip")


@pytest.mark.parametrize("hosted", [False, True])
def test_so_does_a_starting_kit_inside_a_bundle(offer, store, server, tmp_path, hosted):  # noqa: F811
    config = CODALAB.replace("label: Dev,", "label: Dev, starting_kit: kit.zip,")
    (tmp_path / "bundle.zip").write_bytes(data := zipped({"competition.yaml": config, "kit.zip": KIT, **PARTS}))
    server.script.append((200, {}, data))
    options = Options(from_url=f"{server.url}/bundle.zip" if hosted else None)
    imported = load(tmp_path / "bundle.zip", options, tmp_path / "scratch")
    for upload in imported.uploads.values():
        receive(store, Area.ORGANISER, [upload.path.read_bytes()], upload.filename)
    assert_whole(offer(imported.of_kind("Phase")[0]["spec"]["downloads"][0]["source"]), KIT, "kit.zip")


@pytest.mark.parametrize("path", ["public", "inner.zip/public", "odd.zip"])
def test_a_folder_of_an_archive_is_compressed_and_brings_nothing_else(offer, store, path):
    public = {"a.csv": "0," * 50_000, "b.csv": "b"}
    files = {f"{folder}/{name}": text for name, text in public.items() for folder in ("public", "odd.zip")}
    files["truth.csv"] = "ANSWERS"
    source = uploaded(store, zipped(files | {"inner.zip": zipped(files)}), "all.zip", path=path)
    data = offer(source).get("/downloads/main/0").content
    archive = zipfile.ZipFile(io.BytesIO(data))
    assert {name: archive.read(name).decode() for name in archive.namelist()} == public
    assert len(data) < 2000


@pytest.mark.parametrize(
    "given",
    [
        {"url": "https://example.org/train.csv"},
        {"url": "s3://bucket/folder/"},
        {"upload": "a" * 64, "filename": "kit.tar", "path": "kit"},
        {"files": {"kit.zip": "text"}},
    ],
)
def test_a_download_that_is_no_archive_keeps_its_staging_key(given):
    source = Source.model_validate(given)
    assert public_key(as_download(source)) == source.staging_request("data").key


def test_a_download_that_was_staged_unpacked_outlives_its_address(offer, store, server):  # noqa: F811
    source = {"url": f"{server.url}/kit.zip"}
    server.script += [(200, {}, KIT), (403, {}, b"")]
    request = Source.model_validate(source).staging_request("data")
    assert stage(request, store).reason is None
    client = offer(source)
    shutil.rmtree(store / volume.staged(request.key))  # as `podium gc` does
    assert zipfile.ZipFile(io.BytesIO(client.get("/downloads/main/0").content)).read("run.py") == b"run"


def test_chromium_saves_an_archive_unchanged(offer, store, open_page):
    offer(uploaded(store, data := tarred(), "kit.tar.gz"))
    page = open_page("red")
    page.goto("/phases")
    with page.expect_download() as started:
        page.get_by_role("link", name="Starting kit").click()
    assert (started.value.suggested_filename, started.value.path().read_bytes()) == ("kit.tar.gz", data)


@pytest.mark.parametrize("registration", ["Approval", "Closed"])
def test_only_participants_in_good_standing_learn_another_sites_address(site, registration):
    site.competition(registration=registration, terms="Be fair.")
    site.phase("main", downloads=[{"title": ELSEWHERE, "description": f"At {ELSEWHERE}", "url": ELSEWHERE}])
    refused = [
        Browser(site.url),
        site.participant("waiting", approved=False, acceptedTerms=stamp(NOW)),
        site.participant("banned", banned=True, acceptedTerms=stamp(NOW)),
        site.participant("undecided"),
    ]
    for client in refused:
        for path in ("/", "/phases", "/api/v1/phases", "/api/v1/phases/main", "/downloads/main/0"):
            response = client.get(path, allow_redirects=False)
            assert "data.example" not in f"{response.text} {response.headers}"
        assert response.status_code in (401, 403)
    assert refused[0].get("/api/v1/phases/main").json()["downloads"][0]["url"] == "/downloads/main/0"
    red = site.participant("red", acceptedTerms=stamp(NOW))
    assert red.get("/api/v1/phases/main").json()["downloads"][0]["url"] == ELSEWHERE
    assert red.get("/downloads/main/0", allow_redirects=False).headers["Location"] == ELSEWHERE


def test_open_registration_shows_the_address_to_all(site):
    site.competition(registration="Open")
    site.phase("main", downloads=[{"title": "Data", "url": ELSEWHERE}])
    assert ELSEWHERE in Browser(site.url).get("/phases").text


def test_a_browser_is_led_to_the_other_site(site, other, open_page):
    site.competition(registration="Approval")
    site.phase("main", downloads=[{"title": "Data", "url": f"{other.url}/healthz"}])
    site.participant("red")
    page = open_page("red")
    page.goto("/downloads/main/0", wait_until="commit")
    page.wait_for_url(f"{other.url}/healthz")
    assert page.inner_text("body").strip() == "ok"


def test_a_download_that_holds_reference_data_is_not_listed(site):
    truth = {"url": "https://example.org/all.zip", "path": "truth"}
    downloads = [
        {"title": "Everything", "source": {"url": truth["url"]}},
        {"title": "Link to everything", "url": truth["url"]},
        {"title": "Data", "url": ELSEWHERE},
    ]
    site.phase("main", referenceData=truth, downloads=downloads)
    red = site.participant("red")
    assert [each["title"] for each in red.get("/api/v1/phases/main").json()["downloads"]] == ["Data"]
    assert [red.get(f"/downloads/main/{n}", allow_redirects=False).status_code for n in range(3)] == [404, 404, 302]


@pytest.mark.parametrize(("reason", "said"), [("Staging", "still being prepared"), ("DownloadFailed", "could not be")])
def test_a_download_that_is_not_there_says_why(site, reason, said):
    source = Source(url=ELSEWHERE)
    site.phase("main", downloads=[{"title": "Kit", "source": source.json_dict()}])
    body = site.cache.competition.json_dict()
    body["status"]["sources"] = [{"key": public_key(as_download(source)), "origin": ELSEWHERE, "reason": reason}]
    site.add(COMPETITIONS, body)
    red = site.participant("red")
    listed, fetched = red.get("/phases").text, red.get("/downloads/main/0")
    assert (said in listed, "/downloads/main/0" in listed, "data.example" in listed) == (True, False, False)
    assert (fetched.status_code, said in fetched.text) == (503, True)
    assert ("Retry-After" in fetched.headers) == (reason == "Staging")
