"""Builds the selectors of list requests."""

import re


def field_is(field: str, value: str) -> str:
    """Returns a field selector. `value` may be any text."""
    return field + "=" + re.sub(r"[\\,=]", r"\\\g<0>", value)
