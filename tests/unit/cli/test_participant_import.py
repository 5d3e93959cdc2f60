"""Tests that importing a class list is safe to repeat, and the commands about its people."""

import copy
from pathlib import Path

import pytest

from podium.api.participant import Member, ParticipantSpec, manifest, token_hash
from podium.api.public import draft_secret
from podium.kube.resources import COMPETITIONS, PARTICIPANTS
from tests.unit.cli.classroom import Classroom, rows_of

LIST = "Name,Email,Team,Number\none,1@example.org,red,01\ntwo,2@example.org,Red,02\nthree,3@example.org,,03\n"
TOKENS = Path("digits-tokens.csv")


@pytest.fixture
def room(monkeypatch, tmp_path):
    return Classroom(monkeypatch, tmp_path)


def written():
    return {row["name"]: row for row in rows_of(TOKENS.read_text("utf-8"))}


def ways_in(room):
    """Returns, for each row of the tokens file, the Participants that its token signs in as."""
    return [(row["name"], *room.owners(row["token"])) for row in rows_of(TOKENS.read_text("utf-8"))]


def register(room, name, approved):
    members = [Member(name="first", token_hash=token_hash("theirs"))]
    spec = ParticipantSpec(competition="digits", name=name, contact="x@example.org", approved=approved, members=members)
    room.put(PARTICIPANTS, manifest(spec))


def test_each_person_gets_a_token_and_a_repeat_changes_nothing(room):
    assert "3 added, 0 updated, 0 unchanged. digits has 3 listed people and 1 team." in room.enrol(LIST).stderr
    assert ways_in(room) == [("one", "red"), ("two", "red"), ("three", "three")]
    assert [*written()["two"].values()][:4] == ["two", "2@example.org", "red", "https://example.org/"]
    assert TOKENS.stat().st_mode & 0o777 == 0o600
    assert all(each.spec.approved for each in room.participants().values())
    before = copy.deepcopy(room.objects), TOKENS.read_bytes()
    assert "0 added, 0 updated, 3 unchanged" in room.enrol(LIST).stderr
    assert (room.objects, TOKENS.read_bytes()) == before


def test_a_later_list_adds_and_updates_and_removes_nobody(room):
    room.enrol(LIST)
    room.podium("participant ban digits three")
    tokens = {name: row["token"] for name, row in written().items()}
    told = room.enrol("Name,Email,Room\nTwo,new@example.org,a\nthree,4@example.org,b\nfour,+1 555,c\n").stderr
    assert "Not in this list, and kept: one." in told
    assert "three is still banned." in told
    assert "Two's contact changes from 2@example.org to new@example.org." in told
    assert ways_in(room) == [("one", "red"), ("Two", "red"), ("three", "three"), ("four", "four")]
    assert (written()["Two"]["token"], written()["Two"]["contact"]) == (tokens["two"], "new@example.org")
    assert written()["four"]["contact"] == "'+1 555"
    three = room.participants()["three"].spec
    assert (three.banned, three.contact) == (True, "4@example.org")
    assert [(each.name, each.value) for each in three.people[0].columns] == [("Number", "03"), ("Room", "b")]


@pytest.mark.parametrize("writes", [0, 1])
def test_an_interrupted_import_loses_no_token(room, writes):
    room.writes_left = writes
    assert "Run it again to finish" in room.enrol(LIST, exit_code=1).stderr
    first, room.writes_left = TOKENS.read_bytes(), None
    room.enrol(LIST)
    assert TOKENS.read_bytes() == first
    assert ways_in(room) == [("one", "red"), ("two", "red"), ("three", "three")]


@pytest.mark.parametrize("writes", [0, 1, 2, 3, 4])
def test_a_move_must_be_asked_for_and_keeps_the_token_wherever_it_stops(room, writes):
    room.enrol(LIST)
    swapped = LIST.replace("Red,02", ",02").replace(",,03", ",red,03")
    told = room.enrol(swapped, exit_code=1).stderr
    assert "Line 3, two: they are in team red, but the list has them alone. To move them, give --move." in told
    assert ways_in(room) == [("one", "red"), ("two", "red"), ("three", "three")]
    room.writes_left = writes
    room.enrol(swapped, "--move", exit_code=int(writes < 4))
    assert all(len(way) > 1 for way in ways_in(room))
    room.writes_left = None
    room.enrol(swapped, "--move")
    assert ways_in(room) == [("one", "red"), ("two", "two"), ("three", "red")]
    for command in ("ban", "token", "disqualify --reason x"):
        assert "Name red instead" in room.podium(f"participant {command} digits three", 1).stderr


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("Boss,b@example.org,", "`admins`"),
        ("five,5@example.org,boss", "`admins`"),
        ("red,r@example.org,", "already the name of a team"),
        ("five,5@example.org,three", "already the name of a person"),
        ("tree,3@example.org,", "three has the contact 3@example.org already"),
        ("one,1@example.org,blue", "would lift the ban or disqualification of red"),
        ("waiting,w@example.org,", "someone registered as waiting (x@example.org)"),
        ("five,5@example.org,waiting", "podium participant approve digits waiting"),
    ],
)
def test_a_line_that_conflicts_with_the_cluster_is_left_out_and_the_rest_go_in(room, row, words):
    room.enrol(LIST)
    room.podium("participant disqualify digits red --reason Copied")
    register(room, "waiting", approved=False)
    before = room.participants()
    assert words in room.enrol(f"Name,Email,Team\n{row}\nfour,4@example.org,\n", "--move", exit_code=1).stderr
    after = room.participants()
    assert after.pop("four")
    assert after == before


def test_someone_who_took_part_before_keeps_their_token_with_a_warning(room):
    register(room, "Three", approved=True)
    room.podium("participant add digits one")
    told = room.enrol(LIST).stderr
    assert "Warning: Three (x@example.org) took part before the list" in told
    assert "Warning: one joins red, and is also a participant under their own name." in told
    assert (room.owners("theirs"), [*written()]) == (["Three"], ["one", "two"])
    assert room.participants()["Three"].spec.people[0].contact == "3@example.org"


def test_a_replaced_or_revoked_token_stays_so_and_the_person_stays_listed(room):
    room.enrol(LIST)
    people = room.participants()["red"].spec.people
    assert "Give --member, with one of: one, two" in room.podium("participant token digits red", 1).stderr
    room.podium("participant token digits red --member ONE --revoke")
    replaced = room.podium("participant token digits three").stdout.strip()
    told = room.enrol(LIST).stderr
    assert "one has no token that works" in told
    assert "tokens that do not work in digits, for one, three" in told
    assert (ways_in(room), room.owners(replaced)) == ([("one",), ("two", "red"), ("three",)], ["three"])
    assert room.participants()["red"].spec.people == people


@pytest.mark.parametrize(
    ("text", "options", "exit_code"),
    [
        (LIST, "--dry-run", 0),
        (LIST + ",5@example.org\n", "", 1),
        (LIST, "--tokens class.csv", 1),
        (LIST, "--tokens missing/tokens.csv", 1),
        (LIST, "--tokens .", 1),
    ],
)
def test_a_dry_run_a_fault_or_an_unusable_tokens_file_changes_nothing(room, text, options, exit_code):
    room.enrol(text, options, exit_code)
    assert not room.participants()
    assert [path.read_text("utf-8") for path in Path().iterdir()] == [text]


def test_a_tokens_file_that_a_spreadsheet_saved_is_added_to(room):
    room.enrol(LIST)
    TOKENS.write_text("\ufeff" + TOKENS.read_text().replace('"', "").replace(",", ";").replace("\n", ";sent\r\n"))
    room.enrol(LIST + "four,4@example.org,,04\n")
    assert [row["sent"] for row in written().values()] == ["sent", "sent", "sent", ""]
    assert all(len(way) == 2 for way in ways_in(room))


def test_tokens_can_go_to_stdout_with_a_drafts_key(room):
    room.competition(visibility="Draft")
    rows = rows_of(room.enrol(LIST, "--tokens - --address https://class.example.org/").stdout)
    assert [room.owners(row["token"]) for row in rows] == [["red"], ["red"], ["three"]]
    assert rows[0]["site"] == f"https://class.example.org/?key={draft_secret('key')}"
    assert not TOKENS.exists()


def test_the_competition_must_be_named_if_there_are_several(room):
    room.put(COMPETITIONS, {"metadata": {"name": "other"}, "spec": {}})
    assert "several Competitions: digits, other" in room.enrol(LIST, exit_code=1).stderr
    room.podium("participant import digits class.csv")
    assert {*room.participants()} == {"red", "three"}


def test_disqualifying_can_be_undone_and_needs_no_participant(room):
    room.submit("s-1", "Three", 1)
    room.podium("participant disqualify digits three --reason 'Shared accounts'")
    assert not room.participants()["Three"].spec.approved
    assert "Three is still disqualified" in room.enrol(LIST).stderr
    assert room.owners(written()["three"]["token"]) == ["Three"]
    listed, board = room.podium("participant list digits"), room.podium("leaderboard main")
    assert "Disqualified" in listed.stdout
    assert "Three is disqualified: Shared accounts" in listed.stderr
    assert "Three" not in board.stdout
    assert "since they are disqualified: Three" in board.stderr
    room.podium("participant disqualify digits three --undo")
    assert "Three" in room.podium("leaderboard main").stdout
    assert "is not disqualified" in room.podium("participant disqualify digits three --undo").stderr


@pytest.mark.parametrize(
    ("arguments", "exit_code", "words"),
    [
        ("thre --reason x", 1, "Did you mean three?"),
        ("outsidr --reason x", 1, "Did you mean outsider?"),
        ("TWO --reason x", 1, "Name red instead"),
        ("reference --reason x", 1, "does not take part"),
        ("red", 2, "either --reason TEXT or --undo"),
        ("red --reason x --undo", 2, "either --reason TEXT or --undo"),
    ],
)
def test_a_wrong_name_disqualifies_nobody(room, arguments, exit_code, words):
    room.enrol(LIST)
    room.submit("s-1", "outsider", 1)
    room.submit("s-2", "reference", 1, baseline=True)
    before = room.participants()
    assert words in room.podium(f"participant disqualify digits {arguments}", exit_code).stderr
    assert room.participants() == before
