"""Tests what `podium submit --wait` shows while it waits, and the scores that it prints."""

import asyncio
import io

import pytest
from rich.console import Console

from podium.api.submission import State
from podium.cli.submissions.progress import changes, describe, score_lines
from podium.cli.submissions.progress_display import follow, table
from podium.rules import observe, runs
from podium.site.outcomes import reworded

QUEUED = {"state": "Queued", "reason": "WaitingForSlot", "message": runs.queued("main").message}
STARTING = {"state": "Pending", "reason": "Starting", "message": observe.POD_STARTING}
RUNNING = {"state": "Running", "reason": "Running", "message": observe.POD_RUNNING}
SCORED = {"state": "Succeeded", "reason": "Scored", "message": "Scored."}
STUCK = {"state": "Pending", "reason": "Unschedulable", "message": "No node has a GPU."}
CRASHED = {"state": "Failed", "reason": "IngestionFailed", "message": "It exited with 1.\nKeyError: \x1b[2J"}


def status(own, **by_phase):
    return own | {"runs": [{"phase": phase} | run for phase, run in by_phase.items()]}


def quoting(phase, run):
    return run | {"state": "Running", "message": f"{phase}: {run['message']}"}


def lines(*statuses):
    pairs = zip((None, *statuses), statuses, strict=False)
    return [line for before, after in pairs for line in changes("red", "main", before, after)]


def test_a_single_run_gets_one_line_for_each_state():
    states = [QUEUED, STARTING, STARTING, RUNNING, RUNNING, SCORED]
    printed = lines({}, *(status(each, main=each) for each in states))
    assert printed == ["red: Queued", "red: Starting", "red: Running", "red: Succeeded"]


def test_a_parent_does_not_repeat_its_children():
    assert lines(
        status(QUEUED, a=QUEUED, b=QUEUED),
        status(quoting("a", STARTING), a=STARTING, b=STARTING),
        status(quoting("b", STUCK), a=RUNNING, b=STUCK),
        status(quoting("b", STARTING), a=SCORED, b=STARTING),
        status(RUNNING, a=SCORED, b=RUNNING),
        status(SCORED | {"message": "Scored without b (IngestionFailed)."}, a=SCORED, b=CRASHED),
    ) == [
        "red: Queued",
        "red: Running",
        "  a: Running",
        "  b: Pending (Unschedulable): No node has a GPU.",
        "  a: Succeeded",
        "  b: Running",
        "  b: Failed (IngestionFailed): It exited with 1.",
        "red: Succeeded (Scored): Scored without b (IngestionFailed).",
    ]


def test_a_step_before_the_runs_is_shown():
    installing = {"state": "Running", "reason": "Installing", "message": "Installing."}
    assert lines(status(installing, a=QUEUED)) == ["red: Running (Installing): Installing."]


@pytest.mark.parametrize("run", [QUEUED, STARTING, RUNNING])
def test_the_sites_wording_gives_the_same_line(run):
    assert describe(run | {"message": reworded(State(run["state"]), run["reason"], run["message"])}) == describe(run)


def test_a_warning_about_a_starting_pod_is_kept():
    assert describe(STARTING | {"message": "The volume is slow."}) == "Pending (Starting): The volume is slow."


def test_the_table_has_one_row_for_each_run_and_takes_no_markup():
    shown = status(RUNNING, a=SCORED, long=STUCK | {"message": "[b]\x1b and much more"}) | {"progress": "1/3"}
    Console(file=(screen := io.StringIO()), width=48).print(table("red", "main", shown))
    assert screen.getvalue().splitlines() == [
        "red: Running (1/3 runs ended)",
        "  a     Succeeded",
        "  long  Pending (Unschedulable): [b]\\x1b and mu…",
    ]


def test_following_ends_with_what_the_message_quotes(capsys):
    async def versions():
        for each in (RUNNING, RUNNING, CRASHED):
            yield {"status": each}

    assert asyncio.run(follow("red", "main", versions(), lambda raw: raw["status"])) == {"status": CRASHED}
    assert capsys.readouterr() == (
        "",
        "red: Running\nred: Failed (IngestionFailed): It exited with 1.\n  KeyError: \\x1b[2J\n",
    )


@pytest.mark.parametrize(
    ("own", "expected"),
    [
        (SCORED | {"scores": {"mean": 2.05}}, ["mean: 2.05"]),
        (SCORED | {"scores": None}, ["a/score: 1"]),
        (CRASHED, []),
    ],
)
def test_a_parent_without_scores_of_its_own_prints_its_childrens(own, expected):
    assert score_lines(status(own, a=SCORED | {"scores": {"score": 1.0}}, b=SCORED | {"scores": None})) == expected
