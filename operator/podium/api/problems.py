"""Turns a model's validation errors into lines that a person can act on."""

from pydantic import ValidationError


def problems(error: ValidationError) -> list[tuple[str, str]]:
    """Returns the first fault of each field, as (the field's path, what is wrong)."""
    message_by_field: dict[str, str] = {}
    for problem in error.errors():
        # Drop the names that union members and validators add to the path.
        path = [part for part in problem["loc"] if part not in ("str", "int", "float") and "[" not in str(part)]
        field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path).lstrip(".")
        message_by_field.setdefault(field, problem["msg"].removeprefix("Value error, "))
    return list(message_by_field.items())


def summary(error: ValidationError) -> str:
    """Returns the first five faults on one line."""
    return "; ".join(f"{field}: {message}" for field, message in problems(error)[:5])
