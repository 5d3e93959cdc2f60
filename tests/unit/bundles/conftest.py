"""Provides the fixture that imports a bundle."""

import shutil

import pytest

from podium.bundles.load import Options, load
from tests.unit.builders import PARTS


@pytest.fixture
def import_bundle(tmp_path):
    """Returns a function that writes a bundle and imports it, with --set arguments and other options.

    The bundle is a dict of files, or the text of a competition.yaml, to which `PARTS` adds programs and data.
    """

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
