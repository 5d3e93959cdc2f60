"""Keeps the file with each person's way in: their name, contact, team, the site's address and their token."""

import os
import re
import tempfile
from collections.abc import Container, Iterable, Mapping
from pathlib import Path

from podium.api.participant import Participant, normalised_name, token_hash
from podium.cli.errors import CommandError
from podium.cli.participants.class_list import ListedPerson
from podium.cli.participants.csv_file import FileProblems, read_table
from podium.cli.participants.enrolment import token_hash_of
from podium.rules.board_csv import safe_csv

COLUMNS = ("name", "contact", "team", "site", "token")
_TOKEN = re.compile("podium_[0-9a-f]{48}")


class TokenFile:
    """Holds the rows of earlier imports, which are never dropped, and those of this one."""

    def __init__(self, path: Path | None) -> None:
        """Reads the file if it exists. With no path, there are no earlier rows."""
        self._headings, self.rows = list(COLUMNS), list[dict[str, str]]()
        if not path or not path.exists():
            return
        refusal = CommandError(f"{path} exists, and is not a file of tokens. Choose another with --tokens.")
        if not path.is_file():
            raise refusal
        if data := path.read_bytes().strip():
            try:
                table = read_table(data, lambda cells: len({*cells} & {*COLUMNS}))
            except FileProblems as error:
                raise CommandError(f"Cannot add to {path}. {error} Or choose another file with --tokens.") from error
            self._headings = table.header.cells
            fits = not table.above and not any(any(row.cells[len(self._headings) :]) for row in table.rows)
            if not fits or any(self._headings.count(heading) != 1 for heading in COLUMNS):
                raise refusal
            blank = dict.fromkeys(self._headings, "")
            self.rows = [blank | dict(zip(self._headings, row.cells, strict=False)) for row in table.rows]

    def unused_token(self, person: ListedPerson, site: str, known: Container[str]) -> str | None:
        """Returns the token that an interrupted import wrote for the person. `known` holds the cluster's hashes."""
        wanted = _identity(person.name, person.contact or "")
        own = (row for row in self.rows if row["site"] in (site, "") and token_hash(row["token"]) not in known)
        tokens = (row["token"] for row in own if _identity(row["name"], row["contact"]) == wanted)
        return next(filter(_TOKEN.fullmatch, tokens), None)

    def update(self, participants: Iterable[Participant], new_tokens: Iterable[str], site: str) -> list[str]:
        """Adds the new tokens, and brings each row up to date. Returns the names in rows whose token does not work."""
        written = {row["token"] for row in self.rows}
        self.rows += [dict.fromkeys(self._headings, "") | {"token": each} for each in new_tokens if each not in written]
        owners: Mapping[str | None, dict[str, str]] = {
            token_hash_of(each, person): {"name": person.name, "contact": person.contact or "", "team": each.team or ""}
            for each in participants
            for person in each.spec.people or ()
        }
        dead = []
        for row in self.rows:
            if owner := owners.get(token_hash(row["token"])):
                row.update(owner, site=site or row["site"])
            else:
                dead.append(row["name"])
        return dead

    def text(self) -> str:
        return safe_csv([self._headings, *([row[heading] for heading in self._headings] for row in self.rows)])

    def save(self, path: Path) -> None:
        """Replaces the file in one step, with one that only its owner can read."""
        target = path.resolve()
        try:
            with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
                draft = Path(scratch, "tokens")
                draft.touch(0o600)
                with draft.open("wb") as file:
                    file.write(self.text().encode())
                    file.flush()
                    os.fsync(file.fileno())
                draft.replace(target)
        except OSError as error:
            raise CommandError(f"Cannot write {path}: {error.strerror}. Nothing was imported.") from error


def _identity(name: str, contact: str) -> list[str]:
    return [normalised_name(text).removeprefix("'") for text in (name, contact)]  # as `safe_csv` may have added
