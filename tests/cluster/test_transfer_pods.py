"""Checks that commands share a transfer pod, replace one that is lost or outdated, and leave none in the way."""

import asyncio
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from podium.contract.volume import Area
from podium.kube.api import connect
from podium.kube.resources import COMPETITIONS, POD_TEMPLATES, PODS
from podium.kube.transfer import open_volume
from tests.cluster import nodes
from tests.cluster.kube import until
from tests.cluster.scenario import HOLD, RUN_SUBMISSION
from tests.cluster.test_faults import HELD_ECHO
from tests.cluster.test_placement import HOSTNAME, node_of


def transfer_pods(scenario):
    return {pod["metadata"]["name"]: pod for pod in scenario.list(PODS, "podium.dev/role=transfer")}


def upload(scenario, path, text="data"):
    path.write_text(text)
    return scenario.podium("upload", "contest", path).stderr


def in_pod(scenario, pod, code):
    scenario.kubectl("exec", pod, "--", "python", "-c", code)


def test_commands_share_a_pod_and_send_again_what_the_volume_lost(contest, tmp_path):
    assert "Uploading" in upload(contest, tmp_path / "first")
    (pod,) = transfer_pods(contest)
    assert "unchanged" in upload(contest, tmp_path / "first")
    in_pod(contest, pod, "import shutil, podium.contract.volume as v; shutil.rmtree(f'{v.MOUNT}/{v.Area.ORGANISER}')")
    assert "Uploading" in upload(contest, tmp_path / "first")
    assert list(transfer_pods(contest)) == [pod]

    contest.delete(COMPETITIONS, "contest")
    until(lambda: not transfer_pods(contest), "the pod to go with its Competition")


def test_commands_that_begin_together_all_succeed(contest, tmp_path):
    with ThreadPoolExecutor() as pool:
        for outputs in (pool.map(lambda name: upload(contest, tmp_path / name, name), names) for names in ("ab", "cd")):
            assert ["Uploading" in output for output in outputs] == [True, True]
    assert len(transfer_pods(contest)) <= 2


def test_a_pod_that_has_exited_is_cleared_away_and_its_user_gets_another(scenario, tmp_path):
    scenario.competition(storage={"accessMode": "ReadWriteMany"})
    (tmp_path / "file").write_text("data")

    async def work():
        async with connect() as api, open_volume(api, scenario.namespace, "contest") as volume:
            (pod,) = transfer_pods(scenario)
            in_pod(scenario, pod, "import os, signal; os.kill(1, signal.SIGTERM)")
            until(lambda: not transfer_pods(scenario), "the operator to delete the pod")
            return await volume.upload(Area.ORGANISER, tmp_path / "file", "file")

    assert asyncio.run(work()).size == 4
    assert len(transfer_pods(scenario)) == 1


def test_a_pod_of_an_outdated_template_is_replaced(contest, tmp_path):
    upload(contest, tmp_path / "file")
    (old,) = transfer_pods(contest)
    contest.edit(COMPETITIONS, "contest", pod={"labels": {"edited": "yes"}})
    until(lambda: "edited" in contest.get(POD_TEMPLATES, "contest-transfer")["template"]["metadata"]["labels"])
    assert "unchanged" in upload(contest, tmp_path / "file")
    until(lambda: old not in transfer_pods(contest), "the old pod to go")
    assert [pod["metadata"]["labels"]["edited"] for pod in transfer_pods(contest).values()] == ["yes"]


@pytest.mark.long
def test_a_pod_that_is_being_deleted_finishes_its_work_and_takes_no_more(contest, tmp_path):
    contest.phase(ingestion=RUN_SUBMISSION)
    name = contest.submit(script=f"echo early; {HOLD}; echo late; echo score: 1 >$PODIUM_OUTPUT/answer")
    with subprocess.Popen(["podium", "logs", name, "-f", "-n", contest.namespace], stdout=subprocess.PIPE) as logs:
        assert logs.stdout.readline().endswith(b"early\n")
        (old,) = transfer_pods(contest)
        contest.kubectl("delete", "pod", old, "--grace-period=600", "--wait=false")
        upload(contest, tmp_path / "file")
        assert len(transfer_pods(contest).keys() - {old}) == 1
        contest.release(name, "ingestion")
        assert logs.stdout.read().endswith(b"late\n")
    assert logs.returncode == 0
    until(lambda: old not in transfer_pods(contest), "the pod to exit once it is unused", timeout=60)


def test_an_idle_pod_gives_way_to_a_run_on_another_node(contest, tmp_path):
    upload(contest, tmp_path / "file")
    (pod,) = transfer_pods(contest).values()
    other = next(name for name in nodes.names() if name != pod["spec"]["nodeName"])
    contest.phase(scoring=HELD_ECHO, pod={"nodeSelector": {HOSTNAME: other}})
    name = contest.submit()
    until(lambda: not transfer_pods(contest), "the pod to go before it would by itself", timeout=60)
    assert node_of(contest, name) == other
    contest.release(name)
    assert contest.scores(name) == {"score": 1}


def test_a_pod_is_not_left_running_unless_the_operator_would_clear_it_away(contest):
    template = until(lambda: contest.get(POD_TEMPLATES, "contest-transfer"), "the template")
    contest.create(POD_TEMPLATES, "older-transfer", template=template["template"])

    async def work():
        async with connect() as api, open_volume(api, contest.namespace, "older") as volume:
            return await volume.has_each([(Area.ORGANISER, "0" * 64, "file")])

    assert asyncio.run(work()) == [False]
    assert all("deletionTimestamp" in pod["metadata"] for pod in transfer_pods(contest).values())
