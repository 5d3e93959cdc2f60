"""Rewrites a manifest's empty maps, which server-side apply refuses where the last apply set fields in them."""

from podium.api.crds import KINDS, schema
from podium.bundles.model import maps_in
from podium.contract.objects import Json


def without_empty_maps(manifest: Json) -> Json:
    """Gives each empty map in the spec the defaults that the server would, or leaves it out if it has none.

    After `site: {anonymous: true}`, the server would turn `site: {}` into a null, and then refuse that.
    """
    kind = next((kind for kind in KINDS if kind.__name__ == manifest["kind"]), None)
    if not kind or not manifest["spec"] or all(maps_in(manifest["spec"])):
        return manifest
    return manifest | {"spec": _filled(manifest["spec"], schema(kind)["properties"]["spec"])}


def _filled(values: Json, node: Json) -> Json:
    if not (fields := node.get("properties")):  # a map of the user's own keys
        return values
    if not values:
        return {name: field["default"] for name, field in fields.items() if "default" in field}
    inner = {name: _filled(value, fields[name]) if isinstance(value, dict) else value for name, value in values.items()}
    return {name: value for name, value in inner.items() if value != {}} or _filled({}, node)
