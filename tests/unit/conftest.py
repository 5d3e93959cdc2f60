"""Provides the fixtures that several folders of unit tests use."""

import os
import sys
from pathlib import Path

import pytest


@pytest.fixture
def this_python_and_no_index(monkeypatch, tmp_path):
    """Makes local runs use this interpreter, keep their files in `tmp_path`, and install nothing from the network."""
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))


@pytest.fixture
def write(tmp_path):
    """Returns a function that writes files, given by path, into a named folder under `tmp_path`."""

    def write_folder(name, files):
        for path, text in files.items():
            (tmp_path / name / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name / path).write_text(text, "utf-8", newline="")
        return tmp_path / name

    return write_folder
