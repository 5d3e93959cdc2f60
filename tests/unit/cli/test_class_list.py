"""Tests that a class list is read the same however it was saved, and that each fault is named."""

import csv
import io
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from podium.cli.participants.class_list import read_class_list
from podium.cli.participants.csv_file import FileProblems
from podium.cli.participants.headings import ColumnOptions

CLEAN = 'Name,Email,Team,Number\nStudent Één,1@example.org,red,007\n"Two, Student",2@example.org,,010\n'
PEOPLE = [
    ("Student Één", "1@example.org", "red", {"Number": "007"}),
    ("Two, Student", "2@example.org", "", {"Number": "010"}),
]


def read(text, **options):
    return read_class_list(text if isinstance(text, bytes) else text.encode(), ColumnOptions(**options))


def people(text, **options):
    return [(each.name, each.contact, each.team, each.columns) for each in read(text, **options).people]


def separated(separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(csv.reader(io.StringIO(CLEAN)))
    return text.getvalue()


def prefixed(*starts):
    return "".join(start + line for start, line in zip(starts, CLEAN.splitlines(True), strict=True))


SAVED = {
    "clean": CLEAN,
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "semicolons": separated(";"),
    "tabs": separated("\t"),
    "sep line": "\ufeffsep=;\r\n" + separated(";"),
    "case and spaces": CLEAN.replace("Name,Email,Team", " FULL NAME , e-Mail Address,group "),
    "spaces around values": CLEAN.replace('",', '" , ').replace(",red,", ",\xa0red\u200b ,"),
    "blank lines and rows": "\n,,,\n" + CLEAN.replace("\n", "\n\n,,,\n"),
    "trailing columns": CLEAN.replace("\n", ",,\n"),
    "leading column": prefixed(",", ",", ","),
    "index": prefixed(",", "0,", "1,"),
    "index read back": prefixed("Unnamed: 0,", "0,", "1,"),
    "title": "Class list; autumn, 2027,,,\nTeam,all\n\n" + CLEAN,
    "title that is a heading": "Name\n" + CLEAN,
    "total": CLEAN + "Total,2,,\n",
    "pasted twice": CLEAN + CLEAN,
    "decomposed accents": CLEAN.replace("É", "E\u0301"),
    "zeros kept by a formula": CLEAN.replace("007", '"=""007"""'),
    "no team spelt out": CLEAN.replace(",,", ",N/A,"),
    "team of one": CLEAN.replace(",,", ',"two, student",'),
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_each_way_of_saving_gives_the_same_people(text):
    assert people(text) == PEOPLE


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            '"First name",Surname,"ID number","Email address",Groups\nStudent,One,01,1@example.org,red\n',
            ("Student One", "1@example.org", "red", {"ID number": "01"}),
        ),
        (
            "Student,ID,SIS Login ID,Quiz (1)\n,,,Manual Posting\n    Points Possible,,,10\n"
            '"One, Student",5,s1,9\n"Student, Test",6,abc,\n',
            ("One, Student", None, None, {"ID": "5", "SIS Login ID": "s1", "Quiz (1)": "9"}),
        ),
        ("name,login_id,group_name\nOne,s1,red\n", ("One", None, "red", {"login_id": "s1"})),
        ("Name;Vorname\nOne;Student\n", ("Student One", None, None, {})),
        ("Name,Surname\nStudent,One\n", ("Student One", None, None, {})),
        ("Name,First name\nStudent One,Student\n", ("Student One", None, None, {"First name": "Student"})),
        ("Student #,Student\n01,One\n", ("One", None, None, {"Student #": "01"})),
        (",Name,Role\n0,One,Student\n", ("One", None, None, {"Role": "Student"})),
        ("Name,Group,Team no.\nOne,Monday,3\n", ("One", None, "3", {"Group": "Monday"})),
        ("Name,Contact,password\nOne,+1 555,secret\n", ("One", "+1 555", None, {})),
        ("Name,Email,Team\nOne\n", ("One", "", "", {})),
        ("Name\nOne", ("One", None, None, {})),
    ],
)
def test_headings_are_recognised(text, expected):
    assert people(text) == [expected]


def test_options_name_the_columns():
    text = "Kurs 1\nWer;Nr;Post;Name;Group\nOne;01;1@example.org;red;Monday\n"
    assert people(text, name=["wer", "NR"], contact="Post", team="Name") == [
        ("One 01", "1@example.org", "red", {"Group": "Monday"})
    ]
    assert people("Name,Group\nOne,Monday\n", no_teams=True) == [("One", None, None, {"Group": "Monday"})]
    with pytest.raises(FileProblems, match=r'Line 2 has no column "Team"\. It has "Wer", "Nr"'):
        read(text, team="Team")


def test_it_says_what_it_took_skipped_and_doubts():
    assert read("Autumn\n,First name,Last name,Email,Team,ID\n0,A,B,,-,1.2E+11\n1,C,D,cd,red,1\n").notes == [
        'Name: "First name" + "Last name". Contact: "Email". Team: "Team". Further columns: "ID". '
        "Left out: row numbers.",
        "Skipped line 1: it is above the header.",
        "Warning: No contact: A B (line 3).",
        "Warning: Not an email address: C D (line 4).",
        "Warning: Taken to have no team: A B (line 3).",
        "Warning: A spreadsheet has rounded a long number, as in 1.23E+11: A B (line 3).",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"PK\x03\x04\x14", "spreadsheet"),
        (b"\xd0\xcf\x11\xe0\xa1", "spreadsheet"),
        (CLEAN.encode("cp1252"), "Line 2 is not UTF-8"),
        (CLEAN.encode("utf-16"), "Line 1 is not UTF-8"),
        ("Name\nA".encode("utf-16-le"), "not UTF-8"),
        ("\n", "no rows"),
        ("Name,Email\n", "lists nobody"),
        ("A,a@example.org,Student\nB,b@example.org,Tutor\n", "No header .* line 1 .* --name-column"),
        ("Name,Email\n\n,a@example.org\n", "Line 3 has no name"),
        ("sep=;\nName;Email\n;a@example.org\n", "Line 3 has no name"),
        ("Name,Email\nA,a\n a ,b\n", "Lines 2 and 3 both have the name a"),
        ("Name,Email\nA,x@example.org\nB,X@example.org\n", "Lines 2 and 3 both have the contact"),
        ("Name,Team\nA,red\nA,blue\n", "Lines 2 and 3 put A in two teams: red and blue"),
        ('Name,Groups\nA,"red, blue"\n', "Line 2 puts A in several teams"),
        ("Name,Team\nA,A\nB,a\n", "Line 3 has the team a, named as the person in line 2"),
        ("Name,Team\n" + "".join(f"s{n},all\n" for n in range(101)), "101 people.*--no-teams"),
        (f"Name\n{'a' * 101}\n", 'Line 2 has 101 characters in "Name"'),
        (f"First,Last\n{'a' * 50},{'b' * 50}\n", "Line 2 has a name of 101"),
        (f"Name,Email\nA,{'a' * 201}\n", 'Line 2 has 201 characters in "Email"'),
        (f"Name,Notes\nA,{'a' * 1001}\n", 'Line 2 has 1001 characters in "Notes"'),
        ("Name,Email,,\nOne, Student,a@example.org,\n", "Line 2 .* column 3, which has no heading"),
        ("Name,Email\nA;a@example.org\n", "Line 2 is all one value"),
        ('Name,Notes\nA,"good\nB,fine\n', "Line 2 has a quote"),
        ('Name,Email\n"A,a\nB",b\n', "Line 2 has a line break"),
        ("Name,ID,id\nA,1,2\n", 'two columns "id"'),
        ("Name\nA\x1b[0m\n", "Line 2 has an unreadable character"),
        ("Name,Email\n,a\nB,b\n,c\n", "Line 2 .* Line 4"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_fault_is_named_with_its_line(text, message):
    with pytest.raises(FileProblems, match=message):
        read(text)


PIECES = st.sampled_from([*',;\t"\n\r =#é\u200b1', "Name", "Email", "Team", "Surname", "sep=", "Points Possible"])


@settings(deadline=None, derandomize=True, max_examples=500)
@given(st.sampled_from(["", "Name,Team\n", ",Surname,Name\n"]), st.lists(PIECES, max_size=25).map("".join))
def test_any_text_gives_named_people_or_a_message(header, text):
    with suppress(FileProblems):
        assert all(person.name.strip() for person in read(header + text).people)
