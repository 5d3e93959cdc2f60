"""Tests whose token `podium participant token` changes, and which names the CLI takes."""

import pytest

from tests.unit.cli.classroom import Classroom


@pytest.fixture
def room(monkeypatch, tmp_path):
    return Classroom(monkeypatch, tmp_path)


def test_a_member_is_matched_as_typed_and_a_team_is_never_guessed_at(room):
    founder = room.podium("participant add digits red").stdout.strip()
    added = room.podium("participant token digits red --member two")
    assert "Made a token for two in red, who had none. No token was replaced." in added.stderr
    replaced = room.podium("participant token digits red --member ' TWO'")
    assert "Replaced the token of two in red." in replaced.stderr
    for options in ("", "--revoke"):
        assert "with one of: first, two" in room.podium(f"participant token digits red {options}", 1).stderr
    tokens = founder, added.stdout.strip(), replaced.stdout.strip()
    assert [room.owners(token) for token in tokens] == [["red"], [], ["red"]]


def test_the_only_token_is_the_one_replaced_whatever_its_member_is_called(room):
    room.podium("participant add digits red")
    lost = room.podium("participant token digits red --member two").stdout.strip()
    assert "Revoked the token of first" in room.podium("participant token digits red --member First --revoke").stderr
    assert "Replaced the token of two in red." in room.podium("participant token digits red").stderr
    assert room.owners(lost) == []


def test_approving_or_making_a_token_mentions_a_ban(room):
    room.podium("participant add digits red")
    assert room.podium("participant approve digits red").stderr == "red is approved.\n"
    room.podium("participant ban digits red")
    for command in ("approve", "token"):
        assert "`podium participant ban digits red --undo`" in room.podium(f"participant {command} digits red").stderr


@pytest.mark.parametrize("name", ["\u062a\u06cc\u0645\u200c\u0647\u0627", "\U0001f469\u200d\U0001f4bb"])
def test_names_keep_their_joiners(room, name):
    room.podium(f"participant add digits {name}")
    room.podium(f"participant token digits {name} --member {name}")
    room.enrol(f"Name,Team\n{name}{name},{name} 2\n")
    assert {*room.participants()} == {name, f"{name} 2"}
    assert room.participants()[f"{name} 2"].spec.people[0].name == name * 2


@pytest.mark.parametrize("name", ["\u200c", "\u3164", "\u202e"])
def test_a_name_that_shows_nothing_is_refused(room, name):
    assert "visible characters" in room.podium(f"participant add digits {name}", 1).stderr
    assert "visible characters" in room.podium(f"participant add digits {name}\u202ered", 1).stderr
    assert "has no name" in room.enrol(f"Name,Email\n{name},1@example.org\n", exit_code=1).stderr
