"""Tests the reading of scores.json and scores.txt."""

import math
from contextlib import closing

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from podium.contract.reasons import Failure, Reason
from podium.referee import scores
from podium.referee.trees import Tree

PIECES = ["acc", '"acc"', ": ", ":", "{", "}", "[", "]", ",", "\n", "0.9", "NaN", "1e999", "!!int ", '""', "&a ", "*a"]


def parse(ending, data):
    return scores.parse(f"scores.{ending}", data, ["acc"], ["acc"])


@pytest.mark.parametrize(
    ("ending", "data"),
    [
        ("txt", b"acc:0.9"),
        ("txt", b"\xef\xbb\xbfacc: 0.9\r\n\r\n"),
        ("txt", b"# run: 1\n  ACC :\t9e-1 # best\nmodel: forest\nloss: nan\n"),
        ("txt", b"'acc': \"0.9\"\racc: 0.90\r"),
        ("txt", b'{\n\t"acc":0.9\n}'),
        ("txt", b"{'acc': np.float64(0.9)}"),
        ("json", b'\xef\xbb\xbf{"Acc ": "0.9"}\r\n'),
        ("json", b'{"acc": 0.9, "loss": NaN, "done": true, "folds": [1], "by": {"a": 1}, "none": null}'),
    ],
)
def test_common_ways_of_writing_a_score_are_read(ending, data):
    assert parse(ending, data) == {"acc": 0.9}


@pytest.mark.parametrize(
    ("ending", "data", "message"),
    [
        ("txt", b"", "has no 'acc'; it has no keys"),
        ("txt", b"accuracy: 1", "has no 'acc'; it has 'accuracy'"),
        ("txt", b"acc: 0,9", "'acc' as '0,9'"),
        ("txt", b"acc: 1\nacc: 2", "more than once"),
        ("txt", "acc: 1".encode("utf-16"), "not UTF-8"),
        ("json", b'{"acc": NaN}', "'acc' as nan"),
        ("json", b'{"acc": true}', "'acc' as True"),
        ("json", b'{"acc": {"mean": 1}}', "a list or an object"),
        ("json", b"[0.9]", "one object"),
        ("json", b'{"acc": 0.9', "line 1"),
    ],
)
def test_an_unusable_scores_file_fails_with_its_cause(ending, data, message):
    with pytest.raises(Failure, match=message) as caught:
        parse(ending, data)
    assert caught.value.reason is Reason.NO_SCORES


@given(st.sampled_from(["txt", "json"]), st.binary() | st.lists(st.sampled_from(PIECES)).map("".join).map(str.encode))
@example("txt", b'{acc: !!int ""}')
@example("txt", b"{acc: 0x" + b"f" * 5000 + b"}")
@example("json", b"[" * 100_000)
@example("json", b" " * (scores.MAX_BYTES + 1))
def test_any_bytes_give_scores_or_no_scores(ending, data):
    try:
        values = parse(ending, data)
    except Failure as failure:
        assert failure.reason is Reason.NO_SCORES
    else:
        assert "acc" in values and all(map(math.isfinite, values.values()))


def test_scores_json_is_preferred_in_any_letter_case_unless_it_is_a_link(tmp_path):
    (tmp_path / "other").write_text('{"acc": 3}')
    (tmp_path / "scores.json").symlink_to("other")
    with closing(Tree(tmp_path)) as output:
        with pytest.raises(Failure, match="it wrote 'other'"):
            scores.read(output, [], [])
        (tmp_path / "scores.txt").write_text("acc: 1")
        assert scores.read(output, [], []) == {"acc": 1}
        (tmp_path / "Scores.JSON").write_text('{"acc": 2}')
        assert scores.read(output, [], []) == {"acc": 2}
