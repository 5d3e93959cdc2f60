"""Tests the reading of cases.csv, as scorers really write it."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from podium.contract import cases
from podium.contract.reasons import Failure

CLEAN = "case,group,dice,private_dice\na,p1,0.5,\nb,p2,,1\n"


def read(text):
    table = cases.parse(text if isinstance(text, bytes) else text.encode(), ["Dice"])
    scores = {key: [None if math.isnan(value) else value for value in values] for key, values in table.scores.items()}
    return table.cases, table.groups, scores


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\r\n"),  # Python's csv on Windows, without newline=""
        "\n \n" + CLEAN.replace("\n", "\n\n").rstrip() + "\n,,,\n",
        " Case , GROUP, Dice ,Private_Dice\n a , p1 , 5e-1 , \nb,p2,,True",
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        '"","case","group","dice","private_dice"\n"1","a","p1",0.5,\n"2","b","p2",,1\n',
        "case,group,dice,private_dice,remarks\na,p1,0.5,,checked\nb,p2,,1,\n",
        "dice,private_dice,case,group\n0.5,,a,p1\n,1,b,p2\n",
    ],
)
def test_a_file_as_it_is_really_saved_reads_like_a_clean_one(text):
    assert read(text) == (["a", "b"], ["p1", "p2"], {"dice": [0.5, None], "private_dice": [None, 1]})


@pytest.mark.parametrize(
    ("text", "cause", "detail"),
    [
        ("case,dice\nsecret,1\nb,1\n secret ,0\n", "repeats a case", "Repeated: 'secret'."),
        ("case,dice\nsecret,high\n", "not finite numbers", "Case 'secret' has 'high' in column 'dice'"),
        ("case,dice,other\nsecret,high,1\n", "not finite numbers", "in column 'dice'"),
        ("case,dice,other\na,1,1\nsecret,1,high\n", "not finite numbers", "in column 'other'"),
        ("case,other\nsecret,high\n", "not finite numbers", "in column 'other'"),
        ("case,dice\nsecret,nan\n", "not finite numbers", "Leave a missing one empty"),
        ("case,dice\nsecret,-inf\n", "not finite numbers", "'-inf'"),
        ("case,dice\nsecret,1e200\n", "not finite numbers", "'1e200'"),
        ("case,dice\nsecret,1_0\n", "not finite numbers", "'1_0'"),
        ('case,dice\nsecret,"0,5"\n', "not finite numbers", "'0,5'"),
        ("case,dice\nsecret,0,5\n", "does not fit its header", "'secret', '0', '5'"),
        ("case,dice\nsecret,1\n,1\n", "a row with no case", "row 2"),
        ("case,group,dice\nsecret,,1\n", "a case with no group", "'secret'"),
        ("secret,0.5\n", "needs a header with a `case` column", "'secret,0.5'"),
        ("", "needs a header", "empty"),
        ("case,dice,Dice\na,1,1\n", "two columns of one name", "'dice'"),
        ("case,group\na,b\n", "columns of scores", "It has 0"),
        ("case,dice\n", "no cases", ""),
        (CLEAN.encode("utf-16"), "not UTF-8", ""),
        ('case,dice\n"secret,1\n' + "b,1\n" * 50_000, "not valid CSV", "quote"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_fault_is_named_and_only_later_lines_quote_the_file(text, cause, detail):
    with pytest.raises(Failure) as caught:
        read(text)
    first, _, rest = caught.value.message.partition("\n")
    assert caught.value.reason == "InvalidCases" and cause in first and detail in rest and "secret" not in first


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_CASES", "MAX_COLUMNS"])
def test_a_file_past_a_limit_is_refused(monkeypatch, limit):
    monkeypatch.setattr(cases, limit, 1)
    with pytest.raises(Failure, match=r"over|from 1 to"):
        read(CLEAN)


@given(st.text('ab1.,;"\n\r \0-e', max_size=40))
def test_any_text_is_read_or_refused(text):
    try:
        names, _, scores = read(f"case,dice\n{text}")
    except Failure as failure:
        assert failure.reason == "InvalidCases"
    else:
        assert len(set(names)) == len(scores["dice"]) > 0
