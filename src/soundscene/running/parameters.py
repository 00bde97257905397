"""Checking chapters' parameters, whether they come from the command, papermill or a reader."""

import ast
import math
import os
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

from soundscene.errors import InputError

# A parameter has the type of its default. Where that is None it is text, unless listed here.
NUMBERS = {"segment_seconds": float, "max_clips": int, "fmin": float, "fmax": float}
# A number must be positive, unless listed here with its bounds.
BOUNDS = {"seed": (0, 2**32 - 1), "fmin": (0, 22050), "fmax": (1, 22050), "n_jobs": (-1, 4096)}
CHOICES: dict[str, list[str]] = {
    "split_by": ["location", "recording"],
    "method": ["recommended", "scattering_svm"],
    "simulate": ["auto", "yes", "no"],
}

DATASET_OPTIONS = [
    *("channels", "label_column", "location_column", "segment_seconds", "max_clips"),
    *("fmin", "fmax", "skip_bad", "seed", "n_jobs"),
]


def assignments(source: str) -> dict[str, Any]:
    """The values that a cell of plain assignments sets; nothing for any other cell."""
    try:
        statements: list[Any] = ast.parse(source).body
        return {line.targets[0].id: ast.literal_eval(line.value) for line in statements}
    except SyntaxError, ValueError, AttributeError:
        return {}


def require_known(name: str, known: Iterable[str], kind: str) -> None:
    """Raise `InputError`, with the nearest valid name, unless `name` is known."""
    by_lower = {other.lower(): other for other in known}
    if name not in by_lower.values():
        nearest = get_close_matches(name.lower(), by_lower, n=1, cutoff=0.5)
        hint = f" Did you mean {by_lower[nearest[0]]!r}?" if nearest else ""
        choices = ", ".join(by_lower.values())
        raise InputError(f"{name!r} is not a {kind}.{hint} Choose from: {choices}.")


def checked(name: str, value: Any, default: Any) -> Any:
    """Return `value` as the parameter's own type, reading it from text if need be."""
    kind = NUMBERS.get(name, str if default is None else type(default))
    spelt_none = isinstance(value, str) and value.strip().lower() in ("none", "")
    if name == "location_column" and spelt_none:
        return "none"
    if (value is None or spelt_none) and default is None:
        return None
    if kind is bool:
        return _boolean(name, value)
    if kind in (int, float):
        return _number(name, value, kind)
    if kind in (list, tuple):
        items = value.strip("[]() ").split(",") if isinstance(value, str) else value
        items = items if isinstance(items, list | tuple) else [items]
        example = next((item for item in default if isinstance(item, float)), default[0])
        return kind(checked(name, _unquoted(item), example) for item in items)
    return _text(name, value)


def _unquoted(item: Any) -> Any:
    return item.strip(" '\"") if isinstance(item, str) else item


def _boolean(name: str, value: Any) -> bool:
    words = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
    if (word := str(value).strip().lower()) not in words:
        raise InputError(f"`{name}` is {value!r}, but must be true or false.")
    return words[word]


def _number(name: str, value: Any, kind: type) -> float:
    try:
        number = float(str(value))
    except ValueError:
        number = math.nan
    if name in BOUNDS:
        low, high = BOUNDS[name]
        allowed, limits = low <= number <= high, f"from {low} to {high}"
    else:
        allowed, limits = 0 < number < math.inf, "above 0"
    if name == "n_jobs":
        allowed, limits = allowed and number != 0, "of cores, or -1 for all"
    if not allowed or (kind is int and not number.is_integer()):
        what = "a whole number" if kind is int else "a plain number, such as 2.5,"
        raise InputError(f"`{name}` is {value!r}, but must be {what} {limits}.")
    return kind(number)


def _text(name: str, value: Any) -> str:
    if name == "channels" and isinstance(value, int | list | tuple):
        value = str(value).strip("[]()")
    if not isinstance(value, str | os.PathLike):
        raise InputError(
            f"`{name}` is {value!r}, but must be text. With papermill, pass it as "
            f"`-r {name} VALUE`: `-p` turns names such as 2016_01 into numbers."
        )
    text = str(value)
    if name in CHOICES:
        text = text.strip().lower()
        require_known(text, CHOICES[name], f"value of `{name}`")
    return text
