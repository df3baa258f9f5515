"""Split with `regex` itself, for patterns that do not compile to automata."""

import functools
from typing import Any

import numpy as np
import numpy.typing as npt
import regex

from bpetok import unicode
from bpetok.errors import BpetokError, quoted
from bpetok.native import I64
from bpetok.patterns import classes
from bpetok.patterns.bimachine import STARTS_WORD
from bpetok.patterns.syntax import BRACKETS

# Match objects cost more than matching does, so `sub` marks the pieces and NumPy finds the marks.
# They become bytes that UTF-8 never uses: FD before a text, FE before a match, and FF after it.
_TEXT, _MATCH = 0xFD, 0xFE
_TEXT_MARK, _TEMPLATE = "\udcfd", "\udcfe\\g<0>\udcff"

_NESTED_BRACKETS = r"(?<set>\[\^?+\]?+(?:\\.|(?&set)|[^\]])*+\])"
_WORD_EDGES = {
    r"\b": r"(?:(?<=\w)(?!\w)|(?<!\w)(?=\w))",
    r"\B": r"(?:(?<=\w)(?=\w)|(?<!\w)(?!\w))",
}


def split_spans(
    data: bytes, starts: I64, ends: I64, pattern: str, behavior: str, invert: bool
) -> tuple[I64, I64]:
    """Cut these stretches of UTF-8 into words, and return where those start and end."""
    stretches = map(data.__getitem__, map(slice, starts.tolist(), ends.tolist()))
    lengths, matches, firsts = _pieces(list(map(bytes.decode, stretches)), pattern)
    if r"\K" in pattern and lengths.sum() != (ends - starts).sum():
        raise BpetokError(
            f"The pattern {quoted(pattern)} has matches that overlap. Keep \\K out of look-arounds."
        )
    # A stretch's first piece also steps over the bytes that lie between it and the one before.
    steps = lengths.copy()
    steps[firsts] += starts
    steps[firsts[1:]] -= ends[:-1]
    ends = steps.cumsum(out=steps)
    starts, matches = ends - lengths, matches != invert
    if behavior not in ("isolated", "removed"):
        opens = np.append(STARTS_WORD[behavior](np.roll(matches, 1), matches), True)
        opens[firsts] = True
        starts, ends = starts[opens[:-1]], ends[opens[1:]]
    is_word = (starts < ends) & ~matches if behavior == "removed" else starts < ends
    return starts[is_word], ends[is_word]


def _pieces(texts: list[str], pattern: str) -> tuple[I64, npt.NDArray[np.bool_], I64]:
    """The length in bytes of each match and gap, which are matches, and each text's first."""
    sub = _compiled_for(pattern, texts).sub
    # By default, `regex` gives up the GIL and takes it again for each match.
    marked = _TEXT_MARK.join(["", *(sub(_TEMPLATE, text, concurrent=False) for text in texts), ""])
    data = np.frombuffer(marked.encode(errors="surrogateescape"), np.uint8)
    marks = (data >= _TEXT).nonzero()[0]
    kinds, lengths = data[marks[:-1]], marks[1:] - marks[:-1] - 1
    matches = kinds == _MATCH
    # An empty gap is no piece. An empty match is one, and can keep its neighbours apart.
    pieces = np.logical_or(lengths, matches).nonzero()[0]
    return lengths[pieces], matches[pieces], pieces.searchsorted((kinds == _TEXT).nonzero()[0])


def _compiled_for(pattern: str, texts: list[str]) -> Any:
    """The pinned form is slower, so it runs only where Unicode's version could matter."""
    text = "".join(texts)
    if not text.isascii():
        points = unicode.code_points(text)
        if np.count_nonzero(_disputed().take(points)):
            pinned, differs = _pinned(pattern)
            if np.isin(points, differs).any():
                return pinned
    return _compiled(pattern)


@functools.cache
def _disputed() -> unicode.Mask:
    return classes.mask_at(classes.disputed()[0])


# The cache inside `regex.compile` takes longer to answer than a line takes to split.
_compiled = functools.lru_cache(maxsize=64)(regex.compile)


@functools.lru_cache(maxsize=64)
def _pinned(pattern: str) -> tuple[Any, I64]:
    """The pattern with the classes of Unicode 16.0, and the code points on which that tells."""
    flags = regex.compile(pattern).flags
    brackets = _NESTED_BRACKETS if flags & regex.VERSION1 else BRACKETS
    comments = r"#.*|" if flags & regex.VERBOSE else ""
    lexeme = regex.compile(rf"\(\?#[^)]*\)|{comments}(?s:{brackets}|{classes.PROPERTY}|\\.)")
    class_flags = flags & (regex.ASCII | regex.VERSION1)
    differing: set[int] = set()

    def pin(found: Any) -> str:
        atom: str = found[0]
        if atom in _WORD_EDGES and not flags & regex.WORD:
            return lexeme.sub(pin, _WORD_EDGES[atom])
        if atom[0] not in "[\\" or not regex.search(classes.PROPERTY, atom):
            return atom
        surplus, missing = classes.differences(atom, class_flags)
        differing.update(surplus.tolist(), missing.tolist())
        return f"(?:(?!{_class_of(surplus)}){atom}|{_class_of(missing)})"

    return regex.compile(lexeme.sub(pin, pattern)), np.fromiter(differing, np.int64)


def _class_of(points: I64) -> str:
    return f"[{classes.body_of(points)}]" if len(points) else "(?!)"
