import subprocess
from pathlib import Path

COMMON = Path(__file__).parents[3] / "hack/lib/common.sh"


def test_a_wait_outlives_a_try_that_dies(tmp_path):
    script = """
        set -euo pipefail
        source "$1"
        second_time() { [[ -f tried ]] || { touch tried; die "not yet"; }; }
        until_ok "the second try" second_time
        echo reached
    """
    done = subprocess.run(["bash", "-c", script, "-", COMMON], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout == "reached\n"
