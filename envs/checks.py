"""Checks on arguments, which raise a ValueError that says what is allowed."""

from typing import Any


def whole_number(what: str, value: Any, allowed: range) -> int:
    """The value as an int. NumPy's scalars and arrays with no axes count; bools and floats do not."""
    number = value.item() if getattr(value, "shape", None) == () else value
    if isinstance(number, bool) or not isinstance(number, int) or int(number) not in allowed:
        raise ValueError(f"{what} must be a whole number from {allowed.start} to {allowed.stop - 1}, not {value!r}.")
    return int(number)


def one_of(name: str, value: str, choices: list[str]) -> str:
    """The value, if it is among the choices."""
    if value not in choices:
        raise ValueError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}.")
    return value
