"""Checks that each kind of source is staged and mounted, or fails with a reason."""

import hashlib
import io
import json
import os
import socket
import subprocess
import tarfile
import zipfile

import obstore.store
import pytest
import requests

from podium.kube.resources import CLAIMS, COMPETITIONS, CONFIG_MAPS, JOBS, PODS
from tests.cluster.kube import SECRETS, condition, until
from tests.cluster.scenario import ECHO, RUN_SUBMISSION, sh

FROM_REFERENCE = sh("cp $hidden/truth $output/scores.txt")


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return data.getvalue()


def tarred(files):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return data.getvalue()


def test_a_config_map_a_secret_and_a_claim_can_be_sources(contest):
    contest.create(
        CONFIG_MAPS, "program", data={"metadata": "command: sh go.sh", "go.sh": "cp $PODIUM_INPUT/* ../output"}
    )
    contest.create(SECRETS, "truth", stringData={"truth": "secret: 2\n"})
    size = {"requests": {"storage": "1Gi"}}
    contest.create(CLAIMS, "datasets", spec={"accessModes": ["ReadWriteOnce"], "resources": size})
    contest.readiness("contest", resource=COMPETITIONS)
    filler = json.loads(contest.kubectl("get", "podtemplate", "contest-transfer", "-o", "json").stdout)["template"][
        "spec"
    ]
    filler["volumes"][0]["persistentVolumeClaim"]["claimName"] = "datasets"
    filler["containers"][0]["command"] = [
        "sh",
        "-c",
        "cd /volume; mkdir a b; echo claim: 1 >a/x; echo both: 3 >b/truth",
    ]
    contest.create(PODS, "filler", spec=filler | {"affinity": None})
    contest.wait("filler", lambda status: status["phase"] == "Succeeded", PODS)

    common = {
        "ingestion": {"source": {"configMap": {"name": "program"}}},
        "scoring": sh("cat $predictions/x $hidden/truth >$output/scores.txt"),
        "inputData": {"claim": {"name": "datasets", "path": "a"}},
    }
    contest.phase(**common, referenceData={"secret": {"name": "truth"}})
    contest.phase("one-claim", **common, referenceData={"claim": {"name": "datasets", "path": "b"}})
    contest.phase("misspelt", **common, referenceData={"claim": {"name": "datasets", "path": "c"}})
    names = [contest.submit(phase=phase) for phase in ("main", "one-claim", "misspelt")]
    assert contest.scores(names[0]) == {"claim": 1, "secret": 2}
    assert contest.scores(names[1]) == {"claim": 1, "both": 3}
    assert "does not exist on its claim" in contest.failure(names[2], "DataMissing")


def test_a_dataset_is_fetched_once_and_mounted_read_only(contest, web):
    data = tarred({"truth": "score: 7"})
    (web.folder / "data.tar.gz").write_bytes(data)
    script = "! touch $PODIUM_HIDDEN/x && cp $PODIUM_HIDDEN/truth $PODIUM_OUTPUT/scores.txt"
    (web.folder / "scoring.zip").write_bytes(zipped({"top/metadata": "command: sh go.sh", "top/go.sh": script}))
    for phase in ("main", "other"):
        contest.phase(
            phase,
            scoring={"source": {"url": f"{web.url}/scoring.zip"}},
            referenceData={"url": f"{web.url}/data.tar.gz"},
        )
    names = [contest.submit(phase=phase) for phase in ("main", "other", "main")]

    assert [contest.scores(name) for name in names] == [{"score": 7}] * 3
    assert sorted(web.requests) == ["/data.tar.gz", "/scoring.zip"]
    assert len(contest.list(JOBS, "podium.dev/role=staging")) == 2
    digests = {source["sha256"] for source in contest.status("contest", COMPETITIONS)["sources"]}
    assert hashlib.sha256(data).hexdigest() in digests


def test_a_source_that_cannot_be_staged_says_why_and_is_tried_again(contest, web):
    (web.folder / "bad.zip").write_text("not a zip")
    contest.phase(scoring=FROM_REFERENCE, referenceData={"url": f"{web.url}/late.zip"})
    contest.phase("bad", referenceData={"url": f"{web.url}/bad.zip"})
    assert "404" in contest.readiness("main", "DownloadFailed")
    contest.readiness("bad", "BadArchive")
    name = contest.submit()
    assert "404" in contest.wait(name, lambda status: status["reason"] == "PhaseNotReady")["message"]
    (web.folder / "late.zip").write_bytes(zipped({"truth": "score: 1"}))
    assert contest.scores(name) == {"score": 1}


def test_a_submission_by_url_is_scored_or_fails_with_a_reason(scenario, web):
    (web.folder / "entry.zip").write_bytes(zipped({"entry/answer": "score: 5"}))
    (web.folder / "bad.zip").write_text("not a zip")
    scenario.competition(allowedHosts=[web.host])
    scenario.competition("closed")
    scenario.phase()
    scenario.phase("closed", competition="closed")
    good, dead, bad = (scenario.submit(source={"url": f"{web.url}/{name}.zip"}) for name in ("entry", "gone", "bad"))
    private = scenario.submit(phase="closed", source={"url": f"{web.url}/private.zip"})

    assert scenario.scores(good) == {"score": 5}
    assert "404" in scenario.failure(dead, "DownloadFailed")
    scenario.failure(bad, "BadArchive")
    scenario.failure(private, "UrlNotAllowed")
    assert "/private.zip" not in web.requests


@pytest.fixture
def s3(tmp_path):
    """Starts a local S3 server with the bucket `data`, and gives the settings that reach it."""
    host = os.environ["PODIUM_TEST_HOST"]
    sockets = [socket.create_server((host, 0)) for _ in range(8)]
    ports = [listener.getsockname()[1] for listener in sockets]
    for listener in sockets:
        listener.close()
    keys = {"AWS_ACCESS_KEY_ID": "organiser", "AWS_SECRET_ACCESS_KEY": "not-a-real-secret"}
    identity = {"name": "organiser", "credentials": [{"accessKey": "organiser", "secretKey": "not-a-real-secret"}]}
    (tmp_path / "s3.json").write_text(json.dumps({"identities": [identity | {"actions": ["Admin"]}]}))
    flags = [f"-{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
    command = ["weed", "server", "-s3", f"-dir={tmp_path}", f"-ip={host}", f"-s3.config={tmp_path}/s3.json"]
    command += ["-master.volumeSizeLimitMB=16", *(f"{flag}={port}" for flag, port in zip(flags, ports, strict=True))]
    with (tmp_path / "log").open("w") as log, subprocess.Popen(command, stderr=log, stdout=log, cwd=tmp_path) as server:
        try:
            settings = keys | {"AWS_ENDPOINT_URL": f"http://{host}:{ports[6]}", "AWS_REGION": "us-east-1"}

            def bucket_made():
                try:
                    requests.get(settings["AWS_ENDPOINT_URL"], timeout=5)
                    return requests.post(f"http://{host}:{ports[4]}/buckets/data/", timeout=5).ok
                except requests.ConnectionError:
                    return False

            until(bucket_made, lambda: (tmp_path / "log").read_text()[-2000:])
            yield settings
        finally:
            server.kill()


def test_an_s3_source_is_fetched_and_a_wrong_key_is_not_quoted(contest, s3):
    config = {key.lower(): value for key, value in s3.items()}
    bucket = obstore.store.S3Store("data", config=config, client_options={"allow_http": True})
    bucket.put("sets/reference.zip", zipped({"a/truth": "score: 3"}))
    contest.create(SECRETS, "right", stringData=s3)
    contest.create(SECRETS, "wrong", stringData=s3 | {"AWS_SECRET_ACCESS_KEY": "guess"})
    for phase, secret in (("main", "right"), ("wrong", "wrong")):
        source = {"url": "s3://data/sets/reference.zip", "path": "a", "secretRef": {"name": secret}}
        contest.phase(phase, scoring=FROM_REFERENCE, referenceData=source)
    assert contest.scores(contest.submit()) == {"score": 3}
    assert "guess" not in contest.readiness("wrong", "DownloadFailed")


def test_answers_inside_the_input_are_neither_run_nor_served(scenario):
    everything, answers = {"url": "s3://b/data/"}, {"url": "s3://b/data/truth/"}
    # The Secret does not exist, so nothing is fetched.
    everything["secretRef"] = answers["secretRef"] = {"name": "absent"}
    scenario.competition(site={})
    scenario.phase("part", ingestion=RUN_SUBMISSION, inputData=everything, acceptsSubmissions=False)
    scenario.phase(
        children=[{"phase": "part"}],
        scoring=ECHO,
        referenceData=answers,
        downloads=[{"title": "Data", "source": everything}],
    )
    assert "Phase part: the input-data source holds the reference data of Phase main" in scenario.readiness(
        reason="InvalidSpec"
    )
    until(
        lambda: (
            "holds reference data"
            in condition(scenario.get(COMPETITIONS, "contest"), "SiteConfigured").get("message", "")
        ),
        "the site to refuse it",
    )


def test_only_four_sources_are_staged_at_once(contest, web):
    for number in range(6):
        (web.folder / str(number)).write_text("1")
        contest.phase(f"p{number}", referenceData={"url": f"{web.url}/{number}", "secretRef": {"name": "login"}})
    # Without their Secret the pods cannot start, so the first four keep their staging slots.
    status = contest.wait("contest", lambda status: len(status.get("sources", [])) == 6, COMPETITIONS)
    assert sum("maxConcurrentStaging" in source["message"] for source in status["sources"]) == 2
    until(lambda: len(contest.list(JOBS)) == 4, "four Jobs")

    contest.kubectl("create", "secret", "generic", "login")
    for number in range(6):
        contest.readiness(f"p{number}")
    assert sorted(web.requests) == [f"/{number}" for number in range(6)]
