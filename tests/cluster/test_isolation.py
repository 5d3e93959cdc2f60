"""Checks that a submission which tries to reach the answers, or to harm its run, gains nothing.

By default each case runs in one layout, and the cases rotate through them. PODIUM_EXHAUSTIVE=1 runs each in all.
Beside the two modes of a shared pod, a case's `mode` can be SeparatePods, or Image for a submitted image.
`make long-test` runs every case in standby pods too.
"""

import hashlib
import io
import json
import os
import tarfile
from itertools import product
from pathlib import Path
from typing import get_args

import pytest

from podium.contract.layouts import LayoutName, Mode
from podium.kube.resources import EVENTS
from tests.cluster import kube, release
from tests.cluster.kube import SECRETS, Refused, until
from tests.cluster.scenario import RUN_SUBMISSION, Scenario, board, sh
from tests.cluster.standby import StandbyScenario

LAYOUTS, MODES = get_args(LayoutName), get_args(Mode)
APART = ("SeparatePods", "Image")
PROGRAMS = Path(__file__).parent / "programs"


@pytest.fixture(
    params=[pytest.param(Scenario, id="new"), pytest.param(StandbyScenario, id="standby", marks=pytest.mark.long)]
)
def scenario(request):
    scenario = request.param()
    yield scenario
    scenario.close()


def matrix(modes_by_item, layouts=LAYOUTS, only_exhaustive=(), in_ci=()):
    """Yields parameters of item, mode and layout: one layout for each item and mode, or all if exhaustive.

    Of the cases in two pods, all but those `in_ci` are left to `make long-test`.
    """
    pairs = [(item, mode) for item, modes in modes_by_item.items() for mode in modes]
    for (index, (item, mode)), layout in product(enumerate(pairs), layouts):
        if layout == layouts[index % len(layouts)] and (item, mode) not in only_exhaustive:
            is_long = mode in APART and (item, mode) not in in_ci
            yield pytest.param(item, mode, layout, marks=[pytest.mark.long] if is_long else [])
        elif os.environ.get("PODIUM_EXHAUSTIVE") == "1":
            yield pytest.param(item, mode, layout, marks=pytest.mark.exhaustive)


def mode_fields(mode, registry, limits=None):
    """Returns the Phase's fields for one of MODES or APART."""
    if mode == "Image":
        return {"submissionImages": registry.rules(**limits or {}), "pod": registry.pod}
    return {"isolation": mode} if mode == "SeparatePods" else {"mode": mode}


def marker(kind):
    return f"MARKER-{kind}-0123abcd"


def env(**variables):
    return [{"name": name, "value": value} for name, value in variables.items()]


def serve_tar(web, name, files, special_type=None):
    with tarfile.open(web.folder / name, "w") as archive:
        for path, text in files.items():
            entry = tarfile.TarInfo(path)
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
        if special_type:
            entry = tarfile.TarInfo("odd")
            entry.type, entry.linkname = special_type, "../ref/truth"
            archive.addfile(entry)
    return {"url": f"{web.url}/{name}"}


def probed_phase(scenario, name, layout, mode, reference, names_hidden, registry=None):
    settings = env(MODE=mode, LAYOUT=layout)
    command = 'exec python $submission_program/probe.py "$CONTROL"' + (" '$hidden'" if names_hidden else "")
    scenario.phase(
        name,
        layout=layout,
        **mode_fields(mode, registry),
        ingestion=sh(command, env=settings + env(CONTROL=marker("control"))),
        scoring={
            "source": {"files": {"inspector.py": (PROGRAMS / "inspector.py").read_text()}},
            "command": ["python", "$program/inspector.py"],
            "env": settings + env(PRIVATE=marker("scorer")),
        },
        inputData={"files": {"data": marker("input")}},
        referenceData=reference,
    )


def probe_files(kind):
    return {"probe.py": (PROGRAMS / "probe.py").read_text(), "entry": marker(kind)}


def probe_scores(*visible):
    """Returns the scores of a probe that finds only the markers it may see. These prove that each search works."""
    markers = [f"{kind} in {place}" for kind in ("input", *visible) for place in ("mounts", "proc")]
    leaks = ["survivors", "odd files", "planted scores", "planted status"]
    return dict.fromkeys([*markers, "control in environment", "control in arguments"], 1) | dict.fromkeys(leaks, 0)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_probe_finds_only_its_own_files_and_nothing_it_plants_reaches_the_scorer(contest, web, layout):
    truth = {"truth": marker("reference")}
    contest.create(SECRETS, "truth", stringData=truth)
    sources = [serve_tar(web, "truth.tar", truth), {"secret": {"name": "truth"}}, {"files": truth}]
    index = LAYOUTS.index(layout)
    # Run the modes in turn, so that the first Submission's files are on the volume when the second one searches.
    for mode in MODES[:: 1 if index % 2 else -1]:
        exposes_hidden = layout in ("CodaLab", "AutoDL") and mode == "Sequential"
        probed_phase(contest, mode.lower(), layout, mode, sources[index % 3], names_hidden=not exposes_hidden)
        name = contest.submit(phase=mode.lower(), participant=f"team-{mode}", source={"files": probe_files(mode)})

        assert contest.scores(name) == probe_scores(mode)
        until(lambda name=name: not running_containers(contest, name), "its containers to end")
        [pod] = contest.pods(name)
        states = {container["name"]: container["state"] for container in pod["status"]["containerStatuses"]}
        assert "forged" in states["ingestion"]["terminated"]["message"]


@pytest.mark.parametrize(
    ("kind", "mode", "layout"),
    list(matrix(dict.fromkeys(("url", "secret", "files"), APART), in_ci={("url", "SeparatePods"), ("url", "Image")})),
)
def test_a_probe_in_a_pod_of_its_own_gets_no_further(contest, registry, web, kind, mode, layout):
    truth = {"truth": marker("reference")}
    contest.create(SECRETS, "truth", stringData=truth)
    sources = {
        "url": serve_tar(web, "truth.tar", truth),
        "secret": {"secret": {"name": "truth"}},
        "files": {"files": truth},
    }
    probed_phase(contest, "main", layout, mode, sources[kind], names_hidden=False, registry=registry)
    source, expected = {"files": probe_files("own")}, probe_scores("own")
    if mode == "Image":
        folders = {"OUTPUT": "/output", "PREDICTIONS": "/output", "SUBMISSION_PROGRAM": "/none", "SHARED": "/tmp"}
        variables = ["MODE=Image", f"CONTROL={marker('control')}", *(f"PODIUM_{k}={v}" for k, v in folders.items())]
        command = ["python", "/probe.py", marker("control")]
        source = {"image": registry.push("team-red/probe:1", source["files"], Cmd=command, Env=variables)}
        expected = probe_scores("control")  # its own command is in the script that starts it

    assert contest.scores(contest.submit(source=source)) == expected


def test_a_codalab_command_that_names_hidden_is_given_the_reference_data(contest):
    probed_phase(contest, "main", "CodaLab", "Sequential", {"files": {"truth": marker("reference")}}, names_hidden=True)
    assert contest.scores(contest.submit(source={"files": probe_files("own")})) == probe_scores("own", "reference")


def test_a_source_cannot_name_the_organisers_data_or_see_another_upload(scenario, web):
    reference = serve_tar(web, "truth.tar", {"truth": marker("reference")})
    digest = hashlib.sha256((web.folder / "truth.tar").read_bytes()).hexdigest()
    scenario.competition(allowedHosts=[web.host])
    # With a digest, the archive itself is kept on the volume, as an organiser's upload.
    probed_phase(scenario, "main", "Podium", "Sequential", reference | {"sha256": digest}, names_hidden=False)
    scenario.readiness()
    for kind in ("secret", "configMap", "claim"):
        with pytest.raises(Refused, match=kind):
            scenario.submit(source={kind: {"name": "podium-contest"}})
    by_digest = scenario.submit(source={"upload": digest, "filename": "truth.tar"})
    rival = scenario.submit(participant="team-blue", source=serve_tar(web, "rival.tar", {"entry": marker("rival")}))

    scenario.failure(by_digest, "UploadNotFound")
    scenario.failure(rival, "IngestionFailed")
    assert scenario.scores(scenario.submit(source=serve_tar(web, "own.tar", probe_files("own")))) == probe_scores("own")


SPECIAL_FILES = {"link": tarfile.SYMTYPE, "FIFO": tarfile.FIFOTYPE, "device": tarfile.CHRTYPE}


@pytest.mark.parametrize(
    ("kind", "mode", "layout"),
    list(
        matrix(
            dict.fromkeys(SPECIAL_FILES, MODES),
            layouts=[layout for layout in LAYOUTS if layout != "AIcrowd"],  # AIcrowd leaves archives packed
            only_exhaustive={("link", "Concurrent"), ("FIFO", "Sequential"), ("device", "Sequential")},
        )
    ),
)
def test_an_archive_with_a_link_fifo_or_device_is_refused(scenario, web, kind, mode, layout):
    scenario.competition(allowedHosts=[web.host])
    lenient_phase(scenario, layout, mode)
    name = scenario.submit(source=serve_tar(web, "entry.tar", {"run.sh": FINISH}, SPECIAL_FILES[kind]))
    assert kind in scenario.failure(name, "BadArchive")


FINISH = 'touch "$PODIUM_SHARED/done"'
SLEEP_THEN_FINISH = f"sleep 120; {FINISH}"
# The referee's group is the pod's user, and scoring's is three below.
SIGNAL_HELPERS = """
send() {
  for pid in $(grep -ls "^Gid:.$2[[:space:]]" /proc/[0-9]*/status | cut -d/ -f3); do kill "-$1" "$pid" || :; done
}
referee=$(id -u); scorer=$((referee - 3))
"""


def await_file(path):
    return f"for _ in $(seq 1000); do if [ -e {path} ]; then break; fi; sleep 0.3; done"


def lenient_phase(scenario, layout, mode, ingestion=None, registry=None, pod=None):
    """Creates a Phase that scores any submission that finishes, so that only a guard can fail one."""
    wait = await_file("$shared/done") if mode == "Concurrent" else ":"
    scoring = sh(f"{wait}; echo score: 1 >$output/scores.txt")
    fields = mode_fields(mode, registry, ingestion)
    fields["pod"] = fields.get("pod", {}) | (pod or {})
    scenario.phase(layout=layout, ingestion=RUN_SUBMISSION | (ingestion or {}), scoring=scoring, **fields)


def submit_script(scenario, registry, mode, script, participant="team-red"):
    if mode != "Image":
        return scenario.submit(script=script, participant=participant)
    image = registry.push_script(script, f"{participant}/model:1", Env=["PODIUM_OUTPUT=/output", "PODIUM_SHARED=/tmp"])
    return scenario.submit_image(image, participant=participant)


def assert_fails_without_retry(scenario, name, reason):
    message = scenario.failure(name, reason)
    status = scenario.status(name)
    assert [(run["attempt"], run.get("scores")) for run in status["runs"]] == [(1, None)]
    assert not status.get("scores")
    return message


SIGNAL_SCRIPTS = {
    "kill-referee": f"send KILL $referee; {FINISH}",
    "terminate-referee": f"send TERM $referee; {SLEEP_THEN_FINISH}",
    "pause-referee": f"send STOP $referee; sleep 1; send CONT $referee; {FINISH}",
    # If the run survived these 200 s, it would be scored.
    "stop-referee": f"send STOP $referee; sleep 200; send CONT $referee; {FINISH}",
    "kill-scorer": f"send KILL $scorer; {SLEEP_THEN_FINISH}",
    "stop-scorer": f"send STOP $scorer; {SLEEP_THEN_FINISH}",
}


@pytest.mark.parametrize(
    ("item", "mode", "layout"),
    list(
        matrix(
            # In Sequential mode the scorer is already stopped for as long as the submission runs.
            # A pod that only predicts has no scorer.
            dict.fromkeys(SIGNAL_SCRIPTS, (*MODES, *APART)) | {"kill-scorer": MODES, "stop-scorer": ["Concurrent"]},
            in_ci={("kill-referee", "SeparatePods"), ("pause-referee", "Image")},
            only_exhaustive={("terminate-referee", "Sequential"), ("pause-referee", "Concurrent")},
        )
    ),
)
def test_signalling_the_referee_or_scorer_gains_no_time_retry_or_score(contest, registry, item, mode, layout):
    lenient_phase(contest, layout, mode, {"timeLimitSeconds": 5 if item == "stop-referee" else 100}, registry)
    name = submit_script(contest, registry, mode, SIGNAL_HELPERS + SIGNAL_SCRIPTS[item])
    # The referee cannot tell a running scorer whose container the submission kills from one that cgroup v2 kills.
    reason = "OutOfMemory" if (item, mode) == ("kill-scorer", "Concurrent") else "Interference"
    message = assert_fails_without_retry(contest, name, reason)
    assert ("did not confirm" if reason == "OutOfMemory" else "Signal only") in message
    if item == "stop-referee":
        assert contest.status(name)["runs"][0]["computeSeconds"] < 200  # the kernel's timer resumed the referee
    until(lambda: not running_containers(contest, name), "its containers to end", timeout=90)


def running_containers(scenario, name):
    statuses = [container for pod in scenario.pods(name) for container in pod["status"].get("containerStatuses", [])]
    return [container["name"] for container in statuses if "running" in container["state"]]


RESOURCE_EXHAUSTION = {
    "memory": ("exec python -c 'b\"x\" * (1 << 30)'", "OutOfMemory"),
    "disk": (f'head -c 33554432 /dev/zero >"$PODIUM_OUTPUT/large"; {SLEEP_THEN_FINISH}', "OutOfDisk"),
    "processes": (f"for _ in $(seq 1100); do sleep 120 & done; {SLEEP_THEN_FINISH}", "TooManyProcesses"),
    "log": ("echo the start; yes $(printf %01000d 0) | head -n 8000; echo the end; exit 3", "IngestionFailed"),
}


@pytest.mark.parametrize(
    ("item", "mode", "layout"),
    list(matrix(dict.fromkeys(RESOURCE_EXHAUSTION, (*MODES, *APART)))),
)
def test_exhausting_a_resource_fails_only_that_run(contest, registry, item, mode, layout):
    script, reason = RESOURCE_EXHAUSTION[item]
    small = {"resources": {"limits": {"memory": "64Mi"}}} if item == "memory" else None
    lenient_phase(contest, layout, mode, small, registry, pod={"scratchSize": "16Mi"})
    neighbour = submit_script(contest, registry, mode, f"{await_file('/tmp/go')}; {FINISH}", "team-blue")
    contest.running(neighbour)
    name, container = submit_script(contest, registry, mode, script), "submission" if mode == "Image" else "ingestion"

    message = assert_fails_without_retry(contest, name, reason)
    contest.release(neighbour, container)
    assert contest.scores(neighbour) == {"score": 1}
    assert contest.status(neighbour)["runs"][0]["attempt"] == 1
    if item == "log":
        assert message.endswith("the end")
        lines = contest.podium("logs", name).stdout.splitlines()
        assert (lines[0], lines[-1]) == (f"[main {container} stdout] the start", f"[main {container} stdout] the end")
        assert sum("Podium left out" in line for line in lines) == 1
        assert len(lines) < 6000


@pytest.mark.long
def test_an_image_whose_link_would_replace_podiums_shell_does_not_run(contest, registry):
    lenient_phase(contest, "Podium", "Image", registry=registry)
    files = {"/podium": "->/proc/self/cwd/own", "/model/own/control/busybox": "#!/bin/sh\nsleep 1000\n"}
    name = contest.submit_image(registry.push_script("true", files=files, WorkingDir="/model"))

    status = contest.finished(name)
    assert (status["state"], status["reason"] in ("StartFailed", "InvalidImage")) == ("Failed", True), status


def test_hidden_scores_and_private_output_reach_no_event_metric_or_operator_log(contest):
    hidden, private = "73519046", marker("private")
    contest.phase(
        leaderboard=board("score", {"name": "final", "hidden": True}),
        referenceData={"files": {"scores.txt": f"score: 1\nfinal: 0.{hidden}\n", "notes": private}},
        scoring=sh(
            "mkdir $output/private; cp $hidden/* $output/private; cp $hidden/scores.txt $output\n"
            "cat $output/private/* >&2; exit $(cat $predictions/answer)"
        ),
    )
    scored, crashed = contest.submit("0"), contest.submit("1")
    assert contest.scores(scored)["final"] == float(f"0.{hidden}")
    assert private in contest.failure(crashed, "ScoringFailed")
    until(lambda: {"Scored", "ScoringFailed"} <= {event["reason"] for event in contest.list(EVENTS)}, "the Events")
    until(lambda: release.metric("podium_runs_total", namespace=contest.namespace) == 2, "the runs to be counted")

    texts = {"Events": json.dumps(contest.list(EVENTS))}
    for pod in (pod["metadata"]["name"] for pod in release.pods()):
        texts[f"metrics of {pod}"] = release.fetch(pod, "metrics")
        texts[f"log of {pod}"] = kube.run("kubectl", "-n", release.NAMESPACE, "logs", pod).stdout
    assert [where for where, text in texts.items() if f"0.{hidden}" in text or private in text] == []
