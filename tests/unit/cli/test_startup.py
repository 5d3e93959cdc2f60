"""Tests what the `podium` process leaves out to start quickly."""

import json
import subprocess
import sys

import pytest

from podium.api.json_schema import json_schema
from podium.cli.main import command_in


def python(code, *arguments):
    return subprocess.check_output([sys.executable, "-c", code, *arguments], text=True)


def test_the_synchronous_client_is_not_imported():
    code = "import sys, podium.cli.startup as startup; startup.prepare_process(None); import podium.kube.api; "
    assert python(code + "print({'kubernetes.client', 'requests', 'urllib3'} & set(sys.modules))") == "set()\n"


def test_the_schema_keeps_its_descriptions():
    assert json.loads(python("from podium.cli.main import main; main()", "schema")) == json_schema()


@pytest.mark.parametrize(
    ("words", "command"),
    [
        ("logs submit", "logs"),
        ("-n site --context gc logs", "logs"),
        ("-nsite --namespace=a --context=b logs --help", "logs"),
        ("--help logs", None),
        ("lgos site", None),
        ("-n", None),
    ],
)
def test_the_command_is_found_after_the_shared_options(words, command):
    assert command_in(words.split()) == command
