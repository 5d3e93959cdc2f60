"""Tests the referee with the real wrapper, in local processes that stand in for a pod's containers."""

import os
import signal
import subprocess
import uuid
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest

from podium.contract import pod
from podium.contract.layouts import HOME
from podium.contract.plan import Plan, PlannedProgram, SubmissionInfo
from podium.contract.reasons import Failure
from podium.contract.views import Role, Slot
from podium.referee import guard, processes
from podium.referee.containers import ContainerRunner
from podium.referee.local import local_environment
from podium.referee.run import referee

MODES = ["Sequential", "Concurrent"]
SCORE = "echo score: 1 >$PODIUM_OUTPUT/scores.txt"
WAIT = "sleep 600"
# The wrapper and the program's process group make up a container here, so this kills one whole, as cgroup v2 does.
DIE = "kill -KILL $PPID 0"
COUNT_A_KILL = "printf 'oom 1\\noom_kill 4\\noom_group_kill 0\\n' >$CGROUP/memory.events"


class Pod:
    """Starts wrappers. A variable stands in for each container's group, and a folder for its cgroup."""

    def __init__(self, folder, monkeypatch):
        self.folder, self.wrappers, self._marker = folder, [], f"GROUP_{uuid.uuid4().hex}"
        find = processes.find

        def find_ours(pid):
            with suppress(OSError):
                _, marker, rest = Path(f"/proc/{pid}/environ").read_bytes().partition(f"{self._marker}=".encode())
                if marker and (process := find(pid)):
                    return process._replace(group=int(rest.partition(b"\0")[0]))
            return None

        monkeypatch.setattr(processes, "find", find_ours)

    def start(self, role, work, control=None):
        """Starts the role's wrapper, which sees `control` as its control folder, and returns its runner."""
        group, cgroup = len(self.wrappers) + 1, self.folder / f"cgroup-{len(self.wrappers)}"
        cgroup.mkdir()
        (cgroup / "memory.events").write_text("oom 0\noom_kill 3\n")
        script = pod.WRAPPER.replace(f"{HOME}/{pod.CONTROL}", str(control or work / role / pod.CONTROL))
        script = script.replace("/dev/termination-log", "/dev/null").replace("/sys/fs/cgroup", str(cgroup))
        env = os.environ | {self._marker: str(group), "CGROUP": str(cgroup)}
        self.wrappers.append(subprocess.Popen(["sh", "-c", script], env=env, start_new_session=True))
        return ContainerRunner(role, group, work, str(work / role / "run"))

    def run(self, scripts, mode="Sequential", name="attempt", **fields):
        """Referees a run of these scripts, by role, and returns its report."""
        programs = {Role(role): PlannedProgram(["sh", "-c", text], 600) for role, text in scripts.items()}
        accepts = "Code" if "ingestion" in scripts else "Results"
        entrant, work = SubmissionInfo("entry", "team", ""), self.folder / f"work-{name}"
        plan = Plan("main", "Podium", mode, accepts, programs, {Slot.SUBMISSION: "projected"}, entrant, 1 << 30, 60)
        plan = replace(plan, **fields)
        (submission := self.folder / "submission").mkdir(exist_ok=True)
        (submission / "model.txt").write_text("1")
        environment = local_environment(plan, work, {Slot.SUBMISSION: submission}, self.results / name, {}, None)
        runners = {role: self.start(role, work) for role in programs}
        for wrapper in self.wrappers[-len(runners) :]:
            os.waitid(os.P_PID, wrapper.pid, os.WSTOPPED)
        assert all(runner.checked_in() for runner in runners.values())
        return referee(plan, replace(environment, runners=runners))

    @property
    def results(self):
        return self.folder / "results"

    def close(self):
        for wrapper in self.wrappers:
            with suppress(ProcessLookupError):
                os.killpg(wrapper.pid, signal.SIGKILL)
            wrapper.wait()


@pytest.fixture
def local_pod(tmp_path, monkeypatch):
    local_pod = Pod(tmp_path, monkeypatch)
    yield local_pod
    local_pod.close()


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("role", ["ingestion", "scoring"])
@pytest.mark.parametrize(
    ("script", "is_confirmed"),
    [
        pytest.param(DIE, False, id="the container dies"),
        pytest.param(f"kill -KILL $PPID; {WAIT}", False, id="the program kills its wrapper"),
        pytest.param(f"{COUNT_A_KILL}; kill -KILL $$", True, id="the kernel kills the program"),
        pytest.param(COUNT_A_KILL, True, id="the kernel kills its child"),
    ],
)
def test_a_kill_for_memory_fails_the_run_and_says_what_is_known(local_pod, script, is_confirmed, role, mode):
    report = local_pod.run({"ingestion": "true", "scoring": f"{SCORE}; {WAIT}"} | {role: f"{SCORE}; {script}"}, mode)
    assert (report.reason, report.scores, report.died) == ("OutOfMemory", {}, "" if is_confirmed else role)
    assert report.message.startswith(f"The {role} container")
    assert ("did not confirm" not in report.message) == is_confirmed
    assert "out of memory" in (local_pod.results / f"attempt/logs/{role}.stderr").read_text()


def after_ingestion_starts(script):
    return f"until [ -s $PODIUM_SHARED/pid ]; do sleep 0.01; done; pid=$(cat $PODIUM_SHARED/pid); {script}"


def test_a_kill_for_memory_is_noticed_when_a_concurrent_scorer_ends_first(local_pod):
    ingestion = f"{COUNT_A_KILL}; echo $$ >$PODIUM_SHARED/pid; {WAIT}"
    report = local_pod.run({"ingestion": ingestion, "scoring": after_ingestion_starts(SCORE)}, "Concurrent")
    assert report.reason == "OutOfMemory"


@pytest.mark.parametrize("target", ["$pid", "-$(cut -d' ' -f5 /proc/$pid/stat)"], ids=["process", "group"])
@pytest.mark.parametrize("name", ["TERM", "KILL"])
def test_a_concurrent_scorer_may_kill_ingestion_and_its_children_go_too(local_pod, name, target):
    kill = f"kill -{name} {target}"
    ingestion = f"{WAIT} & echo $! >$PODIUM_OUTPUT/child; echo $$ >$PODIUM_SHARED/pid; wait"
    scoring = after_ingestion_starts(f"{kill}; while kill -0 $pid; do sleep 0.01; done; {SCORE}")
    report = local_pod.run({"ingestion": ingestion, "scoring": scoring}, "Concurrent")
    assert (report.reason, report.message, report.scores) == ("Scored", "Scored.", {"score": 1})
    assert processes.find(int((local_pod.results / "attempt/predictions/child").read_text())) is None


@pytest.mark.parametrize("policy", ["Score", "ScoreCrash"])
@pytest.mark.parametrize(
    ("ingestion", "scoring", "reason", "text"),
    [
        (DIE, SCORE, "Scored", "Scored what was written before this: The ingestion container was killed"),
        (DIE, "exit 1", "OutOfMemory", "The ingestion container was killed"),
        ("exit 1", DIE, "OutOfMemory", "The scoring container was killed"),
    ],
)
def test_a_lenient_phase_scores_what_a_dead_container_left(local_pod, ingestion, scoring, reason, text, policy):
    report = local_pod.run({"ingestion": ingestion, "scoring": scoring}, on_ingestion_failure=policy)
    assert report.reason == reason
    assert report.message.startswith(text)


def test_a_late_attempt_changes_nothing_that_a_parent_or_a_rescore_reads(local_pod):
    def attempt(name, score):
        ingestion = f"echo score: {score} >$PODIUM_OUTPUT/answer"
        return local_pod.run({"ingestion": ingestion, "scoring": copy_answer}, name=name).scores

    def files():
        return {path: path.read_bytes() for path in (local_pod.results / "recorded").rglob("*") if path.is_file()}

    copy_answer = "cp $PODIUM_PREDICTIONS/answer $PODIUM_OUTPUT/scores.txt"
    assert attempt("recorded", 1) == {"score": 1}
    before = files()
    assert attempt("late", 2) == {"score": 2}
    gather = {"scoring": "cp $PODIUM_INPUT/child/scores.txt $PODIUM_OUTPUT"}
    assert local_pod.run(gather, name="parent", children={"child": "recorded"}).scores == {"score": 1}
    rescore = {"scoring": f"{copy_answer}; echo changed >$PODIUM_PREDICTIONS/answer"}
    assert local_pod.run(rescore, name="rescore", reuse="recorded").scores == {"score": 1}
    assert files() == before


@pytest.mark.parametrize(
    ("shared", "text"),
    [
        (["pid", "pipes", "script"], "does not share FIFOs"),
        ([], "does not share files"),
        (None, "does not share files"),  # the container has no control folder at all
    ],
)
def test_a_sandbox_that_hides_the_control_folder_fails_the_run_before_it_starts(local_pod, monkeypatch, shared, text):
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr(guard, "TERMINATION_LOG", local_pod.folder / "termination-log")
    control, its_view = local_pod.folder / "scoring" / pod.CONTROL, local_pod.folder / "view"
    control.mkdir(parents=True)
    if shared is not None:
        its_view.mkdir()
        for name in shared:
            (its_view / name).symlink_to(control / name)
    runner = local_pod.start(Role.SCORING, local_pod.folder, its_view)
    with pytest.raises(Failure, match=text) as raised:
        guard.PodGuard([runner], start_timeout=60).await_containers()
    assert raised.value.reason == "StartFailed"
    assert not runner.started


def test_stopping_a_program_adds_nothing_to_its_log(local_pod):
    ingestion = f"echo $$ >$PODIUM_SHARED/pid; exec {WAIT}"
    assert local_pod.run({"ingestion": ingestion, "scoring": after_ingestion_starts(SCORE)}, "Concurrent").succeeded
    assert (local_pod.results / "attempt/logs/ingestion.stderr").read_text() == ""


def test_an_image_whose_container_runs_without_checking_in_is_not_given_the_time_of_a_pull(local_pod, monkeypatch):
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr(guard, "TERMINATION_LOG", local_pod.folder / "termination-log")
    monkeypatch.setattr(guard, "_IMAGE_CHECK_IN_SECONDS", 0)
    monkeypatch.setattr(processes, "of_group", lambda group: [processes.Process(2, "R", group)])
    runner = ContainerRunner(Role.SUBMISSION, 1, local_pod.folder, "/")
    with pytest.raises(Failure, match="The image did not start"):
        guard.PodGuard([runner], start_timeout=86400, is_image=True).await_containers()
