"""Checks a Kaggle metric file by reading it. It never runs the file."""

import ast
from collections.abc import Collection
from pathlib import Path, PurePosixPath

from podium.metrics.faults import names

_FIXED_ARGUMENTS = 3  # solution, submission and row_id_column_name


def fault_of(source: Path, file: str, keywords: Collection[str]) -> str | None:
    """Returns why `score` in the source's `file` cannot be called, if that can be told."""
    folder = source if source.is_dir() else source.parent
    held = sorted(source.rglob("*")) if source.is_dir() else [source]
    if folder / file not in held or not (folder / file).is_file():
        listing = names(path.relative_to(folder).as_posix() for path in held if path.is_file())
        return f"The scoring source has no {file}. It has {listing or 'no files'}."
    if PurePosixPath(file).suffix != ".py":
        return f"{file} must be a Python file that ends in .py. Export a notebook as a script."
    try:
        module = ast.parse((folder / file).read_bytes())
    except (SyntaxError, ValueError) as error:
        return f"{file} is not valid Python: {error}."
    functions = [node for node in module.body if isinstance(node, ast.FunctionDef) and node.name == "score"]
    if functions:
        return None if functions[-1].decorator_list else _fault_of_call(functions[-1].args, keywords)
    if not _may_define_score(module):
        return f"{file} has no function score(solution, submission, row_id_column_name)."
    return None


def _may_define_score(node: ast.AST) -> bool:
    """Tells whether an import, an assignment or a conditional definition at the top level can give that name."""
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return node.name == "score"
    if isinstance(node, ast.alias):
        return (node.asname or node.name) in ("score", "*")
    if isinstance(node, ast.Name):
        return node.id == "score" and isinstance(node.ctx, ast.Store)
    return any(map(_may_define_score, ast.iter_child_nodes(node)))


def _fault_of_call(arguments: ast.arguments, keywords: Collection[str]) -> str | None:
    positional = [argument.arg for argument in (*arguments.posonlyargs, *arguments.args)]
    if len(positional) < _FIXED_ARGUMENTS and not arguments.vararg:
        return "`score` must take solution, submission and row_id_column_name first."
    keyword_only = dict(zip((argument.arg for argument in arguments.kwonlyargs), arguments.kw_defaults, strict=True))
    required = positional[_FIXED_ARGUMENTS : len(positional) - len(arguments.defaults)]
    required += [name for name, default in keyword_only.items() if default is None]
    if missing := [name for name in required if name not in keywords]:
        return f"`score` also needs {names(missing)}. Give that in the metric's `keywords`."
    unknown = [name for name in keywords if name not in (*positional[_FIXED_ARGUMENTS:], *keyword_only)]
    if unknown and not arguments.kwarg:
        return f"`score` takes no {names(unknown)}. Correct the metric's `keywords`."
    return None
