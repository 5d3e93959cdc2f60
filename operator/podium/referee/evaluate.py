"""Calls an AIcrowd evaluator. This file is copied into the organiser's image, and so must run on any Python 3."""

import importlib
import inspect
import json
import os
import shutil
import sys
import traceback
import types
from typing import Any

MEDIA = {"media_image_path": "image", "media_video_path": "video", "media_video_thumb_path": "thumbnail"}


def only_file(folder: str) -> str:
    """Returns the folder's only file, or the folder itself if it holds anything else."""
    paths = [os.path.join(folder, name) for name in os.listdir(folder)]
    return paths[0] if len(paths) == 1 and os.path.isfile(paths[0]) else folder


def ground_truth(configured: "str | None") -> str:
    """Returns the reference data's path for the evaluator, and links the data to where evaluators expect it."""
    reference = os.environ["PODIUM_HIDDEN"]
    names = os.listdir(reference)
    # Some evaluators open ./data/... themselves.
    for name in names:
        os.makedirs("data", exist_ok=True)
        if not os.path.lexists(os.path.join("data", name)):
            os.symlink(os.path.join(reference, name), os.path.join("data", name))
    if configured and os.path.exists(os.path.join(reference, configured)):
        return os.path.join(reference, configured)
    if not names:
        return os.path.abspath(configured or "data/ground_truth.csv")
    if configured and not os.path.lexists(configured):
        os.makedirs(os.path.dirname(configured) or ".", exist_ok=True)
        os.symlink(only_file(reference), configured)
    return os.path.abspath(configured) if configured else only_file(reference)


def load(name: str) -> Any:
    """Imports the evaluator's module, given as a file's path or a dotted name."""
    parts = name[:-3].split("/") if name.endswith(".py") else name.replace("/", ".").split(".")
    sys.path[:1] = [os.path.abspath(os.path.join(".", *parts[:-1])), os.getcwd()]
    try:
        return importlib.import_module(".".join(parts))
    except ImportError as error:
        if "relative import" not in str(error):
            raise
    package = sys.modules["evaluator_package"] = types.ModuleType("evaluator_package")
    package.__path__ = [os.getcwd()]
    return importlib.import_module(".".join(["evaluator_package", *parts]))


def construct(settings: "dict[str, Any]") -> Any:
    """Creates the evaluator, with the ground truth's path if its constructor takes one."""
    evaluator_class = getattr(load(settings["module"]), settings["class"])
    keywords = settings.get("keywords") or {}
    has_ground_truth = bool(os.listdir(os.environ["PODIUM_HIDDEN"]) or settings.get("groundTruthPath"))
    path = ground_truth(settings.get("groundTruthPath"))
    parameters = list(inspect.signature(evaluator_class).parameters.values())
    first = parameters[0] if parameters else None
    if (
        first is None
        or first.name in keywords
        or first.kind not in (first.POSITIONAL_OR_KEYWORD, first.POSITIONAL_ONLY)
    ):
        has_keyword = any(parameter.name == "ground_truth_path" for parameter in parameters)
        return evaluator_class(**dict({"ground_truth_path": path} if has_keyword else {}, **keywords))
    has_default = first.default is not first.empty
    takes_path = not has_default or (has_ground_truth and (first.default is None or isinstance(first.default, str)))
    return evaluator_class(path, **keywords) if takes_path else evaluator_class(**keywords)


def json_value(value: Any) -> Any:
    """Returns a value that JSON can hold."""
    if getattr(value, "shape", None) == ():  # a NumPy scalar
        value = value.item()
    return value if value is None or isinstance(value, (int, float, str)) else repr(value)[:100]


def save(result: "dict[str, Any]") -> None:
    """Writes the evaluator's result as scores.json, and copies its media files."""
    output = os.environ["PODIUM_OUTPUT"]
    meta = result.get("meta")
    values = dict(meta if isinstance(meta, dict) else {})
    values.update(result)
    for key, kind in MEDIA.items():
        path = values.pop(key, None)
        if path and os.path.isfile(path):
            os.makedirs(os.path.join(output, "media"), exist_ok=True)
            shutil.copyfile(path, os.path.join(output, "media", kind + os.path.splitext(path)[1].lower()))
        elif path:
            print("Podium: there is no file", path, "for", key, file=sys.stderr)
    with open(os.path.join(output, "scores.json"), "w") as file:
        json.dump({str(key): json_value(value) for key, value in values.items() if key != "meta"}, file)


def main(settings_file: str, error_file: str) -> None:
    """Runs the evaluator. If it raises, `error_file` gets the message and the stage that failed."""
    with open(settings_file) as file:
        settings = json.load(file)
    submitted = os.environ["PODIUM_PREDICTIONS"]
    payload = dict(settings["payload"], submission_file_path=only_file(submitted), submission_dir_path=submitted)
    stage = "loading"
    try:
        evaluator = construct(settings)
        stage = "evaluating"
        takes_context = len(inspect.signature(evaluator._evaluate).parameters) > 1
        result = evaluator._evaluate(payload, {}) if takes_context else evaluator._evaluate(payload)
        stage = "loading"
        if not isinstance(result, dict):
            raise TypeError("_evaluate must return a dict")
    except Exception as error:
        traceback.print_exc()
        text = str(error) if stage == "evaluating" and str(error) else repr(error)
        with open(error_file, "w") as file:
            json.dump({"stage": stage, "text": text[:1500]}, file)
        sys.exit(1)
    save(result)


if __name__ == "__main__":
    main(*sys.argv[1:])
