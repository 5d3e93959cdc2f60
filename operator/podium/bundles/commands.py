"""Checks the programs' commands for faults that would fail every run: unknown variables and missing scripts."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from podium.api.programs import Program
from podium.bundles import files
from podium.bundles.model import Imported
from podium.bundles.objects import phases_in
from podium.contract.layouts import LAYOUTS
from podium.contract.objects import Json
from podium.contract.views import PROGRAM_FOLDERS, Layout, Role, Slot
from podium.referee.script import expand
from podium.store import metadata
from podium.store.documents import DocumentError

_VARIABLE = re.compile(r"\$\{?([A-Za-z_]\w*)\}?")
_INTERPRETER = re.compile(r"python[\d.]*|Rscript|(ba)?sh|perl|ruby|node|julia")
_NO_COMMAND = {"evaluator", "metric"}


@dataclass(frozen=True)
class _ProgramContents:
    """Holds what is known offline about a program's source."""

    commands: list[list[str]]  # from its metadata file
    names: Collection[str] | None = None  # its files and folders, if they are known


def check(imported: Imported, programs: list[files.Program], file_of: Callable[[Json], str]) -> None:
    """Checks each Phase's commands. The objects must have passed `checks.check`, and `programs` are the bundle's."""
    for manifest, phase in zip(imported.of_kind("Phase"), phases_in(imported.objects), strict=True):
        layout = LAYOUTS[phase.spec.layout, phase.spec.mode]
        for role, program in phase.spec.containers().items():
            stated = manifest["spec"].get(role)  # one that is wholly inherited is checked where it is stated
            if not isinstance(program, Program) or stated is None or program.json_dict().keys() & _NO_COMMAND:
                continue
            source = stated.get("source") or (program.source.json_dict() if program.source else {})
            contents = _contents(imported, programs, source)
            where = file_of(manifest), f"Phase/{phase.name} {role}"
            for number, words in enumerate([program.command] if program.command else contents.commands):
                for is_fatal, message in _unknown_variables(words, layout, role, program):
                    (imported.error if is_fatal else imported.warn)(*where, message)
                # Check only the first command, because a later one may run a file that an earlier one made.
                if number == 0 and (missing := _missing_script(words, layout, role, contents)):
                    imported.warn(*where, f"Its command runs {missing}, which is not among the program's files.")


def _contents(imported: Imported, programs: list[files.Program], source: Json) -> _ProgramContents:
    if known := next((program for program in programs if program.source == source), None):
        return _ProgramContents(
            known.commands, {path.relative_to(known.folder).as_posix() for path in known.folder.rglob("*")}
        )
    texts = source.get("files")
    for config_map in imported.of_kind("ConfigMap"):
        if config_map["metadata"]["name"] == source.get("configMap", {}).get("name"):
            texts = dict.fromkeys(config_map.get("binaryData", {}), "") | config_map.get("data", {})
    if texts is None:
        return _ProgramContents([])
    metadata_name = metadata.name_among(texts)
    try:
        commands = metadata.parse(texts[metadata_name].encode()) if metadata_name else []
    except DocumentError:  # a run reports this error, with its line
        commands = []
    return _ProgramContents(commands, {str(part) for name in texts for part in (name, *PurePosixPath(name).parents)})


def _script_position(words: list[str]) -> int:
    """Returns the index of the word that names the file to run."""
    if not _INTERPRETER.fullmatch(PurePosixPath(words[0]).name):
        return 0
    return next((position for position, word in enumerate(words[1:], 1) if word not in ("-u", "-B", "-O")), 0)


def _unknown_variables(words: list[str], layout: Layout, role: Role, program: Program) -> Iterator[tuple[bool, str]]:
    """Yields (whether it is fatal, a message) for each variable that the layout does not define."""
    known = layout.views[role].variables
    for position, word in enumerate(words):
        expanded = expand(word, dict.fromkeys(known, "/"), layout.variables_inside_words)
        is_inline_script = position > 0 and (re.fullmatch(r"-\w*[ce]", words[position - 1]) or re.search(r"\s", word))
        for match in _VARIABLE.finditer(expanded):
            name = match[1]
            # An inline script may use its own variables and the environment's.
            is_set = re.search(rf"(?<![\w${{]){name}\b", expanded) or any(entry.name == name for entry in program.env)
            if is_inline_script and (is_set or not name.islower()):
                continue
            choices = ", ".join(f"${variable}" for variable in sorted(known))
            message = (
                f"Its command has {match[0]}, which is no variable here, and is not replaced. Use one of {choices}."
            )
            yield position <= _script_position(words) and match.start() == 0 and not is_inline_script, message


def _missing_script(words: list[str], layout: Layout, role: Role, contents: _ProgramContents) -> str | None:
    """Returns the word that names the script, if that file is known to be missing from the program."""
    view, word = layout.views[role], words[position := _script_position(words)]
    program_folder = next(place for place, folder in view.places.items() if PROGRAM_FOLDERS.get(folder) is Slot(role))
    path = expand(word, {name: f"/{place}" for name, place in view.variables.items()}, layout.variables_inside_words)
    if contents.names is None or "$" in path or path.startswith("-") or not (position or "/" in path):
        return None
    absolute = PurePosixPath("/", view.workdir, path)
    if not absolute.is_relative_to(f"/{program_folder}") or ".." in absolute.parts:
        return None
    relative = absolute.relative_to(f"/{program_folder}")
    in_a_zip = layout.codalab and relative.parts and f"{relative.parts[0]}.zip" in contents.names
    return None if not relative.parts or str(relative) in contents.names or in_a_zip else word
