"""Walk parsed JSON, checking each value's type and saying where a wrong one stands."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from bpetok.errors import BpetokError, quoted
from bpetok.limits import MAX_CODE, MAX_NESTING
from bpetok.model.entries import check_token

T = TypeVar("T")

_WANTED = {
    bool: "true or false",
    dict: "an object",
    int: "a whole number",
    list: "a list",
    str: "a string",
}


@dataclass(slots=True)
class Node:
    """A value and the way to it. A member that is missing reads as null."""

    value: Any
    steps: tuple[str | int, ...] = ()

    def __bool__(self) -> bool:
        return self.value is not None

    def __getitem__(self, key: str) -> "Node":
        return self._child(key, self.get(dict, {}).get(key))

    def __iter__(self) -> Iterator["Node"]:
        return (self._child(index, item) for index, item in enumerate(self.get(list, [])))

    def _child(self, step: str | int, value: Any) -> "Node":
        if len(self.steps) == MAX_NESTING:
            raise BpetokError(
                f"{self.steps[0]} is nested more than {MAX_NESTING} levels deep. Flatten it."
            )
        return Node(value, (*self.steps, step))

    @property
    def place(self) -> str:
        steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in self.steps)
        return "".join(steps).removeprefix(".") or "The value"

    def get(self, kind: type[T], default: T | None = None) -> T:
        """The value, which must have this type. With a default, it may be null."""
        if self.value is None and default is not None:
            return default
        if type(self.value) is not kind:
            raise self.wrong(_WANTED[kind])
        if isinstance(self.value, str) and self.value:
            check_token(self.place, self.value)
        return self.value

    def number(self, minimum: int = 0, maximum: int = MAX_CODE - 1) -> int:
        if not minimum <= (number := self.get(int)) <= maximum:
            raise self.wrong(f"a whole number from {minimum} to {maximum:,}")
        return number

    def choice(self, *choices: str, default: str | None = None) -> Any:
        if (choice := self.get(str, default)) not in choices:
            raise self.wrong("one of " + ", ".join(map(quoted, choices)))
        return choice

    def wrong(self, wanted: str) -> BpetokError:
        found = quoted(self.value) if self else "missing"
        return BpetokError(f"{self.place} is {found}. It must be {wanted}.")

    def unsupported(self, what: str) -> BpetokError:
        return BpetokError(
            f"{self.place}: bpetok does not support {what}, and an approximation would give wrong "
            "codes or text. Open this tokenizer with the library that wrote it."
        )
