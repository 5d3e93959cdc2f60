"""Tests the reading of users' YAML."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from podium.store import documents
from podium.store.documents import DocumentError

PIECES = [*"[]{},\n\"'=1a", ": ", "? ", "- ", "<<", "&a ", "*a", "0x_", "!!int ", "!!float ", "!!bool ", "!!set "]
ALIASES = "a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(30))
REFUSED = {
    "expands to over": ALIASES,
    "holds itself": "&a [*a]",
    "nested over": "[" * 60,
    "over the limit": " " * (documents.MAX_BYTES + 1),
    "several YAML documents": "a: 1\n---\nb: 2",
    "line 2": "a: 1\n\tb: 2",
    "not readable text": "a: \0",
    "could not determine a constructor": "!!python/name:os.getcwd ''",
    "does not fit its type": "a: !!float ''",
    "bad escape": 'a: "\\UFFFFFFFF"',
}


def test_dates_stay_text_and_empty_documents_do_not_count():
    assert documents.load(b"---\nstart: 2027-13-01\n---\n") == {"start": "2027-13-01"}


@pytest.mark.parametrize("message", REFUSED)
def test_unreadable_yaml_is_refused_with_its_cause(message):
    with pytest.raises(DocumentError, match=message):
        documents.load(REFUSED[message].encode())


@given(st.binary() | st.lists(st.sampled_from(PIECES)).map("".join).map(str.encode))
def test_any_bytes_give_documents_or_a_message(data):
    try:
        assert None not in documents.load_all(data)
    except DocumentError as error:
        assert str(error)
