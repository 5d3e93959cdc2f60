"""Tests the mirror between the untrusted side and scoring."""

import os
import shutil
from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest

from podium.referee.mirror import FolderMirror, synchronise
from podium.referee.trees import Tree


@pytest.fixture
def sides(tmp_path):
    paths = [tmp_path / name for name in ("left", "right", "private")]
    for path in paths:
        path.mkdir()
    (tmp_path / "answers").write_text("42")
    with ExitStack() as stack:
        left, right, private = (stack.enter_context(closing(Tree(path))) for path in paths)
        mirrored = {}
        both = [FolderMirror(left, right, private, mirrored), FolderMirror(right, left, private, mirrored)]
        yield SimpleNamespace(left=paths[0], right=paths[1], forward=both[:1], both=both)


def contents(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_text() for path in folder.rglob("*")}


@pytest.mark.parametrize("when", ["before", "during", "after"])
@pytest.mark.parametrize(
    "make", [os.mkfifo, lambda path: path.symlink_to("../answers"), lambda path: path.symlink_to("..")]
)
def test_links_and_fifos_never_cross(sides, make, when):
    (mirror,), path = sides.forward, sides.left / "prediction"
    path.write_text("1")
    scanned = mirror.scan()
    if when == "after":
        synchronise([mirror])
    path.unlink()
    make(path)
    if when == "during":
        mirror.link(*scanned.popitem())
    else:
        synchronise([mirror])
    assert os.listdir(sides.right) == []


@pytest.mark.parametrize("directions", ["forward", "both"])
def test_the_mirror_follows_renames_and_deletions(sides, directions):
    left = sides.left
    steps = [
        (lambda: (left / "a").mkdir(), {"a": False}),
        (lambda: (left / "a/x").write_text("1"), {"a": False, "a/x": "1"}),
        (lambda: (left / "a").rename(left / "b"), {"b": False, "b/x": "1"}),
        (lambda: (left / "y").write_text("2"), {"b": False, "b/x": "1", "y": "2"}),
        (lambda: (left / "y").rename(left / "b/x"), {"b": False, "b/x": "2"}),
        (lambda: (shutil.rmtree(left / "b"), (left / "b").write_text("3")), {"b": "3"}),
        (lambda: ((left / "b").unlink(), (left / "b").mkdir()), {"b": False}),
        (lambda: (left / "b").rmdir(), {}),
    ]
    for step, expected in steps:
        step()
        synchronise(getattr(sides, directions))
        assert contents(left) == contents(sides.right) == expected


def test_a_shared_file_that_is_consumed_at_once_is_gone_on_both_sides(sides):
    (sides.left / "request").write_text("1")
    synchronise(sides.both)
    (sides.right / "request").rename(sides.right / "taken")
    synchronise(sides.both)
    assert contents(sides.left) == contents(sides.right) == {"taken": "1"}
