"""Looks inside the programs' commands for what would fail every run."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from podium.api.phase import Phase
from podium.api.programs import Program
from podium.bundles import files
from podium.bundles.model import Imported
from podium.bundles.objects import model_of
from podium.contract.layouts import LAYOUTS
from podium.contract.objects import Json
from podium.contract.views import PROGRAM_FOLDERS, Layout, Role, Slot
from podium.referee.script import expand
from podium.store import metadata
from podium.store.documents import DocumentError

_VARIABLE = re.compile(r"\$\{?([A-Za-z_]\w*)\}?")
_INTERPRETER = re.compile(r"python[\d.]*|Rscript|(ba)?sh|perl|ruby|node|julia")


@dataclass(frozen=True)
class _Contents:
    commands: list[list[str]]  # of its metadata file
    names: Collection[str] | None = None  # its files and folders, if they are known


def check(imported: Imported, programs: list[files.Program], file_of: Callable[[Json], str]) -> None:
    """Call it on objects that are valid. `programs` are those that the bundle holds."""
    for manifest in imported.of_kind("Phase"):
        phase = model_of(Phase, manifest)
        layout = LAYOUTS[phase.spec.layout, phase.spec.mode]
        for role, program in phase.spec.containers().items():
            if not isinstance(program, Program) or "evaluator" in manifest["spec"][role]:
                continue
            contents = _contents(imported, programs, manifest["spec"][role].get("source", {}))
            where = file_of(manifest), f"Phase/{phase.name} {role}"
            for number, words in enumerate([program.command] if program.command else contents.commands):
                for is_fatal, message in _unknown_variables(words, layout, role, program):
                    (imported.error if is_fatal else imported.warn)(*where, message)
                # A later command may run what an earlier one made.
                if number == 0 and (missing := _missing_script(words, layout, role, contents)):
                    imported.warn(*where, f"Its command runs {missing}, which is not among the program's files.")


def _contents(imported: Imported, programs: list[files.Program], source: Json) -> _Contents:
    if known := next((program for program in programs if program.source == source), None):
        return _Contents(
            known.commands, {path.relative_to(known.folder).as_posix() for path in known.folder.rglob("*")}
        )
    texts = source.get("files")
    for config_map in imported.of_kind("ConfigMap"):
        if config_map["metadata"]["name"] == source.get("configMap", {}).get("name"):
            texts = dict.fromkeys(config_map.get("binaryData", {}), "") | config_map.get("data", {})
    if texts is None:
        return _Contents([])
    described = metadata.name_among(texts)
    try:
        commands = metadata.parse(texts[described].encode()) if described else []
    except DocumentError:  # a run reports it, with the line
        commands = []
    return _Contents(commands, {str(part) for name in texts for part in (name, *PurePosixPath(name).parents)})


def _script_position(words: list[str]) -> int:
    """Which word names the file that runs."""
    if not _INTERPRETER.fullmatch(PurePosixPath(words[0]).name):
        return 0
    return next((place for place, word in enumerate(words[1:], 1) if word not in ("-u", "-B", "-O")), 0)


def _unknown_variables(words: list[str], layout: Layout, role: Role, program: Program) -> Iterator[tuple[bool, str]]:
    known = layout.views[role].variables
    for position, word in enumerate(words):
        rest = expand(word, dict.fromkeys(known, "/"), layout.variables_inside_words)
        is_script = position > 0 and (re.fullmatch(r"-\w*[ce]", words[position - 1]) or re.search(r"\s", word))
        for found in _VARIABLE.finditer(rest):
            name = found[1]
            # An inline script has variables of its own, and the environment's.
            is_set = re.search(rf"(?<![\w${{]){name}\b", rest) or any(one.name == name for one in program.env)
            if is_script and (is_set or not name.islower()):
                continue
            choices = ", ".join(f"${variable}" for variable in sorted(known))
            message = (
                f"Its command has {found[0]}, which is no variable here, and is not replaced. Use one of {choices}."
            )
            yield position <= _script_position(words) and found.start() == 0 and not is_script, message


def _missing_script(words: list[str], layout: Layout, role: Role, contents: _Contents) -> str | None:
    view, word = layout.views[role], words[position := _script_position(words)]
    home = next(place for place, folder in view.places.items() if PROGRAM_FOLDERS.get(folder) is Slot(role))
    path = expand(word, {name: f"/{place}" for name, place in view.variables.items()}, layout.variables_inside_words)
    if contents.names is None or "$" in path or path.startswith("-") or not (position or "/" in path):
        return None
    full = PurePosixPath("/", view.workdir, path)
    if not full.is_relative_to(f"/{home}") or ".." in full.parts:
        return None
    inner = full.relative_to(f"/{home}")
    in_a_zip = layout.codalab and inner.parts and f"{inner.parts[0]}.zip" in contents.names
    return None if not inner.parts or str(inner) in contents.names or in_a_zip else word
