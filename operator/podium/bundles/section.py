"""Reads typed values from a bundle's config file."""

import difflib
import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any, TypeVar

from podium.bundles import dates
from podium.bundles.model import Imported

T = TypeVar("T")

_FLAGS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


def normalised_key(key: object) -> str:
    """Returns a key in lower case, with underscores for spaces and hyphens."""
    return re.sub(r"[\s-]+", "_", str(key).strip().lower())


def is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and value.strip().lower() in ("", "none", "null"))


class ConfigReader:
    """Reads one map of a config file. It reports a bad value and returns a default, so one pass finds every fault.

    It records the keys that were read (`asked`) and the readers of nested maps (`inner`), so that unmapped.py can warn
    about the other keys.
    """

    def __init__(self, imported: Imported, file: str, values: object, path: str = "", name: str = "") -> None:
        self.imported, self.file, self.path, self.name = imported, file, path, name
        self.inner: list[ConfigReader] = []
        self.asked: set[str] = set()
        if values is not None and not isinstance(values, dict):
            imported.error(file, path, "This must be a map of `key: value` lines. Check its indentation.")
        self.values = {normalised_key(key): value for key, value in values.items()} if isinstance(values, dict) else {}

    def key(self, key: str) -> str:
        """Returns the key's full path in the file."""
        return ".".join(part for part in (self.path, key) if part)

    def error(self, key: str, message: str) -> None:
        self.imported.error(self.file, self.key(key), message)

    def warn(self, key: str, message: str) -> None:
        self.imported.warn(self.file, self.key(key), message)

    def get(self, key: str, required: bool = False) -> Any:
        self.asked.add(key)
        value = self.values.get(key)
        if not is_blank(value):
            return value
        if required:
            close = difflib.get_close_matches(key, self.values.keys() - self.asked, 1, 0.8)
            self.error(key, f"This key is missing. {f'Is `{close[0]}` meant to be it?' if close else 'Add it.'}")
        return None

    def text(self, key: str, required: bool = False) -> str | None:
        value = self.get(key, required)
        if isinstance(value, dict | list):
            self.error(key, "This must be text. Put it in quotes.")
            return None
        return None if value is None else str(value).strip()

    def flag(self, key: str, default: bool = False) -> bool:
        return self.choice(key, _FLAGS, default, "true or false")

    def choice(self, key: str, choices: Mapping[str, T], default: T, listed: str = "") -> T:
        text = self.text(key)
        known = {normalised_key(name): value for name, value in choices.items()}
        if text is not None and normalised_key(text) not in known:
            self.error(key, f"{text!r} is not understood. Write {listed or 'one of ' + ', '.join(choices)}.")
        return default if text is None else known.get(normalised_key(text), default)

    def integer(self, key: str, default: int, required: bool = False) -> int:
        value = self.get(key, required)
        number = whole_number(value)
        if value is not None and number is None:
            self.error(key, f"{value!r} is not a whole number of 0 or more. Write digits only.")
        return default if number is None else number

    def date(self, key: str, required: bool = False, month_first: bool = False) -> datetime | None:
        if (text := self.text(key, required)) is None:
            return None
        try:
            moment, ambiguous = dates.parse(text)
        except ValueError as error:
            self.error(key, str(error))
            return None
        if ambiguous and month_first:
            self.warn(key, f"{text} is read month first, as {moment.day} {moment:%B %Y}. YYYY-MM-DD leaves no doubt.")
        elif ambiguous:
            self.error(key, f"{text!r} could be day first or month first. {dates.ADVICE}")
        return moment

    def words(self, key: str, required: bool = False) -> list[str]:
        """Reads a list, or text with commas between its items."""
        value = self.get(key, required)
        parts = value if isinstance(value, list) else [] if value is None else str(value).split(",")
        return [word for part in parts if (word := str(part).strip())]

    def section(self, key: str) -> "ConfigReader":
        self.inner.append(ConfigReader(self.imported, self.file, self.get(key), self.key(key)))
        return self.inner[-1]

    def sections(self, key: str, required: bool = False) -> list["ConfigReader"]:
        """Returns a reader for each entry of a list or of a map."""
        value = self.get(key, required)
        if value is not None and (not isinstance(value, dict | list) or (required and not value)):
            self.error(key, "This must hold one or more entries. Check its indentation.")
        pairs = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
        readers = [
            ConfigReader(self.imported, self.file, inner, self.key(f"{key}.{name}"), str(name).strip())
            for name, inner in pairs
        ]
        self.inner += readers
        return readers

    def skip(self, *keys: str) -> None:
        """Marks these keys as read, so that they cause no warning."""
        self.asked.update(keys)


def whole_number(value: object) -> int | None:
    match = re.fullmatch(r"\+?([0-9]{1,15})(\.0{1,2})?", str(value).strip())
    return int(match[1]) if match else None


Section = ConfigReader  # its released name
normal = normalised_key  # its released name
blank = is_blank  # its released name
