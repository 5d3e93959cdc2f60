"""Tests how a program's output is saved and quoted."""

import pytest

from podium.referee import logs


@pytest.mark.parametrize(
    ("chunks", "saved"),
    [
        ([b"ab", b"cd"], b"abcd"),
        ([b"abc", b"defg"], b"abcdefg"),
        ([b"abcde", b"fghij"], b"abcd\n[Podium left out 3 bytes here]\nhij"),
    ],
)
def test_a_long_log_keeps_its_start_and_its_end(tmp_path, monkeypatch, chunks, saved):
    monkeypatch.setattr(logs, "HEAD_BYTES", 4)
    monkeypatch.setattr(logs, "TAIL_BYTES", 3)
    log = logs.Log(tmp_path / "log", echo=False)
    for chunk in chunks:
        log.write(chunk)
    log.close()
    assert (tmp_path / "log").read_bytes() == saved


def test_the_quoted_end_is_plain_text(tmp_path):
    log = logs.Log(tmp_path / "log", echo=False)
    log.write(b"\x1b[31mred\x1b[0m\r\n50%\r\x00\xff\x07\n")
    log.close()
    assert log.last_lines() == "red\n50%\n\ufffd"
