"""Defines the type of a Kubernetes object, or a part of one, as plain JSON data."""

from typing import Any

Json = dict[str, Any]
