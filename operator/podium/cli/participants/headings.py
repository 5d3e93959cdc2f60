"""Decides which columns of a class list hold the name, the contact and the team."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from podium.api.participant import normalised_name
from podium.cli.participants.csv_file import FileProblems, Table

# Each lists headings as `key` gives them, the most telling first.
_FULL = ("fullname", "studentname", "name", "participantname", "displayname", "names", "firstnamelastname")
_FIRST = ("firstname", "givenname", "givennames", "forename", "first", "vorname", "prénom")
_LAST = ("lastname", "surname", "familyname", "last", "nachname", "nom")
_PERSON = ("student", "participant", "person", "member", "sortablename")  # beside a name, these hold a number
EMAIL = ("email", "emailaddress", "mail", "studentemail", "contactemail", "emails", "emailadresse")
_CONTACT = (*EMAIL, "contact", "contacts")
_TEAM = ("team", "teamname", "teamnumber", "teams", "group", "groupname", "groupnumber", "groups", "gruppe", "groupe")
_SECRET = ("password", "token")


def key(heading: str) -> str:
    return re.sub(r"[\W_]", "", re.sub(r"#| no\.?$", "number", normalised_name(heading)))


@dataclass(frozen=True)
class ColumnOptions:
    """Holds the headings that the user named. Those left out are recognised."""

    name: Sequence[str] = ()
    contact: str | None = None
    team: str | None = None
    no_teams: bool = False

    def recognised(self, cells: list[str]) -> int:
        """Scores how much a row looks like the header. "Student" counts least, since it is also a person's role."""
        if any(re.fullmatch(r"\S+@\S+", cell) for cell in cells):
            return 0
        named, keys = filter(None, (*self.name, self.contact, self.team)), {*map(key, cells)} - {""}
        known = {*_FULL, *_FIRST, *_LAST, *_CONTACT, *_TEAM, *map(key, named)}
        return 2 * len(keys & known) + len(keys.intersection(_PERSON))


@dataclass(frozen=True)
class Roles:
    """Says what each column is for, by its index."""

    name: list[int]  # joined with spaces
    contact: int | None
    team: int | None
    further: list[int]
    left_out: list[int]


def roles_of(table: Table, options: ColumnOptions) -> Roles:
    header = table.header
    keys = [key(heading) for heading in header.cells]
    shown = ", ".join(f'"{heading[:40]}"' for heading in header.cells[:20] if heading)

    def find(known: Sequence[str]) -> int | None:
        return next((keys.index(each) for each in known if each in keys and keys.index(each) not in taken), None)

    def named(heading: str) -> int:
        if not key(heading) or key(heading) not in keys:
            raise FileProblems(f'Line {header.number} has no column "{heading}". It has {shown}.')
        return keys.index(key(heading))

    taken = {named(heading) for heading in (*options.name, options.contact, options.team) if heading is not None}
    name = [*map(named, options.name)] or _name_columns(table, find(_FULL), find(_FIRST), find(_LAST), find(_PERSON))
    if not name or not options.recognised(header.cells):
        raise FileProblems(
            f"No header names a column of names: line {header.number} has {shown}. Put a line such as Name,Email,Team "
            "above the people, or give --name-column HEADING."
        )
    contact = named(options.contact) if options.contact else find(_CONTACT)
    team = None if options.no_teams else named(options.team) if options.team else find(_TEAM)

    headings = [normalised_name(heading) for heading in header.cells]
    if twice := next((each for index, each in enumerate(headings) if each and each in headings[:index]), None):
        raise FileProblems(f'Line {header.number} has two columns "{twice}". Rename or remove one.')
    rest = [index for index in range(len(keys)) if index not in (*name, contact, team)]
    left_out = [index for index in rest if keys[index] in _SECRET or _numbers_rows(table, index)]
    return Roles(name, contact, team, [index for index in rest if headings[index] and index not in left_out], left_out)


def _name_columns(table: Table, full: int | None, first: int | None, last: int | None, person: int | None) -> list[int]:
    if full is None:
        return [first, last] if first is not None and last is not None else [] if person is None else [person]
    parts = [index for index in (first, last) if index is not None]
    if len(parts) != 1:
        return [full]
    # Beside only "Surname" or only "First name", "Name" is either the whole name or its other half.
    pairs = [(row.cells[parts[0]], row.cells[full]) for row in table.rows if len(row.cells) > max(full, parts[0])]
    if 2 * sum(normalised_name(part) in normalised_name(whole) for part, whole in pairs if part) > len(pairs):
        return [full]
    return [parts[0], full] if first is not None else [full, parts[0]]


def _numbers_rows(table: Table, index: int) -> bool:
    """Tells whether the column is the index that pandas and R write."""
    heading = table.header.cells[index]
    unnamed = re.fullmatch(r"Unnamed: \d+(\.\d+)?", heading) or (index == 0 and not heading)
    return bool(unnamed) and all(re.fullmatch(r"\d{0,4}", "".join(row.cells[index : index + 1])) for row in table.rows)
