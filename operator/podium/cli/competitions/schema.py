"""Implements `podium schema`, which prints the manifests' JSON Schema."""


def schema() -> None:
    """Print the JSON Schema with which editors complete Podium's manifests."""
    from podium.api.json_schema import json_schema_text

    print(json_schema_text(), end="")
