"""Tests the shell script that runs a program's commands."""

import subprocess

import pytest

from podium.contract.views import View
from podium.referee.script import script


@pytest.fixture
def run(tmp_path):
    root = tmp_path / "it's here"
    (root / "program").mkdir(parents=True)
    view = View(places={}, variables={"input": "in"}, workdir="program")

    def run(*commands):
        text = script(list(commands), view, str(root), str(tmp_path))
        process = subprocess.run(["sh", "-c", text], capture_output=True, text=True)
        return process.returncode, process.stdout.replace(str(root), "ROOT").splitlines()

    return run


def test_the_shell_interprets_no_word(run):
    words = ["$HOME", "$(pwd)", "`pwd`", "$$", "*", "a; b", "'", "", "$input_data"]
    assert run(["printf", "%s\\n", *words]) == (0, words)


def test_commands_get_the_views_variables_and_working_folder(run):
    result = run(["echo", "$input/a", "${input}b"], ["printenv", "PODIUM_INPUT"], ["pwd"])
    assert result == (0, ["ROOT/in/a ROOT/inb", "ROOT/in", "ROOT/program"])


def test_the_script_ends_at_the_first_command_that_fails(run):
    assert run(["echo", "one"], ["sh", "-c", "exit 3"], ["echo", "two"]) == (3, ["one"])
