"""Tests the CLI's errors, names and output, with no cluster."""

import re
import socket
import subprocess
import sys

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from podium.api.leaderboard import Column, Row
from podium.cli.boards.leaderboard import table
from podium.cli.errors import CommandError, explain
from podium.cli.main import app
from podium.cli.submissions.logs import selected_runs, show_line
from podium.cli.submissions.submit import name_prefix
from podium.cli.terminal import plain
from podium.kube.api import ApiError
from podium.rules.board import Board


def podium(kubeconfig, *arguments):
    return CliRunner().invoke(app, arguments, env={"KUBECONFIG": str(kubeconfig), "KUBERNETES_SERVICE_HOST": None})


@pytest.fixture
def kubeconfig(tmp_path):
    """Yields a KUBECONFIG whose contexts lead to a loopback port that refuses connections."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        server = f"http://127.0.0.1:{closed.getsockname()[1]}"
        config = {
            "clusters": [{"name": name, "cluster": {"server": f"{server}/{name}"}} for name in "abc"],
            "contexts": [{"name": name, "context": {"cluster": name}} for name in "abc"],
        }
        (tmp_path / "1").write_text(yaml.safe_dump({**config, "current-context": "a"}))
        (tmp_path / "2").write_text(yaml.safe_dump({"current-context": "c"}))
        yield f"{tmp_path / '1'}:{tmp_path / '2'}"


@pytest.mark.parametrize(
    ("line", "pattern"),
    [
        ("logs x", "Cannot reach the cluster at .*/a:"),
        ("--context b download x", "Cannot reach the cluster at .*/b:"),
        ("--context b -n one logs x --context c -n two", "Cannot reach the cluster at .*/c:"),
        ("logs x --context missing", "Cannot use the kubeconfig .*missing"),
        ("submit x /no/such/path --participant red", "There is no file or folder"),
    ],
)
def test_errors_are_one_line(kubeconfig, line, pattern):
    result = podium(kubeconfig, *line.split())
    assert (result.exit_code, result.stdout) == (1, "")
    assert re.fullmatch(f"Error: {pattern}.*\n", result.stderr)


@pytest.mark.parametrize(
    ("text", "words"), [(None, "No kubeconfig"), ("", "no current context"), ("a: [", "Cannot use")]
)
def test_an_unusable_kubeconfig_is_explained_in_one_line(tmp_path, text, words):
    if text is not None:
        (tmp_path / "config").write_text(text)
    result = podium(tmp_path / "config", "logs", "x")
    assert result.exit_code == 1
    assert re.fullmatch(f"Error: .*{words}.*\n", result.stderr)


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (ApiError(404, "", "HTTP 404: 404 page not found"), "CRDs"),
        (ApiError(404, "NotFound", 'namespaces "x" not found'), 'namespaces "x"'),
        (ApiError(403, "Forbidden", 'User "u" cannot create resource "pods"'), '"pods". Ask'),
        (ApiError(401, "Unauthorized", "Unauthorized"), "Log in"),
    ],
)
def test_refusals_are_explained(error, words):
    assert words in explain(error)


def test_starting_imports_nothing_slow():
    slow = "{'aiohttp', 'kubernetes', 'pydantic', 'obstore'}"
    code = f"import sys; from podium.cli.main import app; print({slow} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize(("participant", "prefix"), [("Équipe Rouge!", "equipe-rouge-"), ("紅隊", "submission-")])
def test_a_name_prefix_keeps_only_ascii_letters_and_digits(participant, prefix):
    assert name_prefix(participant) == prefix


@settings(deadline=None, derandomize=True)
@given(st.text() | st.text("a-", min_size=55))
def test_any_participant_makes_a_valid_name(participant):
    assert re.fullmatch("[a-z0-9][a-z0-9-]{0,62}", name_prefix(participant) + "abcde")


def test_control_characters_are_escaped(capsys):
    assert plain("[red]é\x1b[2J\x9b\n\u202e") == r"[red]é\x1b[2J\x9b\n\u202e"
    show_line({"phase": "a", "attempt": 2}, "scoring", "stdout", "\r1%\r2%\x07")
    assert capsys.readouterr().out == "[a#2 scoring stdout] 1%\n[a#2 scoring stdout] 2%\\x07\n"


def test_logs_come_from_the_started_runs_of_the_phase_asked_for():
    runs = [{"phase": "a", "results": "results/1/a"}, {"phase": "b"}]
    submission = {"spec": {"phase": "all"}, "status": {"runs": runs}}
    assert [selected_runs(submission, phase) for phase in (None, "a", "b", "all")] == [runs[:1], runs[:1], [], []]
    with pytest.raises(CommandError, match="a, b, all"):
        selected_runs(submission, "c")


def test_the_table_aligns_wide_characters_and_leaves_out_hidden_columns():
    columns = [
        Column(name="a", label="Acc", precision=2, order="Descending"),
        Column(name="b", precision=2, order="Descending"),
        Column(name="h", hidden=True, order="Descending"),
    ]
    rows = [
        Row(rank=1, participant="紅隊", submission="s-1", scores={"a": 10.126, "b": -0.001, "h": 1}),
        Row(rank=2, participant="[b]\x1b", submission="s-2", scores={"a": 0}),
    ]
    board = Board(columns, rows)
    assert table(board) == [
        "#  Participant    Acc     b  Submission",
        "1  紅隊         10.13  0.00  s-1",
        "2  [b]\\x1b       0.00     -  s-2",
    ]
