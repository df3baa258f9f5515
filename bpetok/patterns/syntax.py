"""Read a pattern's structure, for the subset that compiles to automata."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import regex

from bpetok.limits import MAX_NESTING

# A look-behind may stand for this many rows of classes, each at most this long.
MAX_SPELLINGS = 32


class UnsupportedError(Exception):
    """The pattern is valid, but outside the subset or too large. `regex` runs it instead."""


@dataclass(frozen=True)
class Atom:
    """One character from a class."""

    source: str
    flags: int = 0


@dataclass(frozen=True)
class Series:
    items: tuple["Node", ...]


@dataclass(frozen=True)
class Choice:
    """The first option that lets the whole pattern match."""

    options: tuple["Node", ...]


@dataclass(frozen=True)
class Repeat:
    item: "Node"
    least: int
    most: int | None
    is_lazy: bool = False


@dataclass(frozen=True)
class Atomic:
    """The first way in which the item matches, even if the rest of the pattern then fails."""

    item: "Node"


@dataclass(frozen=True)
class Ahead:
    item: "Node"
    wanted: bool


@dataclass(frozen=True)
class Behind:
    atoms: tuple[Atom, ...]
    wanted: bool


Node: TypeAlias = Atom | Series | Choice | Repeat | Atomic | Ahead | Behind

ANY, WORD = Atom(".", regex.DOTALL), Atom(r"\w")
END_OF_TEXT = Ahead(ANY, wanted=False)


def _word_edge(wanted: bool) -> Node:
    sides = ((Behind((WORD,), side), Ahead(WORD, side != wanted)) for side in (True, False))
    return Choice(tuple(map(Series, sides)))


ANCHORS: dict[str, Node] = {
    "^": Behind((ANY,), wanted=False),
    r"\A": Behind((ANY,), wanted=False),
    r"\b": _word_edge(True),
    r"\B": _word_edge(False),
    r"\Z": END_OF_TEXT,
    r"\z": END_OF_TEXT,
    "$": Ahead(Series((Repeat(Atom("\n"), 0, 1), END_OF_TEXT)), wanted=True),
}
LINE_ANCHORS: dict[str, Node] = ANCHORS | {
    "^": Behind((Atom("."),), wanted=False),
    "$": Ahead(Atom("."), wanted=False),
}
FLAGS = {"i": regex.I, "m": regex.M, "s": regex.S, "u": regex.U, "x": regex.X}

# What the flag "x" passes over. It does so even inside an octal escape or a count.
_BLANK = r"[\s\x1c-\x1f]|#"
BRACKETS = r"\[\^?+\]?+(?:\[:\^?\w+:\]|\\.|[^\]])*+\]"
_ESCAPE = (
    r"\\(?:[pPN]\{[^}]*\}|[pP][A-Z]|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}"
    rf"|0[0-7]{{0,2}}+(?!{_BLANK})|[adDfnrsStvwW]|[^0-9A-Za-z])"
)
# A brace may begin fuzzy matching, so it counts as a literal only before what cannot.
_ATOM = regex.compile(
    rf"{BRACKETS}|{_ESCAPE}|[^\\\[()|*+?^${{]|\{{(?![\w,]|{_BLANK})", regex.DOTALL
)
_ANCHOR = regex.compile(r"\\[AZzbB]|[$^]")
_REPEAT = regex.compile(r"(?:([*+?])|\{([0-9]+)\}|\{([0-9]*),([0-9]*)\})([?+]?)")
_GROUP = regex.compile(r"\((?:\?(<?[=!]|>)|\?([imsux]*)(?:-([imsx]+))?:|\?P?<\w+>|(?![?*]))")
_LEADING_FLAGS = regex.compile(r"\(\?([imsux]+)\)")
_BLANKS = regex.compile(rf"(?:#.*|{_BLANK})*")
_LEXEME = regex.compile(rf"{BRACKETS}|\\.|\{{([0-9]{{1,18}})(?:,[0-9]*)?\}}|.", regex.DOTALL)
_BAR, _CLOSE = regex.compile(r"\|"), regex.compile(r"\)")
_SHORTHANDS = {"*": (0, None), "+": (1, None), "?": (0, 1)}


def parse(pattern: str) -> Node:
    """The tree of a pattern that `regex` accepts."""
    reader = _Reader(pattern)
    leading = reader.take(_LEADING_FLAGS)
    return reader.choice(_flags(leading[1]) if leading else 0, depth=0)


def unrolls_beyond(pattern: str, limit: int) -> bool:
    """Whether `regex`, which copies an item for each repeat that must match, makes too many."""
    total, last, group_starts = 0, 0, []
    for lexeme in _LEXEME.finditer(pattern):
        if lexeme[0] == "(":
            group_starts.append(total)
        elif lexeme[0] == ")" and group_starts:
            last = total - group_starts.pop()
        elif lexeme[0] == "+" or lexeme[1]:
            total, last = total + last * int(lexeme[1] or 1), 0
        else:
            total, last = total + 1, 1
        if total > limit:
            return True
    return False


def matches_nothing(node: Node) -> bool:
    """Whether the node could match without taking a character."""
    match node:
        case Series(items):
            return all(map(matches_nothing, items))
        case Choice(options):
            return any(map(matches_nothing, options))
        case Repeat(item, least):
            return least == 0 or matches_nothing(item)
        case Atomic(item):
            return matches_nothing(item)
    return isinstance(node, Ahead | Behind)


def atoms_of(node: Node) -> list[Atom]:
    match node:
        case Series(children) | Choice(children):
            return [atom for child in children for atom in atoms_of(child)]
        case Repeat(item) | Atomic(item) | Ahead(item):
            return atoms_of(item)
        case Behind(atoms):
            return list(atoms)
    return [node]


def _spellings(node: Node) -> Iterator[tuple[Atom, ...]]:
    """Each row of classes that the node stands for."""
    match node:
        case Atom():
            yield (node,)
        case Choice(options):
            for option in options:
                yield from _spellings(option)
        case Series(items):
            for parts in itertools.product(*map(_few_spellings, items)):
                yield tuple(itertools.chain(*parts))
        case Repeat(item, least, int(most)) if most <= MAX_SPELLINGS:
            for count in range(least, most + 1):
                yield from _spellings(Series((item,) * count))
        case _:
            raise UnsupportedError


def _few_spellings(node: Node) -> list[tuple[Atom, ...]]:
    spellings = list(itertools.islice(_spellings(node), MAX_SPELLINGS + 1))
    if max(len(spellings), *map(len, spellings)) > MAX_SPELLINGS:
        raise UnsupportedError
    return spellings


def _flags(letters: str | None) -> int:
    return sum(FLAGS[letter] for letter in set(letters or ""))


class _Reader:
    def __init__(self, pattern: str) -> None:
        self.pattern, self.place = pattern, 0

    def take(self, expected: Any) -> Any:
        found = expected.match(self.pattern, self.place)
        if found:
            self.place = found.end()
        return found

    def peek(self, flags: int) -> str:
        """The next character that means something, or "" at the end."""
        if flags & regex.VERBOSE:
            self.take(_BLANKS)
        return self.pattern[self.place : self.place + 1]

    def choice(self, flags: int, depth: int) -> Node:
        if depth > MAX_NESTING:
            raise UnsupportedError
        options = [self.series(flags, depth)]
        while self.take(_BAR):
            options.append(self.series(flags, depth))
        return options[0] if len(options) == 1 else Choice(tuple(options))

    def series(self, flags: int, depth: int) -> Node:
        items = []
        while self.peek(flags) not in ("", "|", ")"):
            items.append(self.repeated(self.item(flags, depth), flags))
        return items[0] if len(items) == 1 else Series(tuple(items))

    def item(self, flags: int, depth: int) -> Node:
        if atom := self.take(_ATOM):
            return Atom(atom[0], flags & (regex.IGNORECASE | regex.DOTALL))
        if anchor := self.take(_ANCHOR):
            return (LINE_ANCHORS if flags & regex.MULTILINE else ANCHORS)[anchor[0]]
        if not (group := self.take(_GROUP)):
            raise UnsupportedError
        kind, turned_on, turned_off = group.groups()
        inner = self.choice((flags | _flags(turned_on)) & ~_flags(turned_off), depth + 1)
        self.take(_CLOSE)
        match kind:
            case ">":
                return Atomic(inner)
            case "=" | "!":
                return Ahead(inner, wanted=kind == "=")
            case "<=":
                return Choice(tuple(Behind(row, wanted=True) for row in _few_spellings(inner)))
            case "<!":
                return Series(tuple(Behind(row, wanted=False) for row in _few_spellings(inner)))
        return inner

    def repeated(self, item: Node, flags: int) -> Node:
        if not (self.peek(flags) and (found := self.take(_REPEAT))):
            return item
        shorthand, exactly, least, most, mode = found.groups()
        if shorthand:
            least, most = _SHORTHANDS[shorthand]
        else:
            least, most = int(exactly or least or 0), exactly or most
            most = int(most) if most else None
        if matches_nothing(item) and most != 1:
            raise UnsupportedError
        repeat = Repeat(item, least, most, is_lazy=mode == "?")
        return Atomic(repeat) if mode == "+" else repeat
