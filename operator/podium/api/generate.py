"""Writes the CRDs, the JSON Schema and the API reference: `python -m podium.api.generate REPOSITORY`."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import yaml

from podium.api.common import API_VERSION
from podium.api.crds import ALL_KINDS, definition, plural, schema
from podium.api.json_schema import json_schema_text
from podium.contract.objects import Json

_NOTICE = "Generated from the models in operator/podium/api by `make generate`. Do not edit."


class _DumperWithoutAliases(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


def generated() -> dict[str, str]:
    """Returns each generated file's text, by its path in the repository."""
    files = {"docs/reference/api.md": "\n".join(_reference()), "schema/podium.schema.json": json_schema_text()}
    for kind in ALL_KINDS:
        text = f"# {_NOTICE}\n{yaml.dump(definition(kind), Dumper=_DumperWithoutAliases, sort_keys=False, width=120)}"
        # The chart gets a copy, because it can read only its own folder.
        files[f"crds/{plural(kind)}.yaml"] = files[f"helm/podium/definitions/{plural(kind)}.yaml"] = text
    return files


def _reference() -> Iterator[str]:
    yield f"# API reference\n\n<!-- {_NOTICE} -->\n"
    yield f"Every kind is namespaced, in `{API_VERSION}`. Names have at most 63 characters."
    yield "`kubectl get podium` lists the first four kinds, and `kubectl explain phase.spec` shows the text below.\n"
    title_by_shape: dict[str, str] = {}
    for kind in ALL_KINDS:
        root = schema(kind)
        yield f"## {kind.__name__}\n\n{root['description']} Short name: `{kind.short_names[0]}`.\n"
        for part in ("spec", "status"):
            if part in root["properties"]:
                yield from _section(f"{kind.__name__}.{part}", root["properties"][part], title_by_shape)


def _section(title: str, node: Json, title_by_shape: dict[str, str]) -> Iterator[str]:
    """Yields a table of the node's fields, then a section for each nested type that has none yet."""
    yield f"### {title}\n\n| Field | Type | Default | Meaning |\n|---|---|---|---|"
    new_sections = []
    for name, field in node["properties"].items():
        item = field.get("items", field)
        type_name = _type(item)
        if "properties" in item:
            shape = json.dumps(item["properties"])
            if shape not in title_by_shape:
                title_by_shape[shape] = f"{title}.{name}"
                new_sections.append((title_by_shape[shape], item))
            type_name = f"[object](#{title_by_shape[shape].replace('.', '').lower()})"
        default = f"`{json.dumps(field['default']).strip(chr(34))}`" if "default" in field else ""
        default = "required" if name in node.get("required", ()) else default
        yield f"| `{name}` | {'list of ' if 'items' in field else ''}{type_name} | {default} | {field['description']} |"
    yield ""
    if rules := node.get("x-kubernetes-validations"):
        yield f"Rules: {'; '.join(rule['message'] for rule in rules)}.\n"
    for name, item in new_sections:
        yield from _section(name, item, title_by_shape)


def _type(node: Json) -> str:
    if "enum" in node:
        return ", ".join(f"`{value}`" for value in node["enum"])
    if "additionalProperties" in node:
        return f"map to {_type(node['additionalProperties'])}"
    return "time" if node.get("format") == "date-time" else str(node.get("type", "quantity"))


if __name__ == "__main__":
    for name, content in generated().items():
        path = Path(sys.argv[1], name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content, "utf-8")
