"""Lists the formats that Podium imports. To add one, write a module with a `convert` function and add a row here."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from podium.bundles import aicrowd, competition_yaml, manifests
from podium.bundles.files import Files
from podium.bundles.model import Options
from podium.bundles.section import ConfigReader
from podium.contract.objects import Json

# Takes the config file's top map, the bundle's files, the options, and a name for a competition that has no title.
# Returns the manifests, and reports faults through the ConfigReader.
Converter = Callable[[ConfigReader, Files, Options, str], list[Json]]


@dataclass(frozen=True)
class Importer:
    """Says how to recognise one format, how to convert it, and what to call it."""

    format: str  # identifies the row, as `Bundle.format`
    dialect: str  # the name that users see. A converter may replace it with a more exact one.
    filenames: tuple[str, ...]  # the config file's usual names, in lower case. Messages give the first.
    key: str  # a key that identifies a config file with another name
    convert: Converter | None  # None for Podium's own manifests, which need no conversion
    filename_pattern: str = ""  # a glob for further names that identify a config file
    matches_without_config: Callable[[Path], bool] | None = None  # tests a folder that has no config file
    takes_ground_truth: bool = False  # whether --ground-truth applies

    def matches(self, filename: str, text: str) -> bool:
        """Searches the text without parsing it, so that a file with a syntax error is recognised and then reported."""
        if filename in self.filenames or fnmatchcase(filename, self.filename_pattern):
            return True
        return bool(re.search(rf"""(?im)^[\s{{]*["']?{re.escape(self.key)}["']?\s*:""", text))


# The first row that matches a file wins.
IMPORTERS = (
    Importer(
        format="manifests",
        dialect="Podium",
        filenames=manifests.KUSTOMIZATIONS,
        key="apiVersion",
        convert=None,
    ),
    Importer(
        format="competition",
        dialect="CodaLab",
        filenames=("competition.yaml", "competition.yml"),
        key="phases",
        convert=competition_yaml.convert,
        filename_pattern="competition.*",
    ),
    Importer(
        format="aicrowd",
        dialect="AIcrowd",
        filenames=("aicrowd.yaml", "aicrowd.yml", "aicrowd.json"),
        key="challenge",
        convert=aicrowd.convert,
        matches_without_config=aicrowd.has_evaluator,
        takes_ground_truth=True,
    ),
)
