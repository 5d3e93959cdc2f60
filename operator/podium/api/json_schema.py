"""Builds the JSON Schema with which editors complete and check manifests."""

import json

from podium.api.common import API_VERSION
from podium.api.crds import KINDS, schema
from podium.contract.objects import Json

_TEXT_MAP = {"type": "object", "additionalProperties": {"type": "string"}}
_METADATA = {
    "type": "object",
    "properties": {
        "name": {"type": "string", "maxLength": 63, "description": "Lower-case letters, digits and inner hyphens."},
        "namespace": {"type": "string"},
        "labels": _TEXT_MAP,
        "annotations": _TEXT_MAP,
    },
}


def json_schema() -> Json:
    """Returns one schema for all kinds, in draft 7, which editors know. It cannot hold the CRDs' CEL rules."""
    kinds = {kind.__name__: _manifest(schema(kind)) for kind in KINDS}
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "Podium",
        "type": "object",
        "required": ["apiVersion", "kind", "metadata"],
        "properties": {
            "apiVersion": {"enum": [API_VERSION, "v1"]},
            "kind": {"enum": [*kinds, "ConfigMap", "Secret"]},
            "metadata": _METADATA,
        },
        "allOf": [
            {"if": {"properties": {"kind": {"const": name}}, "required": ["kind"]}, "then": manifest}
            for name, manifest in kinds.items()
        ],
    }


def json_schema_text() -> str:
    return json.dumps(json_schema(), indent=1) + "\n"


def _manifest(crd: Json) -> Json:
    fields = {"apiVersion": {"const": API_VERSION}, "kind": {}, "metadata": {}, "status": {}}
    root = crd | {"properties": fields | {"spec": crd["properties"]["spec"]}}
    return _plain(root)


def _plain(node: Json) -> Json:
    """Leaves out Kubernetes' extensions, and refuses unknown fields as `podium validate` does."""
    plain = {key: value for key, value in node.items() if not key.startswith("x-kubernetes-")}
    if node.get("x-kubernetes-int-or-string"):
        plain["type"] = ["integer", "string"]
    for key in plain.keys() & {"items", "additionalProperties"}:
        plain[key] = _plain(plain[key])
    if "properties" in plain:
        plain["properties"] = {name: _plain(inner) for name, inner in plain["properties"].items()}
        plain["additionalProperties"] = False
    return plain
