"""Checks container images as submissions, through the cluster's real registry."""

import os
import socket
import threading
from contextlib import suppress

import pytest

from podium.kube.resources import PHASES, PODS, SUBMISSIONS
from tests.cluster import registry as registries
from tests.cluster.kube import until
from tests.cluster.registry import program_alone
from tests.cluster.scenario import ECHO, HOLD, board, sh
from tests.cluster.site import Site


def answering(score):
    return f"echo score: {score} >/output/answer"


@pytest.fixture
def contest(scenario, registry):
    scenario.competition(pod=registry.pod)
    return scenario


def test_an_image_with_no_shell_runs_its_own_entrypoint_and_cmd_in_its_own_folder(contest, registry):
    contest.phase(submissionImages=registry.rules())
    files = program_alone("/bin/cp") | {"/model/it's $(here)": "score: 3"}
    start = {"Entrypoint": ["cp", "--verbose"], "Cmd": ["it's $(here)", "/output/answer"], "WorkingDir": "/model"}
    image = registry.push("team-red/model:1", files, on_base=False, **start)

    name = contest.podium("submit", "main", "--image", image, "--participant", "Team-Red", "--wait").stdout.split()[0]

    assert contest.scores(name) == {"score": 3}
    assert contest.status(name)["image"]["digest"] == registry.digest(image)
    assert "-> '/output/answer'" in contest.podium("logs", name).stdout


def test_an_image_has_its_variables_and_home_a_read_only_input_no_root_and_no_network(contest, registry):
    contest.phase(submissionImages=registry.rules(), inputData={"files": {"scan": "7"}}, network="Open")
    script = f"""
        test "$(id -u)" != 0; test "$HOME" = /home/user; test -f ~/weights; test "$c" = kept
        grep -qz '^a.b=c d$' /proc/$$/environ; ls --version | grep -q GNU
        if touch /input/new 2>/dev/null || (: >>/input/scan) 2>/dev/null; then exit 1; fi
        touch /tmp/file; {HOLD}; {answering("$(cat /input/scan)")}"""
    files = {"/etc/passwd": "user:x:1000:1000::/home/user:/bin/sh\n", "/home/user/weights": "1"}
    name = contest.submit_image(registry.push_script(script, files=files, User="user", Env=["a.b=c d", "c=kept"]))

    assert contest.pod_of(name, "Predict")["metadata"]["labels"]["podium.dev/network"] == "None"
    contest.release(name, "submission")
    assert contest.scores(name) == {"score": 7}


def test_every_child_retry_rescore_and_migration_runs_the_digest_although_the_tag_has_moved(contest, registry):
    for child in "ab":
        contest.phase(child, acceptsSubmissions=False, inputData={"files": {"hold" if child == "a" else "go": ""}})
    children, columns = (
        [{"phase": "a"}, {"phase": "b"}],
        [{"name": name, "score": "score", "phase": name} for name in "ab"],
    )
    contest.phase(children=children, submissionImages=registry.rules(), leaderboard=board(*columns))
    other_platform = registry.push_script("exit 1", "team-red/model:other", architecture="s390x")
    original = registry.push_script(f"if [ -e /input/hold ]; then {HOLD}; fi; {answering(1)}", "team-red/model:own")
    tag = registry.push_index("team-red/model:1", other_platform, original)
    index_digest, name = registry.digest(tag), contest.submit_image(tag)

    def scores_of_children():
        return [run["scores"]["score"] for run in contest.status(name)["runs"]]

    status = contest.wait(name, lambda status: [run["state"] for run in status["runs"]][:1] == ["Running"])
    assert (status["image"]["digest"], status["image"]["indexDigest"]) == (registry.digest(original), index_digest)
    registry.push_script(answering(2))
    contest.delete(PODS, status["runs"][0]["pod"])
    contest.wait(name, lambda status: status["runs"][0]["attempt"] == 2)
    contest.release(name, "submission", "a")
    contest.scores(name)
    assert scores_of_children() == [1, 1]

    contest.edit(PHASES, "a", inputData={"files": {"hold": None, "go": ""}})
    contest.edit(SUBMISSIONS, name, rescore=1)
    status = contest.wait(name, lambda status: status["rescore"] == 1 and "previous" not in status)
    assert (scores_of_children(), [run.get("step") for run in status["runs"]]) == ([1, 1], ["Score", None])

    contest.phase("final", submissionImages=registry.rules(), migrateFrom={"phase": "main"})
    [copy] = until(lambda: [each for each in contest.list(SUBMISSIONS) if each["spec"]["phase"] == "final"])
    assert contest.scores(copy["metadata"]["name"]) == {"score": 1}


def test_an_image_that_cannot_be_used_is_refused_in_plain_words_with_no_slot_or_quota(scenario, registry):
    scorer = registry.push_script("true", "scorer/main:1")
    scenario.competition(maxConcurrentRuns=1)
    quota = {"total": 1, "countFailed": True}
    scenario.phase(submissionImages=registry.rules(maxSize="2Mi"), pod=registry.pod, quota=quota)
    scenario.phase("no-login", submissionImages=registry.rules())
    scenario.phase("files", scoring=sh(HOLD))
    scenario.phase("scorers", scoring=ECHO | {"image": scorer})
    scenario.running(scenario.submit(phase="files"))  # it keeps the only slot
    small = {"files": {"/file": "1"}, "on_base": False, "Cmd": ["/file"]}
    blues = registry.push("blue/model:1", **small)
    by_blues_digest = f"{registry.folder}/thief/model@{registry.digest(blues)}"
    cases = [
        ("red", "main", blues, "ImageNotAllowed", f"Push it under {registry.folder}/red/,"),
        ("blu", "main", blues, "ImageNotAllowed", "is not among your images"),
        ("scorer", "main", scorer, "ImageNotAllowed", "is the organiser's"),
        ("blue", "files", blues, "ImageNotAllowed", "takes no images"),
        ("thief", "main", by_blues_digest, "ImageNotFound", "is not in its registry"),
        ("blue", "no-login", blues, "ImageNotFound", "is private"),
        ("big", "main", registry.push_script("true", "big/model:1"), "TooLarge", "over this Phase's 2 MiB"),
        ("mac", "main", registry.push("mac/model:1", **small, architecture="s390x"), "InvalidImage", "--platform"),
    ]
    names = [scenario.submit_image(image, participant=who, phase=phase) for who, phase, image, *_ in cases]
    file = scenario.submit(participant="blue")

    for name, (*_, reason, words) in zip(names, cases, strict=True):
        assert words in scenario.failure(name, reason, "Rejected")
    assert "takes container images" in scenario.failure(file, "ImageRequired", "Rejected")
    again = scenario.submit_image(registry.push("mac/model:2", **small), participant="mac")
    assert scenario.wait(again, lambda status: "image" in status)["reason"] == "WaitingForSlot"


@pytest.mark.long
def test_a_tag_is_pinned_while_its_submission_waits_for_the_compute_budget(contest, registry):
    contest.phase(submissionImages=registry.rules(), quota={"computeSecondsPerDay": 600})
    first = contest.submit_image(registry.push_script(f"{HOLD}; {answering(1)}"))
    second = contest.submit_image(registry.push_script(answering(2), "team-red/model:2"))

    assert contest.wait(second, lambda status: "image" in status)["reason"] == "WaitingForQuota"
    registry.push_script(answering(3), "team-red/model:2")
    contest.release(first, "submission")
    assert contest.scores(second) == {"score": 2}


@pytest.mark.long
def test_an_image_that_fails_after_it_was_found_says_why_to_its_participant(scenario, registry):
    scenario.competition(pod=registry.pod, maxConcurrentRuns=1)
    scenario.phase(submissionImages=registry.rules())
    scenario.phase("files", scoring=sh(f"{HOLD}; echo score: 1 >$output/scores.txt"))
    scenario.running(blocker := scenario.submit(phase="files"))
    deleted = scenario.submit_image(gone := registry.push_script("echo gone", "team-red/gone:1"))
    scenario.wait(deleted, lambda status: "image" in status)
    registry.delete(gone)
    scenario.release(blocker)
    misspelt = scenario.submit_image(registry.push("team-red/model:1", Cmd=["pyton", "run.py"]))
    denied = scenario.submit_image(registry.push_script("touch /usr/cache", "team-red/model:2"))
    no_folder = scenario.submit_image(registry.push_script("true", "team-red/model:3", WorkingDir="/usr/bin/env"))

    assert "no longer in its registry" in scenario.failure(deleted, "ImageNotFound")
    assert "pyton: not found on the PATH of the image" in scenario.failure(misspelt, "IngestionFailed")
    assert "neither root nor its USER" in scenario.failure(denied, "IngestionFailed")
    assert "WORKDIR" in scenario.failure(no_folder, "InvalidImage")


class Relay:
    """Stands between the cluster and the registry, and closes every connection until `is_up` is set."""

    def __init__(self):
        self.is_up, self.server = threading.Event(), socket.create_server((os.environ["PODIUM_TEST_HOST"], 0))
        self.host = "{}:{}".format(*self.server.getsockname())
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while client := self.server.accept()[0]:
                if not self.is_up.is_set():
                    client.close()
                    continue
                upstream = socket.create_connection(tuple(registries.host().split(":")))
                for ends in ((client, upstream), (upstream, client)):
                    threading.Thread(target=self._copy, args=ends, daemon=True).start()

    def _copy(self, source, target):
        with suppress(OSError), source:
            while data := source.recv(1 << 16):
                target.sendall(data)


@pytest.fixture
def relay(scenario):
    """A Relay that the nodes and the Secret `relay` know as a registry."""
    relay, (username, password) = Relay(), registries.login()
    login = f"--docker-server={relay.host}", f"--docker-username={username}", f"--docker-password={password}"
    scenario.kubectl("create", "secret", "docker-registry", "relay", *login)
    with relay.server, registries.known_to_nodes(relay.host):
        yield relay


@pytest.mark.long
def test_a_registrys_outage_is_retried_and_the_pull_is_shown_and_not_timed(scenario, registry, relay):
    scenario.competition(pod={"imagePullSecrets": [{"name": "relay"}]}, maxConcurrentRuns=1)
    scenario.phase(submissionImages={"allowed": [f"{relay.host}/"], "plainHttp": True, "timeLimitSeconds": 8})
    scenario.phase("files", scoring=sh(HOLD))
    scenario.running(blocker := scenario.submit(phase="files"))
    name = scenario.submit_image(registry.push_script(answering(1)).replace(registries.host(), relay.host))

    status = scenario.wait(name, lambda status: status.get("resolve", {}).get("attempt", 0) > 1)
    assert (status["reason"], "was unavailable" in status["message"]) == ("ResolvingImage", True)
    relay.is_up.set()
    scenario.wait(name, lambda status: "image" in status)
    relay.is_up.clear()
    scenario.release(blocker)
    status = scenario.wait(name, lambda status: "A pull failed" in status["message"])
    assert (status["state"], status["reason"]) == ("Running", "PullingImage")
    relay.is_up.set()  # the kubelet pulls again after 10 s, which is over the time limit

    assert scenario.scores(name) == {"score": 1}


def test_the_site_takes_an_image_by_its_form_its_api_and_the_cli(scenario, registry):
    scenario.competition(site={}, pod=registry.pod)
    scenario.phase(submissionImages=registry.rules())
    site = Site(scenario)
    red = site.enrol("Team Red")
    image = registry.push_script(f"echo predicting; {answering(1)}", "team.red/model:1")

    assert red.read("/phases/main")["images"]["allowed"] == [f"{registry.folder}/team.red/"]
    assert red.upload("main").json()["reason"] == "ImageRequired"
    foreign = red.post("/api/v1/phases/main/images", params={"image": f"{registry.folder}/blue/model:1"})
    assert (foreign.status_code, foreign.json()["reason"]) == (422, "ImageNotAllowed")
    form = {"csrf": red.csrf("/submit"), "key": "once"}
    careless = red.post("/submit?phase=main", data=form | {"image": f"https://{image}<b>"})
    assert (careless.status_code, "leave out the part up to" in careless.text, "<b>" in careless.text) == (
        422,
        True,
        False,
    )
    pages = [red.post("/submit?phase=main", data=form | {"image": f" {image} "}) for _ in range(2)]
    [name] = {page.url.rpartition("/")[2] for page in pages}
    environment = os.environ | {"PODIUM_TOKEN": red.token}
    printed = scenario.podium("submit", "main", "--image", image, "--site", site.url, "--wait", env=environment)

    assert printed.stdout.splitlines()[-1] == "score: 1"
    view = red.sees(name, "Succeeded")
    assert (view["image"], view["imageDigest"]) == (image, registry.digest(image))
    [log] = red.read(f"/submissions/{name}/logs")
    assert log["text"] == red.get(log["url"]).text == "predicting\n"
    assert len(scenario.list(SUBMISSIONS)) == 2
