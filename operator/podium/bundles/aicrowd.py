"""Converts an AIcrowd evaluator repository. It parses the evaluator's code and never runs it."""

import ast
import warnings
from dataclasses import dataclass
from pathlib import Path

from podium.bundles.files import Files, visible
from podium.bundles.model import Options
from podium.bundles.objects import competition_name, manifest
from podium.bundles.section import ConfigReader
from podium.contract.objects import Json
from podium.store.archive import is_archive

_SEARCH_DEPTH = 3


@dataclass(frozen=True)
class EvaluatorClass:
    """Holds an evaluator class, with the file and the parsed module that define it."""

    file: Path
    definition: ast.ClassDef
    module: ast.Module


def evaluators(folder: Path, unreadable: list[str], depth: int = _SEARCH_DEPTH) -> list[EvaluatorClass]:
    """Returns the classes that have an `_evaluate` method or are named `AIcrowdEvaluator`.

    It adds a message to `unreadable` for each file that does not parse.
    """
    candidates = []
    for path in visible(folder):
        if path.is_dir() and depth and not path.is_symlink() and not (path / "pyvenv.cfg").exists():
            candidates += evaluators(path, unreadable, depth - 1)
        elif path.suffix == ".py" and path.is_file() and b"valuat" in (code := path.read_bytes()):
            try:
                with warnings.catch_warnings(action="ignore"):
                    module = ast.parse(code)
            except (SyntaxError, ValueError) as error:
                unreadable.append(f"{path.name} is not valid Python 3: {error}.")
                continue
            classes = [node for node in module.body if isinstance(node, ast.ClassDef)]
            candidates += [
                EvaluatorClass(path, node, module)
                for node in classes
                if _method(node, "_evaluate") or node.name == "AIcrowdEvaluator"
            ]
    return candidates


def has_evaluator(folder: Path) -> bool:
    return bool(evaluators(folder, []))


def convert(top: ConfigReader, files: Files, options: Options, fallback_name: str) -> list[Json]:
    challenge = top.section("challenge")
    if not challenge.values and top.values and not top.values.keys() & {"evaluator_name", "evaluator_class"}:
        top.warn("challenge", "This key is missing, so the Competition is named after the bundle. Pass --name.")
    title = challenge.text("name")
    name = competition_name(options.name, title, fallback_name)
    competition = manifest("Competition", name, {"title": title and title[:200]})
    if not (evaluator := _choose_evaluator(top, files.root)):
        return [competition]
    root = files.root
    requirements_folders = [path for path in (evaluator.file.parent, root) if (path / "requirements.txt").is_file()]
    requirements_file = (
        (requirements_folders[0] / "requirements.txt").relative_to(root).as_posix() if requirements_folders else None
    )
    module = evaluator.file.relative_to(root)
    importable = all(part.isidentifier() for part in module.with_suffix("").parts)
    spec = {
        "competition": name,
        "layout": "AIcrowd",
        "accepts": "Results",
        "scoring": {
            "source": files.source(root),
            "evaluator": {
                "module": ".".join(module.with_suffix("").parts) if importable else module.as_posix(),
                "class": evaluator.definition.name,
            },
            "requirements": requirements_file and {"file": requirements_file},
        },
        "referenceData": _ground_truth(top, files, options.ground_truth),
    }
    if needed := _required_keywords(evaluator.definition):
        setting = f"--set Phase/scoring.evaluator.keywords.{needed[0]}=VALUE"
        top.imported.warn(str(module), "__init__", f"It also needs {', '.join(needed)}. Pass each as {setting}.")
    if board := _leaderboard(top, evaluator, str(module)):
        competition["spec"]["leaderboard"] = board
    return [competition, manifest("Phase", name, spec)]


def _choose_evaluator(top: ConfigReader, root: Path) -> EvaluatorClass | None:
    """Returns the evaluator that the config names, or else the likeliest. Reports an error if it cannot tell."""
    module, class_name = top.text("evaluator_name"), top.text("evaluator_class")
    unreadable: list[str] = []
    candidates = evaluators(root, unreadable)

    def module_name(evaluator: EvaluatorClass) -> str:
        return ".".join(evaluator.file.relative_to(root).with_suffix("").parts)

    wanted = module and module.removesuffix(".py").replace("/", ".")
    matching = [candidate for candidate in candidates if class_name in (None, candidate.definition.name)]
    matching = [candidate for candidate in matching if module_name(candidate) == wanted] or [
        candidate for candidate in matching if not wanted or wanted in module_name(candidate).split(".")
    ]
    for preferred in (
        lambda candidate: candidate.file.parent == root,
        lambda candidate: candidate.definition.name == "AIcrowdEvaluator",
        lambda candidate: candidate.file == root / "evaluator.py",
    ):
        matching = list(filter(preferred, matching)) or matching
    if len(matching) == 1:
        return matching[0]
    if candidates:
        listed = ", ".join(f"{module_name(candidate)} ({candidate.definition.name})" for candidate in candidates)
        advice = "Choose with --set evaluator_name=MODULE, and if need be --set evaluator_class=CLASS."
        top.error("evaluator_name", f"The evaluator could be any of: {listed}. {advice}")
    else:
        top.error("", " ".join(["No class has an `_evaluate` method. Add evaluator.py, or mend it.", *unreadable]))
    return None


def _ground_truth(top: ConfigReader, files: Files, path: Path | None) -> Json | None:
    if path is None:
        if not (files.root / "data").is_dir():
            top.warn("", "The repository has no data/ folder. Pass --ground-truth FILE if the evaluator needs one.")
        return None
    if not path.exists():
        top.imported.error("--ground-truth", "", f"There is no file or folder {path}.")
        return None
    source = files.source(path.resolve())
    if "upload" in source and path.is_file() and is_archive(path, path.name):
        del source["path"]  # so that a top folder named after the archive is lifted
    return source


def _method(definition: ast.ClassDef, name: str) -> ast.FunctionDef | None:
    return next((node for node in definition.body if isinstance(node, ast.FunctionDef) and node.name == name), None)


def _required_keywords(definition: ast.ClassDef) -> list[str]:
    """Returns the constructor's arguments that have no default, apart from the ground truth."""
    if not (constructor := _method(definition, "__init__")):
        return []
    arguments = constructor.args
    positional = arguments.args[2 : len(arguments.args) - len(arguments.defaults)]  # after self and the ground truth
    keyword_only = [
        argument
        for argument, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
        if default is None
    ]
    return [argument.arg for argument in positional + keyword_only if argument.arg != "ground_truth_path"]


def _leaderboard(top: ConfigReader, evaluator: EvaluatorClass, file: str) -> Json | None:
    """Returns AIcrowd's usual leaderboard, or None if the evaluator seems to return other keys."""
    words = {
        node.value if isinstance(node, ast.Constant) else node.arg
        for node in ast.walk(evaluator.module)
        if isinstance(node, ast.Constant | ast.keyword)
    }
    method = _method(evaluator.definition, "_evaluate")
    builds_result = method and any(isinstance(node, ast.Dict) and node.keys for node in ast.walk(method))
    if "score" not in words and builds_result:
        setting = "--set 'Competition/leaderboard.columns=[{name: KEY}]'"
        top.imported.warn(file, "", f"It returns no `score`, so there is no leaderboard. Add one with {setting}.")
        return None
    setting = "--set Competition/leaderboard.columns.score.order=Ascending"
    message = f"An evaluator states no direction, so it defaults to higher is better. If lower is, pass {setting}."
    top.imported.warn(file, "score", message)
    columns = [{"name": name, "order": "Descending"} for name in ("score", "score_secondary")]
    return {"thenBy": ["score_secondary"], "columns": columns}


Found = EvaluatorClass  # its released name
