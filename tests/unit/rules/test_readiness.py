"""Tests when a Phase is ready, and what its revision holds."""

import pytest

from podium.api.revision import Revision
from podium.contract.reasons import Failure
from tests.unit.builders import competition, family, phase, revision

PARENT, A, B = family()
FETCHING = phase(referenceData={"url": "https://example.org/truth.zip"})


@pytest.mark.parametrize(
    ("phases", "reason", "words"),
    [
        ([PARENT, A], "ChildNotFound", "Phase b"),
        ([PARENT, A, phase("b", competition="other")], "InvalidSpec", "belongs to"),
        ([phase(children=[{"phase": "main"}])], "InvalidSpec", "do not nest"),
        ([phase(children=[{"phase": "a", "folder": "res_b"}, {"phase": "b"}]), A, B], "InvalidSpec", "its own"),
        (family(scoring=None, leaderboard={"columns": [{"name": "acc"}]}), "InvalidSpec", "no scoring"),
        ([phase(scoring={})], "InvalidSpec", "a source, a command"),
        ([FETCHING], "Staging", "reference-data"),
    ],
)
def test_a_phase_that_is_not_ready_says_why(phases, reason, words):
    with pytest.raises(Failure, match=words) as caught:
        revision(*phases)
    assert caught.value.reason == reason


def test_a_phase_is_ready_only_once_its_sources_are_staged():
    (request,) = FETCHING.spec.staging_requests().values()
    source = {"key": request.key, "origin": "truth.zip", "message": "It gave 404."}
    assert revision(FETCHING, of=competition([source | {"reason": "Ready"}])).phase == "main"
    with pytest.raises(Failure, match="It gave 404"):
        revision(FETCHING, of=competition([source | {"reason": "DownloadFailed"}]))


def test_each_run_is_told_the_scores_that_the_board_needs():
    columns = [{"name": "first", "score": "acc", "phase": "a"}, {"name": "mean"}]
    runs = revision(*family(leaderboard={"columns": columns})).runs
    assert [(run.columns, run.required) for run in runs] == [(["acc", "mean"], ["acc"]), (["mean"], []), (["mean"], [])]


def test_a_revision_survives_storage_and_its_name_follows_the_children():
    pinned = revision(PARENT, A, B)
    assert Revision.model_validate(pinned.json_dict()).name == pinned.name
    assert revision(PARENT, A, phase("b", network="Open")).name != pinned.name
