"""Which characters a class such as `[^\\s\\p{L}]` holds in Unicode 16.0.

`regex` evaluates each class, so its syntax needs no second reading here. It may know a newer
Unicode, though. Where it files a character under another category than 16.0 does, properties
are read from a *stand-in*: the nearest character of the right category on which the two agree.
"""

import functools
from typing import Any

import numpy as np
import numpy.typing as npt
import regex

from bpetok import unicode

PROPERTY = r"\\[pP](?:\{[^}]*\}|\w)|\\[dDsSwW]|\[:\^?\w+:\]"
_PROPERTY_OR_ESCAPE = regex.compile(rf"({PROPERTY})|\\.", regex.DOTALL)
# A *plain* class has only ASCII literals, general categories, \d, \s and \w.
_PLAIN = regex.compile(
    r"(?:\\[pP]\{(?:[CLMNPSZ]|L[lmotu]|M[cen]|N[dlo])\}|\\[dDsSwWfnrtv\W]|(?!\[:)[^\\])+"
)
# Even where case is ignored, no ASCII literal matches beyond the Kelvin sign, U+212A.
_PAST_ASCII_CASES = 0x212B


@functools.cache
def _all_characters() -> str:
    return unicode.text_of(np.arange(unicode.CODE_POINTS))


def _runs(atom: str, flags: int, text: str) -> list[tuple[int, int]]:
    return [(run.start(), run.end() - 1) for run in regex.finditer(f"(?:{atom})++", text, flags)]


def _matches(atom: str, flags: int, points: npt.NDArray[Any]) -> unicode.Mask:
    return unicode.mask_of(_runs(atom, flags, unicode.text_of(points)))[: len(points)]


@functools.cache
def disputed() -> tuple[npt.NDArray[Any], npt.NDArray[Any]]:
    """The code points whose category `regex` gives otherwise than 16.0, and their stand-ins."""
    names = unicode.category_names()
    pinned = unicode.category_indices()
    installed = np.empty_like(pinned)
    for run in regex.finditer("|".join(rf"(\p{{{name}}}++)" for name in names), _all_characters()):
        installed[run.start() : run.end()] = (run.lastindex or 0) - 1
    points = np.flatnonzero(installed != pinned)
    stand_ins = points.copy()
    for category in set(pinned[points].tolist()):
        agreed = np.flatnonzero((pinned == category) & (installed == category))
        members = pinned[points] == category
        stand_ins[members] = agreed.take(np.searchsorted(agreed, points[members]), mode="clip")
    return points, stand_ins


def _pinned_on_disputed(atom: str, flags: int) -> unicode.Mask:
    points, stand_ins = disputed()

    def spelled_out(found: Any) -> str:
        if not found[1] or found[0] == atom == f"[:{atom[2:-2]}:]":
            return str(found[0])
        # NUL, which is never disputed, keeps the class from being empty.
        body = body_of(np.append(points[_matches(f"[{found[1]}]", flags, stand_ins)], 0))
        return body if atom.startswith("[") else f"[{body}]"

    return _matches(_PROPERTY_OR_ESCAPE.sub(spelled_out, atom), flags, points)


def _named(name: str) -> unicode.Mask:
    """The members of a property in a plain class."""
    match name[1].lower():
        case "s":
            mask = unicode.whitespace()
        case "w":
            mask = unicode.word_characters()
        case letter:
            mask = unicode.category("Nd" if letter == "d" else name[3:-1])
    return ~mask if name[1].isupper() else mask


def _plain_members(atom: str, flags: int) -> unicode.Mask:
    """Read properties from the pinned table, which spares `regex` a pass over every character."""
    names = [found[1] for found in _PROPERTY_OR_ESCAPE.finditer(atom) if found[1]]
    # The surrogates hold a property's place, and are not among the characters tried.
    literals = _PROPERTY_OR_ESCAPE.sub(lambda found: r"\p{Cs}" if found[1] else found[0], atom)
    tried = _matches(literals, flags, np.arange(_PAST_ASCII_CASES + 1))
    mask = np.full(unicode.CODE_POINTS, tried[-1])
    mask[: len(tried)] = tried
    for name in names:
        mask = mask & ~_named(name) if atom.startswith("[^") else mask | _named(name)
    return mask


@functools.lru_cache(maxsize=1024)
def _ranges(atom: str, flags: int) -> list[tuple[int, int]]:
    ignores_case, has_property = flags & regex.IGNORECASE, regex.search(PROPERTY, atom)
    if len(atom) == 1 and atom != "." and not ignores_case:
        return [(ord(atom), ord(atom))]
    if atom.isascii() and _PLAIN.fullmatch(atom) and not (ignores_case and has_property):
        return unicode.ranges_of(_plain_members(atom, flags))
    mask = unicode.mask_of(_runs(atom, flags, _all_characters()))
    if has_property:
        mask[disputed()[0]] = _pinned_on_disputed(atom, flags)
    return unicode.ranges_of(mask)


def members(atom: str, flags: int = 0) -> unicode.Mask:
    """The characters that a pattern for one character matches."""
    return unicode.mask_of(_ranges(atom, flags))


def differences(atom: str, flags: int) -> tuple[npt.NDArray[Any], npt.NDArray[Any]]:
    """The code points that only `regex` puts in a class, and those that only Unicode 16.0 does."""
    points = disputed()[0]
    pinned, installed = _pinned_on_disputed(atom, flags), _matches(atom, flags, points)
    return points[installed & ~pinned], points[pinned & ~installed]


def mask_at(points: npt.NDArray[Any]) -> unicode.Mask:
    mask = np.zeros(unicode.CODE_POINTS, np.bool_)
    mask[points] = True
    return mask


def body_of(points: npt.NDArray[Any]) -> str:
    """The code points as a pattern spells them between square brackets."""
    return unicode.class_body(unicode.ranges_of(mask_at(points)))
