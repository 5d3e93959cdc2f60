"""Tests invalid.txt, with which any scoring program can blame the submission."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest
from typer.testing import CliRunner

from podium.api.common import API_VERSION
from podium.api.submission import Outcome, SubmissionStatus
from podium.cli.main import app
from podium.contract.report import Report, size_limit
from podium.referee import invalid_file
from podium.referee.trees import Tree
from podium.rules.entries import failure_of

pytestmark = pytest.mark.usefixtures("this_python_and_no_index")

BLAME = "echo Row 3 is wrong. >$PODIUM_OUTPUT/invalid.txt"
SCORE = "echo score: 1 >$PODIUM_OUTPUT/scores.txt"


def shell(script):
    return {"command": ["sh", "-c", script]}


def read(folder):
    with closing(Tree(folder)) as tree:
        return invalid_file.read(tree).message


@pytest.fixture
def run(write, tmp_path):
    """Returns a function that runs a zip with a top folder in the Phase `main`, and gives its status and its cost."""

    def run_phases(top="top", **phases):
        objects = [
            ("Competition", "c", {}),
            *(("Phase", name, {"competition": "c"} | spec) for name, spec in phases.items()),
        ]
        documents = [
            {"apiVersion": API_VERSION, "kind": kind, "metadata": {"name": name}, "spec": spec}
            for kind, name, spec in objects
        ]
        bundle = write("bundle", {"competition.yaml": "\n---\n".join(map(json.dumps, documents))})
        entry = shutil.make_archive(tmp_path / "entry", "zip", write("files", {f"{top}/answer": "1"}))
        result = CliRunner().invoke(app, ["run", str(bundle), entry, "--phase", "main", "-o", "json"])
        assert result.stdout, result.stderr
        status = SubmissionStatus.model_validate_json(result.stdout)
        failure = failure_of(Outcome.of(status), "main")
        return status, failure.own_fault or failure.revealed_score

    return run_phases


def is_blamed(status):
    return (status.reason, status.message, status.invalid_file) == ("InvalidSubmission", "Row 3 is wrong.", True)


@pytest.mark.parametrize(
    ("name", "data", "expected"),
    [
        ("INVALID.TXT", b"\xef\xbb\xbf\r\nRow 3\r\nis wrong\r\n", "Row 3\nis wrong"),
        ("invalid.txt", b"caf\xe9 \x1b[31mred\x00\xe2\x80\xae.", "caf\ufffd red ."),
        ("invalid.txt", b" \n", invalid_file._NO_TEXT),
    ],
)
def test_the_text_is_made_printable(tmp_path, name, data, expected):
    (tmp_path / name).write_bytes(data)
    assert read(tmp_path) == expected


@pytest.mark.parametrize("filler", ["x", '"\n', "語"])
def test_a_huge_text_keeps_its_start_and_fits_any_report(tmp_path, filler):
    (tmp_path / "invalid.txt").write_text("First line\n" + filler * 1_000_000, "utf-8")
    text = read(tmp_path)
    assert text.startswith("First line\n") and text.endswith("[The rest was cut.]")
    report = Report(
        "InvalidSubmission", text, invalid_file=True, lifted_folder="f" * 50, digests=dict.fromkeys("abcd", "0" * 16)
    )
    assert report.packed(size_limit(4), []) == report


def test_a_link_is_not_followed(tmp_path):
    (tmp_path / "answers").write_text("secret")
    (tmp_path / "invalid.txt").symlink_to(tmp_path / "answers")
    assert read(tmp_path) == invalid_file._NO_TEXT


@pytest.mark.parametrize("ending", ["exit 0", "exit 3", "exit 127"])
def test_it_fails_the_run_at_no_cost_and_leaves_no_scores(run, ending):
    status, costs = run(main={"scoring": shell(f"{SCORE}; {BLAME}; {ending}")})
    assert (is_blamed(status), costs, status.scores) == (True, False, None)
    assert [path.name for path in Path(status.runs[0].results, "output").iterdir()] == ["invalid.txt"]


def test_an_excused_crash_is_the_likelier_cause(run):
    status, costs = run(main={"ingestion": shell("exit 1"), "scoring": shell(BLAME), "onIngestionFailure": "Score"})
    assert (status.reason, status.invalid_file, costs) == ("IngestionFailed", False, True)


def test_submitted_code_cannot_write_it(run):
    ingestion = shell("echo forged >$PODIUM_OUTPUT/Invalid.txt; touch $PODIUM_OUTPUT/done")
    scoring = shell(f"until [ -e $PODIUM_OUTPUT/done ]; do sleep 0.01; done; {SCORE}")
    status, _ = run(main={"layout": "Codabench", "mode": "Concurrent", "ingestion": ingestion, "scoring": scoring})
    assert status.reason == "Scored"


@pytest.mark.parametrize(
    ("top", "lifted", "kept", "scored"),
    [
        ("top", SCORE, BLAME, True),
        ("top", "exit 1", BLAME, False),
        ("top", BLAME, "exit 1", False),
        ("res", BLAME, "echo No file. >$PODIUM_OUTPUT/invalid.txt", False),
    ],
)
def test_a_second_try_with_the_top_folder_does_not_lose_it(run, top, lifted, kept, scored):
    scoring = shell(f"if [ -e $PODIUM_PREDICTIONS/answer ]; then {lifted}; else {kept}; fi")
    status, costs = run(top, main={"topFolder": "Auto", "scoring": scoring})
    assert (status.reason == "Scored", is_blamed(status), costs) == (scored, not scored, scored)


@pytest.mark.parametrize(
    ("second", "reason", "costs"),
    [(BLAME, "InvalidSubmission", False), (SCORE, "InvalidSubmission", True), ("exit 1", "ChildFailed", True)],
)
def test_a_parent_ends_with_its_childrens_text(run, second, reason, costs):
    children = {
        name: {"acceptsSubmissions": False, "scoring": shell(script)} for name, script in (("a", BLAME), ("b", second))
    }
    status, cost = run(main={"children": [{"phase": "a"}, {"phase": "b"}], "onChildFailure": "Fail"}, **children)
    assert (status.reason, is_blamed(status), cost) == (reason, reason == "InvalidSubmission", costs)


def test_a_parents_own_scorer_may_write_it(run):
    child = {"acceptsSubmissions": False, "scoring": shell(SCORE)}
    status, _ = run(main={"children": [{"phase": "a"}], "scoring": shell(BLAME)}, a=child)
    assert is_blamed(status)
