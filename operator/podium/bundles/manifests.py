"""Reads Podium's own manifests."""

import subprocess
from pathlib import Path

from podium.api.common import API_VERSION, digest
from podium.bundles.model import Imported
from podium.bundles.objects import without_nulls
from podium.contract.objects import Json
from podium.store import documents

KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml", "kustomization")
_API_VERSIONS = dict.fromkeys(("Competition", "Phase", "Submission", "Participant"), API_VERSION) | {
    "ConfigMap": "v1",
    "Secret": "v1",
}


def read(imported: Imported, paths: list[Path]) -> dict[int, str]:
    """Adds the files' objects to `imported`. Returns each object's file name, by the object's id()."""
    file_by_id: dict[int, str] = {}
    for path in paths:
        try:
            parsed = documents.load_all(_kustomize(path) if path.name.lower() in KUSTOMIZATIONS else head(path))
        except documents.DocumentError as error:
            imported.error(path.name, "", f"It cannot be read: {error}.")
            continue
        for document in parsed:
            is_list = isinstance(document, dict) and document.get("kind") == "List"
            for item in document.get("items") or [] if is_list else [document]:
                if accepted := _clean_manifest(imported, path.name, item):
                    imported.objects.append(accepted)
                    file_by_id[id(accepted)] = path.name
    if not imported.failed and not any(manifest["apiVersion"] == API_VERSION for manifest in imported.objects):
        imported.error(paths[0].name, "", "It holds no Competition, Phase or Submission.")
    return file_by_id


def head(path: Path) -> bytes:
    """Reads a file up to one byte past the YAML reader's limit, so that the reader can refuse a larger one."""
    with path.open("rb") as file:
        return file.read(documents.MAX_BYTES + 1)


def _kustomize(path: Path) -> bytes:
    try:
        process = subprocess.run(["kubectl", "kustomize", path.parent.resolve()], capture_output=True, check=False)
    except FileNotFoundError as error:
        raise documents.DocumentError("a kustomization needs kubectl on PATH") from error
    if process.returncode:
        raise documents.DocumentError(f"`kubectl kustomize` says: {process.stderr.decode(errors='replace').strip()}")
    return process.stdout


def _clean_manifest(imported: Imported, file: str, item: object) -> Json | None:
    """Returns the manifest without its status and nulls, or reports why it is left out and returns None."""
    if not isinstance(item, dict) or not isinstance(kind := item.get("kind"), str):
        imported.error(file, "kind", "Each document must have apiVersion, kind and metadata. Add them, or move it out.")
        return None
    if kind not in _API_VERSIONS:
        if str(item.get("apiVersion")).startswith("podium."):
            imported.error(
                file, "kind", f"There is no kind {kind}. Write Competition, Phase, Submission or Participant."
            )
        else:
            imported.warn(file, "kind", f"The {kind} is left out. Apply it with kubectl.")
        return None
    manifest: Json = without_nulls({key: value for key, value in item.items() if key != "status"})
    if manifest.get("apiVersion") != _API_VERSIONS[kind]:
        imported.error(file, "apiVersion", f"For a {kind}, write {_API_VERSIONS[kind]}.")
        manifest["apiVersion"] = _API_VERSIONS[kind]
    meta = manifest.get("metadata")
    if isinstance(meta, dict) and "name" not in meta and "generateName" in meta:
        meta["name"] = f"{meta.pop('generateName')}{digest(str(manifest.get('spec')), 5)}"
    if not isinstance(meta, dict) or not isinstance(meta.get("name"), str):
        imported.error(file, "metadata.name", f"Give the {kind} a name, as text.")
        return None
    if _API_VERSIONS[kind] == API_VERSION and not isinstance(manifest.setdefault("spec", {}), dict):
        imported.error(file, f"{kind}/{meta['name']} spec", "This must be a map. Check its indentation.")
        return None
    return manifest
