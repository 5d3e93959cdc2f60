import os
import shutil
import sys
from pathlib import Path

import pytest

from podium.bundles.load import Options, load
from tests.unit.builders import PARTS


@pytest.fixture
def this_python_and_no_index(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))


@pytest.fixture
def write(tmp_path):
    def folder(name, files):
        for path, text in files.items():
            (tmp_path / name / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name / path).write_text(text, "utf-8", newline="")
        return tmp_path / name

    return folder


@pytest.fixture
def imports(tmp_path):
    def run(files, *settings, zipped=False, **options):
        root = tmp_path / "bundle"
        shutil.rmtree(root, ignore_errors=True)
        for name, text in ({"competition.yaml": files, **PARTS} if isinstance(files, str) else files).items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
        if zipped:
            shutil.make_archive(root, "zip", tmp_path, "bundle")
        path = root.with_suffix(".zip") if zipped else root
        return load(path, Options(settings=settings, **options), tmp_path / "scratch")

    return run
