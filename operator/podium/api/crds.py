"""Builds CustomResourceDefinitions from the models."""

import inspect

from podium.api.analysis import AnalysisRequest
from podium.api.audit import AuditRecord
from podium.api.common import GROUP, VERSION, Object, PrinterColumn
from podium.api.competition import Competition
from podium.api.participant import Participant
from podium.api.phase import Phase
from podium.api.submission import Submission
from podium.contract.objects import Json

KINDS: tuple[type[Object], ...] = (Competition, Phase, Submission, Participant)  # those of manifests
ALL_KINDS: tuple[type[Object], ...] = (*KINDS, AuditRecord, AnalysisRequest)

_AGE = PrinterColumn(name="Age", json_path=".metadata.creationTimestamp", type="date")


def plural(kind: type[Object]) -> str:
    return f"{kind.__name__.lower()}s"


def schema(kind: type[Object]) -> Json:
    """Returns the kind's OpenAPI schema, in the structural form that a CRD needs."""
    json_schema = kind.model_json_schema()

    def structural(node: Json, keep_defaults: bool) -> Json:
        """Inlines references and optional types, and drops titles. Kubernetes allows none of them."""
        node = dict(node)
        if choices := node.pop("anyOf", None):
            (non_null,) = (choice for choice in choices if choice.get("type") != "null")
            return structural(non_null | node, keep_defaults)
        if reference := node.pop("$ref", None):
            return structural(json_schema["$defs"][reference.rpartition("/")[2]] | node, keep_defaults)
        node.pop("title", None)
        if not keep_defaults or not isinstance(node.get("default"), str | int | float):
            node.pop("default", None)
        if "const" in node:
            node["enum"] = [node.pop("const")]
        if "description" in node:
            node["description"] = " ".join(node["description"].split())
        for key in ("items", "additionalProperties"):
            if isinstance(node.get(key), dict):
                node[key] = structural(node[key], keep_defaults)
        if "properties" in node:
            node["properties"] = {name: structural(inner, keep_defaults) for name, inner in node["properties"].items()}
        return node

    spec = structural(json_schema["properties"]["spec"], keep_defaults=True)
    status = json_schema["properties"].get("status")
    spec_required = "spec" in json_schema["required"]
    return {
        "type": "object",
        "description": inspect.getdoc(kind),
        **({"required": ["spec"]} if spec_required else {}),
        "x-kubernetes-validations": [
            {"rule": "size(self.metadata.name) <= 63", "message": "a name has at most 63 characters"},
            *({"rule": rule, "message": message} for rule, message in kind.object_rules),
        ],
        "properties": {
            "apiVersion": {"type": "string"},
            "kind": {"type": "string"},
            "metadata": {"type": "object"},
            "spec": spec if spec_required else spec | {"default": {}},
            **({"status": structural(status, keep_defaults=False)} if status else {}),
        },
    }


def definition(kind: type[Object]) -> Json:
    """Returns the kind's CustomResourceDefinition."""
    version: Json = {
        "name": VERSION,
        "served": True,
        "storage": True,
        **({"subresources": {"status": {}}} if "status" in kind.model_fields else {}),
        "additionalPrinterColumns": [column.json_dict() for column in (*kind.printer_columns, _AGE)],
        "schema": {"openAPIV3Schema": schema(kind)},
    }
    if kind.selectable_fields:
        version["selectableFields"] = [{"jsonPath": path} for path in kind.selectable_fields]
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural(kind)}.{GROUP}", "annotations": {"helm.sh/resource-policy": "keep"}},
        "spec": {
            "group": GROUP,
            "scope": "Namespaced",
            "names": {
                "kind": kind.__name__,
                "plural": plural(kind),
                "singular": kind.__name__.lower(),
                "shortNames": list(kind.short_names),
                **({"categories": list(kind.categories)} if kind.categories else {}),
            },
            "versions": [version],
        },
    }
