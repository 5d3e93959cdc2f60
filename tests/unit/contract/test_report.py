"""Tests how a report is cut and packed to fit a termination message."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from podium.contract.report import MAX_COLUMNS, Report, size_limit

SCORES = st.dictionaries(st.text(min_size=1), st.floats(allow_nan=False, allow_infinity=False))


@given(st.text(), st.sampled_from([1, 500]), SCORES, st.sampled_from([0, 400]), st.integers(2, 4))
def test_a_report_is_cut_to_fit_and_keeps_the_columns_first(text, repeats, scores, extras, containers):
    scores = {f"extra-{n}": n / 7 for n in range(extras)} | scores | {"the-last-column": 1 / 3}
    written = Report("Scored", text * repeats, scores).within(size_limit(containers), ["the-last-column", "x"]).dumps()
    read = Report.loads(written)
    assert len(written.encode()) <= size_limit(containers)
    assert read.scores["the-last-column"] == 1 / 3
    assert read.scores.items() <= scores.items()
    assert read.scores_truncated == (read.scores != scores)


def test_a_long_message_keeps_its_summary_and_the_end_of_its_quote():
    message = Report("ScoringFailed", "It crashed.\n" + "x" * 9000 + "KeyError").within(4096, []).message
    assert message.startswith("It crashed.\nx") and message.endswith("KeyError")


def test_a_file_name_that_is_not_utf8_can_be_quoted():
    assert Report.loads(Report("NoScores", "caf\udce9").within(4096, []).dumps()).message == "caf?"


@pytest.mark.parametrize("text", ["", "{}", "3", '["reason"]', '{"reason": "Sco'])
def test_text_that_is_not_a_report_loads_as_none(text):
    assert Report.loads(text) is None


def test_unknown_fields_are_ignored():
    assert Report.loads('{"reason": "Scored", "newer": 1}') == Report("Scored")


FINITE = st.floats(allow_nan=False, allow_infinity=False)
LONGEST_FIELDS = {
    "seconds": 2591999.999,
    "media": {kind: f"output/media/{kind}.abcdefgh" for kind in ("image", "video", "thumbnail")},
    "digests": dict.fromkeys(("ingestion", "scoring", "input-data", "reference-data"), "f" * 16),
    "kept_folder": '"' * 50,
    "has_second_try": True,
    "predictions_saved": True,
    "network_isolated": False,
}


@given(
    st.lists(FINITE | st.none(), min_size=MAX_COLUMNS, max_size=MAX_COLUMNS),
    st.sampled_from(["c", "\N{GRINNING FACE}" * 197]),
    st.sampled_from([0, 400]),
    st.integers(2, 4),
)
def test_every_column_arrives_exactly(values, stem, extras, containers):
    columns = [f"{stem}{number}" for number in range(MAX_COLUMNS)]
    column_scores = {key: value for key, value in zip(columns, values, strict=True) if value is not None}
    scores = {f"extra-{n}": n / 7 for n in range(extras)} | column_scores
    report = Report("Scored", "Scored.\n" + "x" * 2000, scores, **LONGEST_FIELDS)
    written = report.packed(size_limit(containers), columns).dumps()
    read = Report.loads(written).unpacked(columns)
    assert len(written.encode()) <= size_limit(containers)
    assert {key: repr(value) for key, value in read.scores.items() if key in columns} == {
        key: repr(value) for key, value in column_scores.items()
    }
    assert read.message.startswith("Scored.")
    assert read.scores_truncated == (read.scores != scores)
    assert read.has_every_column or not read.scores_truncated


def test_a_report_that_fits_is_one_that_the_first_release_reads():
    written = json.loads(Report("Scored", "Scored.", {"a": 0.5}).packed(4096, ["a"]).dumps())
    assert written["scores"] == {"a": 0.5}
    assert list(written)[-1] == "version"
