"""Submits archives that are too large to unpack as they arrive."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from podium.api.common import stamp
from podium.kube.resources import COMPETITIONS, PHASES
from podium.rules.schedule import SETTLING
from tests.cluster.kube import until
from tests.cluster.scenario import sh
from tests.cluster.site import Site
from tests.unit.volumes import MIB, zipped

COUNT = sh("echo files: $(ls $input/res | wc -l) >$output/scores.txt")


def test_a_job_unpacks_within_each_phases_limit_whether_or_not_the_source_says_packed(scenario, tmp_path):
    scenario.competition()
    scenario.phase(scoring=COUNT)
    scenario.phase("small", scoring=COUNT, maxUnpackedSize=599)
    (archive := tmp_path / "many.zip").write_bytes(zipped(files=600))
    refused = json.loads(scenario.podium("submit", "small", archive, "--participant", "red", "-o", "json").stdout)
    assert refused["spec"]["submittedAt"] <= refused["metadata"]["creationTimestamp"]
    assert "599 bytes" in scenario.failure(refused["metadata"]["name"], "TooLarge", "Rejected")

    source = refused["spec"]["source"]
    assert source.pop("packed")  # as an older CLI leaves it out
    name = scenario.submit(source=source)
    assert scenario.scores(name) == {"files": 600}
    assert scenario.status(name)["unpack"]["message"] == "Unpacked 600 bytes."
    assert "599 bytes" in scenario.failure(scenario.submit(source=source, phase="small"), "TooLarge", "Rejected")


@pytest.mark.long
def test_an_archive_that_is_unpacked_after_the_deadline_counts_and_a_share_bounds_it(scenario):
    scenario.competition(site={}, storage={"perParticipant": "200Mi"})
    scenario.phase(scoring=COUNT, leaderboard={"columns": [{"name": "files"}]})
    site = Site(scenario)
    red, blue = site.enrol("red"), site.enrol("blue")
    scenario.wait("contest", lambda status: status.get("space"), COMPETITIONS)  # no pod but the site has run

    large = blue.submit("main", zipped(files=600, size=MIB // 2), "large.zip")
    assert "left of 200 MiB" in scenario.failure(large, "TooLarge", "Rejected")

    data = zipped(files=40_000)
    begun = red.post("/api/v1/phases/main/uploads", params={"filename": "many.zip", "size": len(data)})
    upload = f"/api/v1/uploads/{begun.json()['id']}"
    assert red.post(f"{upload}/parts?offset=0", data=data).ok
    end = datetime.now(UTC) + timedelta(seconds=1)
    scenario.edit(PHASES, "main", endTime=stamp(end))
    until(lambda: datetime.now(UTC) > end + 3 * SETTLING, "the time at which it would settle")
    assert scenario.status("main", PHASES)["state"] == "Closed"
    many = red.post(f"{upload}/submit").json()["name"]
    assert scenario.scores(many) == {"files": 40_000}
    scenario.standings([many])
    scenario.wait("main", lambda status: status["state"] == "Settled", PHASES)
    assert site.peak_memory() < 200 * MIB
