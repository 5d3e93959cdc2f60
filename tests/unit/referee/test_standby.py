"""Checks how a standby pod's referee tells that a claim's path led through a link."""

from contextlib import nullcontext

import pytest

from podium.contract.reasons import Failure
from podium.referee.standby import check_claim_paths

MOUNT = "/podium-sources/input-data ro,relatime -"


@pytest.mark.parametrize(
    ("path", "line", "is_real"),
    [
        ("scans/test", f"91 80 8:1 /volumes/a/scans/test {MOUNT} ext4 /dev/sda1 rw", True),
        ("./scans//test/", f"91 80 8:1 /scans/test {MOUNT} ext4 /dev/sda1 rw", True),
        (".", f"91 80 8:1 /volumes/a {MOUNT} ext4 /dev/sda1 rw", True),
        ("test set\\é", f"91 80 8:1 /a/test\\040set\\134é {MOUNT} ext4 /dev/sda1 rw", True),
        ("scans/test", f"91 80 0:52 / {MOUNT} nfs4 files:/export/scans/test rw", True),
        ("current", f"91 80 8:1 /volumes/a/version-2 {MOUNT} ext4 /dev/sda1 rw", False),
        ("current", f"91 80 8:1 /volumes/a/not-current {MOUNT} ext4 /dev/sda1 rw", False),
        ("test", "91 80 8:1 /a/test /podium-sources/reference-data ro - ext4 /dev/sda1 rw", False),
    ],
)
def test_a_mount_must_be_of_the_folder_that_the_path_names(path, line, is_real):
    with nullcontext() if is_real else pytest.raises(Failure, match="input-data claim leads through a link"):
        assert check_claim_paths({"input-data": path}, [line]) is None
