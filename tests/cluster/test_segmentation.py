"""Runs examples/segmentation as its README does: real builds, the real registry, and a node for each kind of pod."""

import csv
import json
import re

from podium.kube.resources import EVENTS
from tests.cluster import kube, nodes, registry
from tests.cluster.scenario import ROOT

README = ROOT / "examples/segmentation/README.md"


def test_the_readmes_commands_rank_the_good_image_above_the_weak(scenario, docker_shell, tmp_path):
    first, predicting, scoring = nodes.require_three()[:3]
    username, password = registry.login()
    script = re.search(r"```sh\n(.*?)```", README.read_text(), re.DOTALL)[1]
    script = re.sub(r"\AREGISTRY=.*", f"REGISTRY={registry.host()} USERNAME={username} PASSWORD={password}", script)
    settings = {
        "Phase/submissionImages.plainHttp": True,
        "Competition/storage.accessMode": "ReadWriteMany",
        "Competition/pod.nodeSelector": {"kubernetes.io/hostname": first},
        "Phase/pod.nodeSelector": {"kubernetes.io/hostname": predicting},
        "Phase/scoringPod.nodeSelector": {"kubernetes.io/hostname": scoring},
    }
    flags = " ".join(f"--set '{key}={json.dumps(value)}'" for key, value in settings.items())

    docker_shell(f"TMPDIR={tmp_path}\n" + script.replace("podium apply", f"podium apply {flags}"))

    good, weak = json.loads(scenario.podium("leaderboard", "segmentation", "-o", "json").stdout)
    assert (good["participant"], weak["participant"]) == ("good", "weak")
    assert good["scores"]["dice"] > 0.9 > 0.7 > weak["scores"]["dice"] > 0.4
    assert [(row["scores"]["mean_rank"], row["rankLow"], row["rankHigh"]) for row in (good, weak)] == [
        (1, 1, 1),
        (2, 2, 2),
    ]
    assert good["high"] > good["scores"]["dice"] > good["low"] > weak["high"]
    assert "12 groups" in (tmp_path / "segmentation-report/report.html").read_text()
    scenario.podium("download", good["submission"], "-d", tmp_path / "good")
    with (tmp_path / "good/segmentation/output/cases.csv").open() as file:
        by_case = [float(row["dice"]) for row in csv.DictReader(file)]
    assert (len(by_case), min(by_case)) == (24, good["scores"]["worst_dice"])
    started = {
        (event["involvedObject"]["fieldPath"].partition("{")[2][:-1], event["source"]["host"])
        for event in kube.request("GET", EVENTS.path(scenario.namespace), fieldSelector="reason=Started")["items"]
        if event["involvedObject"]["kind"] == "Pod"
    }
    assert {("resolve", first), ("submission", predicting), ("scoring", scoring)} <= started
