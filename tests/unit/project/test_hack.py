"""Checks the shell helpers that the development scripts share."""

import subprocess
from pathlib import Path

COMMON = Path(__file__).parents[3] / "hack/lib/common.sh"


def test_until_ok_retries_a_command_that_exits_the_shell(tmp_path):
    script = """
        set -euo pipefail
        source "$1"
        second_time() { [[ -f tried ]] || { touch tried; die "not yet"; }; }
        until_ok "the second try" second_time
        echo reached
    """
    result = subprocess.run(
        ["bash", "-c", script, "-", COMMON], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert result.stdout == "reached\n"
