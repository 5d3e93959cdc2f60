"""Converts a competition.yaml. CodaLab, AutoDL and Codabench all use this name, so its content picks the converter."""

from podium.bundles import codabench, codalab, unmapped
from podium.bundles.files import Files
from podium.bundles.model import Options
from podium.bundles.section import ConfigReader
from podium.contract.objects import Json

_IS_CODABENCH_BY_VERSION = {"1": False, "1.0": False, "1.5": False, "2": True, "2.0": True}


def convert(top: ConfigReader, files: Files, options: Options, fallback_name: str) -> list[Json]:
    has_codabench_keys = "tasks" in top.values or "leaderboards" in top.values
    is_codabench = top.choice("version", _IS_CODABENCH_BY_VERSION, has_codabench_keys, "1 or 2")
    converter = codabench.convert if is_codabench else codalab.convert
    objects = converter(top, files, options.name, fallback_name)
    unmapped.report(top)
    return objects
