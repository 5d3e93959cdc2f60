"""Tests the reading of commands from a metadata file."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from podium.store import metadata
from podium.store.documents import DocumentError

PIECES = ["command", ": ", "\n", "- ", "[", "]", "'", '"', "\\", "python", " ", "1", "|", "!!int "]


@pytest.mark.parametrize(
    "data",
    [
        b"command: python $program/run.py",
        b"\xef\xbb\xbf\r\nCommand : python  $program\\run.py\r\ndescription: mine\r\n",
        b"command: !!python/unicode 'python $program/run.py'",
        b"command:\n- python '$program/run.py'\n",
        b"command: |\n  python \\\n    $program/run.py\n",
        b"command: python \\\n  $program/run.py\n",
    ],
)
def test_common_ways_of_writing_a_command_are_read(data):
    assert metadata.parse(data) == [["python", "$program/run.py"]]


@pytest.mark.parametrize(
    ("data", "commands"),
    [(b"", []), (b"description: results", []), (b"command: [make, ./run fast]", [["make"], ["./run", "fast"]])],
)
def test_a_file_may_have_no_command_or_several(data, commands):
    assert metadata.parse(data) == commands


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"command:python run.py", "put a space"),
        (b"command: python 'run.py", "never closed"),
        (b"command: [python, run.py]", "not words"),
        (b"command: 3", "must be text"),
        (b'command: "\\ud800"', "must be text"),
    ],
)
def test_an_unusable_command_is_refused_with_its_cause(data, message):
    with pytest.raises(DocumentError, match=message):
        metadata.parse(data)


@given(st.binary() | st.lists(st.sampled_from(PIECES)).map(lambda parts: f"command: {''.join(parts)}".encode()))
@example(b"? 0x" + b"f" * 5000 + b"\n: 1")
def test_any_bytes_give_commands_or_a_message(data):
    try:
        assert all(words and all(isinstance(word, str) for word in words) for words in metadata.parse(data))
    except DocumentError as error:
        assert str(error)


def test_the_file_is_found_in_any_letter_case(tmp_path):
    (tmp_path / "metadata").mkdir()
    assert metadata.find(tmp_path) is None
    (tmp_path / "Metadata.YML").write_text("command: ls")
    assert metadata.commands(metadata.find(tmp_path)) == [["ls"]]
