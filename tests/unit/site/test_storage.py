"""Checks what the site lets an upload take of the volume, and what it leaves for a Job to unpack."""

import asyncio
import random
import threading
import zipfile

import pytest

from podium.contract import site_routes
from podium.controller.cache import Cache
from podium.controller.clock import Clock
from podium.controller.free_space import FreeSpace
from podium.controller.gauges import Gauges
from podium.controller.sites import Sites
from podium.kube.resources import SUBMISSIONS
from podium.store import unpacking
from tests.unit import builders
from tests.unit.site.serving import Browser, serving
from tests.unit.site.test_uploading import begin, begun, send
from tests.unit.volumes import MIB, small_volume, used, zipped


def whole(client, data, filename="model.zip", phase="main"):
    return client.post(f"/api/v1/phases/{phase}/submissions", params={"filename": filename}, data=data)


def in_parts(client, data, filename="model.zip", phase="main"):
    response = client.post(f"/api/v1/phases/{phase}/uploads", params={"filename": filename, "size": len(data)})
    if not response.ok:
        return response
    upload = f"/api/v1/uploads/{response.json()['id']}"
    assert send(client, upload, 0, data).ok
    return client.post(f"{upload}/submit")


def source(api, response):
    assert response.status_code == 201, response.text
    return api.objects["Submission", response.json()["name"]]["spec"]["source"]


def noise(size, seed=0):
    return random.Random(seed).randbytes(size)


both_ways = pytest.mark.parametrize("upload", [whole, in_parts])


@both_ways
def test_a_small_archive_is_unpacked_at_once(site, api, tmp_path, upload):
    assert "packed" not in source(api, upload(site.participant("red"), zipped(files=3)))
    assert len(list(tmp_path.glob("uploads/submissions/*/content/*"))) == 3


@both_ways
def test_an_archive_of_many_files_is_left_packed_and_its_index_unread(site, api, tmp_path, monkeypatch, upload):
    data = zipped(files=5000)
    monkeypatch.delattr(zipfile, "ZipInfo")  # parsing the index makes one for each file
    red = site.participant("red")
    assert [source(api, upload(red, data))["packed"] for _ in range(2)] == [True, True]
    assert {path.name for path in tmp_path.glob("uploads/submissions/[!.]*/*")} == {"original", "manifest.json"}


def test_an_archive_that_gets_no_turn_is_left_packed(site, api, monkeypatch):
    monkeypatch.setattr(unpacking, "_turns", threading.Semaphore(0))
    monkeypatch.setattr(unpacking, "_TURN_SECONDS", 0)
    assert source(api, whole(site.participant("red"), zipped()))["packed"]


@both_ways
def test_a_zip_bomb_is_refused_and_another_phase_may_take_it(site, api, tmp_path, upload):
    site.phase("small", maxSubmissionSize="1Mi")
    site.phase("roomy", extends="small", maxUnpackedSize="1Gi")
    red, bomb = site.participant("red"), zipped(files=3, size=90 * MIB)
    refused = upload(red, bomb, phase="small")
    assert (refused.status_code, "unpacks to more than 256 MiB" in refused.text) == (413, True)
    assert used(tmp_path) < 1000
    assert source(api, upload(red, bomb, phase="roomy"))["packed"]


def test_an_archive_that_is_unpacked_already_is_held_to_each_phases_limit(site):
    site.phase("small", maxUnpackedSize=999)
    red = site.participant("red")
    assert [whole(red, zipped(size=1000), phase=phase).status_code for phase in ("main", "small")] == [201, 413]


@both_ways
@pytest.mark.parametrize(("filename", "status"), [("a.rar", 422), ("a.7Z", 422), ("a.npz", 201), ("a.csv.gz", 201)])
def test_an_archive_that_cannot_be_unpacked_is_refused_by_name(site, upload, filename, status):
    site.phase("main", ingestion={"command": ["true"]})
    site.phase("results")
    red = site.participant("red")
    response = upload(red, b"data", filename)
    assert (response.status_code, "Make a .zip" in response.text) == (status, status == 422)
    assert upload(red, b"data", filename, "results").status_code == 201


def test_no_upload_takes_the_reserve(site, tmp_path, monkeypatch):
    small_volume(monkeypatch, tmp_path, total=20 * MIB, reserve=10 * MIB)
    red = site.participant("red")
    unannounced = whole(red, iter([noise(MIB)] * 11), "a.bin")
    refused = [unannounced, whole(red, zipped(size=11 * MIB)), begin(red, 6 * MIB)]
    assert [(each.status_code, each.json()["reason"]) for each in refused] == [(507, "VolumeFull")] * 3
    assert "spec." not in unannounced.text and used(tmp_path) == 0

    upload = begun(red, 4 * MIB)
    assert whole(red, noise(8 * MIB), "a.bin").status_code == 201
    assert (send(red, upload, 0, noise(4 * MIB)).status_code, used(tmp_path) // MIB) == (507, 8)


@both_ways
def test_a_participant_stores_no_more_than_their_share(site, api, tmp_path, upload):
    site.competition(storage={"perParticipant": 10_000})
    red, blue = site.participant("red"), site.participant("blue")
    assert upload(red, noise(3000), "a.bin").ok and upload(red, noise(3000), "a.bin").ok  # equal files count once
    assert upload(red, zipped(size=3000)).ok
    run = {"phase": "main", "state": "Failed", "reason": "NoScores", "savedBytes": 2000}
    for name, trial in (("run", False), ("trial", True)):
        raw = builders.submission(name, participant="red", test=trial).json_dict()
        site.add(SUBMISSIONS, raw | {"status": {"state": "Failed", "runs": [run]}})
    left = 2000 - len(zipped(size=3000))

    too_large = begin(red, left + 1), upload(red, noise(left + 1), "a.bin"), upload(red, zipped(size=left))
    assert [each.status_code for each in too_large] == [413] * 3
    assert all(f"{left / 1024:.4g} KiB that you have left of 9.766 KiB" in each.text for each in too_large)
    assert upload(red, noise(left), "a.bin").ok and upload(blue, noise(9000), "a.bin").ok
    assert "Ask the organiser" in upload(red, b"1", "a.bin").text


def test_the_operator_alone_learns_the_free_space_from_the_site(api, tmp_path, monkeypatch):
    small_volume(monkeypatch, tmp_path, total=2000)
    free_space = FreeSpace(cache := Cache(), Clock())
    with serving(api, tmp_path) as site:
        cache.competitions.put(api.objects["Competition", "digits"])
        assert whole(site.participant("red"), b"1", "a.bin").ok
        asyncio.run(free_space.ask(Sites(site.url), site.cache.competition))
        assert Browser(site.url).get(site_routes.SPACE, headers={site_routes.KEY_HEADER: "wrong"}).status_code == 404
    gauges = Gauges(cache, None, lambda: True, free_space=free_space)._of_volumes()
    assert [gauge.samples[0].value for gauge in gauges][:3] == [2000 - used(tmp_path), 2000, 100]
