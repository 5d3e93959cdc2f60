"""Turns a model's validation errors into lines that a person can act on."""

from pydantic import ValidationError


def problems(error: ValidationError) -> list[tuple[str, str]]:
    """Each as (the field's path, what is wrong)."""
    found: dict[str, str] = {}
    for problem in error.errors():
        # Union members and validators add their own names to the path.
        path = [part for part in problem["loc"] if part not in ("str", "int", "float") and "[" not in str(part)]
        where = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path).lstrip(".")
        found.setdefault(where, problem["msg"].removeprefix("Value error, "))
    return list(found.items())


def summary(error: ValidationError) -> str:
    return "; ".join(f"{where}: {what}" for where, what in problems(error)[:5])
