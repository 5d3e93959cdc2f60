"""Writes a small package index, which any file server can serve."""

import io
import tarfile
import zipfile


def add_wheel(index, name, version, code="", requires=()):
    """Adds a wheel of one module, which has the `VERSION` and runs `code` when it is imported."""
    info = f"{name}-{version}.dist-info"
    needs = "".join(f"Requires-Dist: {requirement}\n" for requirement in requires)
    with zipfile.ZipFile(_place(index, name, f"{name}-{version}-py3-none-any.whl"), "w") as wheel:
        wheel.writestr(f"{name}.py", f"VERSION = {version}\n{code}")
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "")


def add_source_package(index, name):
    with tarfile.open(_place(index, name, f"{name}-1.tar.gz"), "w:gz") as archive:
        entry = tarfile.TarInfo(f"{name}-1/setup.py")
        entry.size = len(code := b"raise SystemExit('its setup.py ran')")
        archive.addfile(entry, io.BytesIO(code))


def _place(index, name, filename):
    (index / name).mkdir(parents=True, exist_ok=True)
    with (index / name / "index.html").open("a") as page:
        page.write(f'<a href="{filename}">{filename}</a>\n')
    return index / name / filename
