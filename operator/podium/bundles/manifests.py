"""Reads Podium's own manifests."""

import subprocess
from pathlib import Path

from podium.api.common import API_VERSION, digest
from podium.bundles.model import Imported
from podium.bundles.objects import without_nulls
from podium.contract.objects import Json
from podium.store import documents

KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml", "kustomization")
_VERSIONS = dict.fromkeys(("Competition", "Phase", "Submission", "Participant"), API_VERSION) | {
    "ConfigMap": "v1",
    "Secret": "v1",
}


def read(imported: Imported, paths: list[Path]) -> dict[int, str]:
    """Adds the objects, and returns the file of each by its id()."""
    files: dict[int, str] = {}
    for path in paths:
        try:
            found = documents.load_all(_render(path) if path.name.lower() in KUSTOMIZATIONS else head(path))
        except documents.DocumentError as error:
            imported.error(path.name, "", f"It cannot be read: {error}.")
            continue
        for document in found:
            listed = isinstance(document, dict) and document.get("kind") == "List"
            for item in document.get("items") or [] if listed else [document]:
                if accepted := _accept(imported, path.name, item):
                    imported.objects.append(accepted)
                    files[id(accepted)] = path.name
    if not imported.failed and not any(found["apiVersion"] == API_VERSION for found in imported.objects):
        imported.error(paths[0].name, "", "It holds no Competition, Phase or Submission.")
    return files


def head(path: Path) -> bytes:
    """Enough of a file for the YAML reader to take it or refuse it."""
    with path.open("rb") as file:
        return file.read(documents.MAX_BYTES + 1)


def _render(path: Path) -> bytes:
    try:
        done = subprocess.run(["kubectl", "kustomize", path.parent.resolve()], capture_output=True, check=False)
    except FileNotFoundError as error:
        raise documents.DocumentError("a kustomization needs kubectl on PATH") from error
    if done.returncode:
        raise documents.DocumentError(f"`kubectl kustomize` says: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def _accept(imported: Imported, file: str, item: object) -> Json | None:
    if not isinstance(item, dict) or not isinstance(kind := item.get("kind"), str):
        imported.error(file, "kind", "Each document must have apiVersion, kind and metadata. Add them, or move it out.")
        return None
    if kind not in _VERSIONS:
        if str(item.get("apiVersion")).startswith("podium."):
            imported.error(
                file, "kind", f"There is no kind {kind}. Write Competition, Phase, Submission or Participant."
            )
        else:
            imported.warn(file, "kind", f"The {kind} is left out. Apply it with kubectl.")
        return None
    found: Json = without_nulls({key: value for key, value in item.items() if key != "status"})
    if found.get("apiVersion") != _VERSIONS[kind]:
        imported.error(file, "apiVersion", f"For a {kind}, write {_VERSIONS[kind]}.")
        found["apiVersion"] = _VERSIONS[kind]
    meta = found.get("metadata")
    if isinstance(meta, dict) and "name" not in meta and "generateName" in meta:
        meta["name"] = f"{meta.pop('generateName')}{digest(str(found.get('spec')), 5)}"
    if not isinstance(meta, dict) or not isinstance(meta.get("name"), str):
        imported.error(file, "metadata.name", f"Give the {kind} a name, as text.")
        return None
    if _VERSIONS[kind] == API_VERSION and not isinstance(found.setdefault("spec", {}), dict):
        imported.error(file, f"{kind}/{meta['name']} spec", "This must be a map. Check its indentation.")
        return None
    return found
