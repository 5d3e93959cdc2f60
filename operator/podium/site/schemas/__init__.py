"""Defines what the JSON API takes and returns. The pages are rendered from the same models."""
