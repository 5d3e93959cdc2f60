"""Reads a class list into people, and finds all its faults."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from podium.api.participant import JOINERS, normalised_name, shows_something
from podium.cli.participants.csv_file import FileProblems, Line, Table, read_table
from podium.cli.participants.headings import EMAIL, ColumnOptions, Roles, key, roles_of
from podium.cli.participants.wording import some

# The limits of api/participant.py.
MAX_NAME, MAX_CONTACT, MAX_HEADING, MAX_VALUE, MAX_COLUMNS, MAX_TEAM = 100, 200, 200, 1000, 200, 100

# Taken for a team's name, one of these would put strangers in one team.
_NOTHING = re.compile(
    r"[-\u2013\u2014?./]+|#?n/?a|nan|null|none|tb[ad]|no (team|groups?)|unassigned|solo|alone|individual", re.IGNORECASE
)
_NOT_A_NAME = re.compile(r"#.*|(grand |sub)?total\b[\W\d]*(students|participants|people)?[\W\d]*", re.IGNORECASE)
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+")


@dataclass(frozen=True)
class ListedPerson:
    """Holds one row of a class list. `contact` and `team` are None if the list has no such column."""

    line: int = field(compare=False)
    name: str
    contact: str | None
    team: str | None
    columns: dict[str, str]


@dataclass(frozen=True)
class ClassList:
    """Holds the people, and tells the user how the file was read."""

    people: list[ListedPerson]
    notes: list[str]


def read_class_list(data: bytes, options: ColumnOptions) -> ClassList:
    """Returns the list, or raises FileProblems."""
    table = read_table(data, options.recognised)
    roles = roles_of(table, options)
    headings = [_clean(heading) for heading in table.header.cells]
    if len(roles.further) > MAX_COLUMNS or any(len(heading) > MAX_HEADING for heading in headings):
        raise FileProblems(
            f"Line {table.header.number} may have {MAX_COLUMNS} further columns, with headings of up to {MAX_HEADING} "
            "characters. Remove those that you do not need."
        )
    skipped = _not_people(table, roles)
    people: list[ListedPerson] = []
    problems: list[str] = []
    for row in table.rows:
        if row.number not in skipped:
            try:
                people.append(_person(row, headings, roles))
            except FileProblems as error:
                problems += error.problems
    first_rows: dict[str, ListedPerson] = {}
    for person in people:
        if (first := first_rows.setdefault(normalised_name(person.name), person)) is not person and first == person:
            skipped[person.line] = f"it repeats line {first.line}"
    people = [person for person in people if person.line not in skipped]
    if problems := [*problems, *_clashes(people)]:
        raise FileProblems(*problems)
    if not people:
        raise FileProblems(f"It lists nobody under the header in line {table.header.number}.")
    notes = [_columns_note(headings, roles), *(f"Skipped line {line}: {why}." for line, why in sorted(skipped.items()))]
    return ClassList(people, [*notes, *_doubts(people, table, roles)])


def _clean(cell: str) -> str:
    """Evens out spacing and drops invisible characters. `="007"` is how some exports keep leading zeros."""
    letters = unicodedata.normalize("NFC", re.sub(r'^="(.*)"$', r"\1", cell))
    return " ".join("".join(each for each in letters if unicodedata.category(each) != "Cf" or each in JOINERS).split())


def _cell(row: Line, index: int) -> str:
    return row.cells[index] if index < len(row.cells) else ""


def _not_people(table: Table, roles: Roles) -> dict[int, str]:
    """Returns the lines that hold no person, each with the reason."""
    skipped = {line.number: "it is above the header" for line in table.above}
    keys = [key(heading) for heading in table.header.cells]
    names = [key(_cell(row, roles.name[0])) for row in table.rows]
    # A Canvas gradebook has up to two rows about its assignments, and a student that the teacher tries things with.
    start = names.index("pointspossible") + 1 if "pointspossible" in names[:3] else 0
    for place, (row, name) in enumerate(zip(table.rows, names, strict=True)):
        if place < start and name in ("", "pointspossible"):
            skipped[row.number] = "it describes Canvas's assignments"
        elif name in ("studenttest", "teststudent") and (start or "sisloginid" in keys):
            skipped[row.number] = "it is Canvas's test student"
        elif [key(cell) for cell in row.cells] == keys:
            skipped[row.number] = "it repeats the header"
        elif _NOT_A_NAME.fullmatch(row.cells[0]) and not any(re.search(r"[^\W\d]", cell) for cell in row.cells[1:]):
            skipped[row.number] = "it is a comment or a total"
    return skipped


def _person(row: Line, headings: list[str], roles: Roles) -> ListedPerson:
    def fault(text: str) -> FileProblems:
        return FileProblems(f"Line {row.number} {text}")

    def value(index: int, limit: int, one_line: bool = True) -> str:
        text = _clean(_cell(row, index))
        if one_line and re.search("[\r\n]", _cell(row, index)):
            raise fault(f'has a line break in "{headings[index]}". Remove it, or look for a stray quote.')
        if any(unicodedata.category(letter) == "Cc" or letter == "\ufffd" for letter in text):
            raise fault(f'has an unreadable character in "{headings[index]}". Type that value again.')
        if len(text) > limit:
            raise fault(f'has {len(text)} characters in "{headings[index]}". The limit is {limit}.')
        return text

    def unless_nothing(index: int | None, limit: int) -> str | None:
        return None if index is None else "" if _NOTHING.fullmatch(text := value(index, limit)) else text

    for index, cell in enumerate(row.cells):
        if cell and index not in roles.left_out and not any(headings[index : index + 1]):
            raise fault(
                f'has "{cell[:40]}" in column {index + 1}, which has no heading. Give it one or, if a value holds the '
                "separator, put that value in double quotes."
            )
    if len(row.cells) == 1 < len(headings) and re.search("[,;\t]", row.cells[0]):
        raise fault("is all one value. Separate its values as the header does.")
    name = " ".join(filter(None, (value(index, MAX_NAME) for index in roles.name)))
    has_emoji = any(unicodedata.category(letter) == "So" for letter in name)
    if not shows_something(name) or not (key(name) or has_emoji):
        raise fault("has no name. Fill it in, or remove the line.")
    if len(name) > MAX_NAME:
        raise fault(f"has a name of {len(name)} characters. The limit is {MAX_NAME}.")
    team = unless_nothing(roles.team, MAX_NAME)
    if roles.team is not None and key(headings[roles.team]) in ("groups", "teams") and "," in (team or ""):
        raise fault(f"puts {name} in several teams: {team}. Keep one, or give --no-teams.")
    columns = {headings[index]: value(index, MAX_VALUE, one_line=False) for index in roles.further}
    person = ListedPerson(row.number, name, unless_nothing(roles.contact, MAX_CONTACT), team, columns)
    # A team of one may be written with its member's name. If others are in it, `_clashes` objects.
    is_alone = team and (not shows_something(team) or normalised_name(team) == normalised_name(name))
    return replace(person, team="") if is_alone else person


def _clashes(people: Sequence[ListedPerson]) -> Iterator[str]:
    names: dict[str, ListedPerson] = {}
    contacts: dict[str, ListedPerson] = {}
    teams: dict[str, list[ListedPerson]] = {}
    for person in people:
        contact, team = normalised_name(person.contact or ""), normalised_name(person.team or "")
        if (other := names.setdefault(normalised_name(person.name), person)) is not person:
            lines = f"Lines {other.line} and {person.line}"
            if contact == normalised_name(other.contact or "") and team != normalised_name(other.team or ""):
                yield f"{lines} put {person.name} in two teams: {other.team or 'none'} and {person.team or 'none'}."
            else:
                yield f"{lines} both have the name {person.name}. Remove one or, for two people, make the names differ."
        elif contact and (other := contacts.setdefault(contact, person)) is not person:
            yield f"Lines {other.line} and {person.line} both have the contact {person.contact}. Give each their own."
        if team:
            teams.setdefault(team, []).append(person)
    for team, (first, *others) in teams.items():
        if team in names:
            yield f"Line {first.line} has the team {first.team}, named as the person in line {names[team].line}."
        if len(others) >= MAX_TEAM:
            yield (
                f"Line {first.line} has the team {first.team}, with {len(others) + 1} people. The limit is {MAX_TEAM}. "
                "If these are not teams, give --no-teams."
            )


def _columns_note(headings: list[str], roles: Roles) -> str:
    def shown(indices: Sequence[int | None], joint: str = ", ") -> str:
        named = (f'"{headings[each]}"' if headings[each] else "row numbers" for each in indices if each is not None)
        return joint.join(named) or "none"

    note = f"Name: {shown(roles.name, ' + ')}. Contact: {shown([roles.contact])}. Team: {shown([roles.team])}."
    left_out = f" Left out: {shown(roles.left_out)}." if roles.left_out else ""
    return f"{note} Further columns: {shown(roles.further)}.{left_out}"


def _doubts(people: Sequence[ListedPerson], table: Table, roles: Roles) -> Iterator[str]:
    """Yields a warning for each kind of value that is taken, but may not be what the user meant."""
    rows = {row.number: row for row in table.rows}
    is_email = roles.contact is not None and key(table.header.cells[roles.contact]) in EMAIL
    doubts = {
        "No contact": [person for person in people if person.contact == ""],
        "Not an email address": [each for each in people if is_email and each.contact and "@" not in each.contact],
        "Taken to have no team": [
            person
            for person in people
            if roles.team is not None and not person.team and _cell(rows[person.line], roles.team)
        ],
        "A spreadsheet has rounded a long number, as in 1.23E+11": [
            person for person in people if any(map(_ROUNDED.fullmatch, person.columns.values()))
        ],
    }
    for doubt, about in doubts.items():
        if about:
            yield f"Warning: {doubt}: {some([f'{person.name} (line {person.line})' for person in about])}."
