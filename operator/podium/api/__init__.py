"""Defines the custom resources as pydantic models, from which the CRDs are generated.

A field's docstring becomes its description in `kubectl explain` and in docs/reference/api.md.
"""
