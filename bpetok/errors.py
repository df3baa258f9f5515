"""The package's exception and warning, and the argument checks that every part shares."""

import numbers
import sys
import warnings
from collections.abc import Collection
from importlib import import_module
from types import ModuleType
from typing import Any

QUOTED_LENGTH = 60


class BpetokError(ValueError):
    """A value breaks one of bpetok's rules. The message gives the value, the rule and the fix."""


class BpetokWarning(UserWarning):
    """A call succeeded, but its result may not be what the caller meant."""


def warn(message: str) -> None:
    """Issue a `BpetokWarning` that points at the first line outside this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] == "bpetok":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, BpetokWarning, stacklevel=level)


def quoted(value: object) -> str:
    """A value as a message shows it: short, and with control characters escaped."""
    if not isinstance(value, str):
        shown = repr(value)
        return shown if len(shown) <= QUOTED_LENGTH else shown[:QUOTED_LENGTH] + "..."
    start = value[:QUOTED_LENGTH]
    shown = "".join(c if c.isprintable() else repr(str(c))[1:-1] for c in start)
    return f'"{shown}"' + ("..." if len(value) > QUOTED_LENGTH else "")


def wrong_type(name: str, value: object, wanted: str) -> TypeError:
    return TypeError(f"{name} must be {wanted}, not {type(value).__name__} ({quoted(value)}).")


def check_text(name: str, value: object) -> str:
    """The value as a plain `str`; subclasses such as `numpy.str_` are copied."""
    if not isinstance(value, str):
        raise wrong_type(name, value, "a str")
    return str.__str__(value)


def check_flag(name: str, value: Any) -> bool:
    """The value as a `bool`. 0 and 1 count, as in MATLAB; the string "false" does not."""
    if type(value) is bool:
        return value
    if getattr(value, "ndim", 0) or not hasattr(value, "real") or value not in (False, True):
        raise wrong_type(name, value, "True or False")
    return bool(value)


def check_integer(name: str, value: Any, minimum: int = 0, maximum: int = sys.maxsize) -> int:
    """The value as an `int`. A float with a whole value counts, as MATLAB writes those."""
    if type(value) is int and minimum <= value <= maximum:
        return value
    if getattr(value, "ndim", None) == 0:
        value = value.item()  # an array or tensor that holds one number
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise wrong_type(name, value, "a whole number")
    number: Any = value
    if not minimum <= number <= maximum or number != int(number):
        highest = "" if maximum == sys.maxsize and not number > maximum else f" to {maximum:,}"
        raise BpetokError(f"{name} is {value}. Give a whole number from {minimum}{highest}.")
    return int(number)


def check_choice(name: str, value: Any, choices: Collection[str]) -> Any:
    if isinstance(value, str) and value in choices:
        return str(value)
    listed = ", ".join(f'"{choice}"' for choice in choices)
    if not isinstance(value, str):
        raise wrong_type(name, value, f"one of {listed}")
    raise BpetokError(f"{name} is {quoted(value)}. Choose one of {listed}.")


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise BpetokError(
            f"{purpose} needs {module}, which is not installed. "
            f'Install it with: pip install "bpetok[{extra}]"'
        ) from error
