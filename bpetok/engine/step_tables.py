"""Derive the tables of splitters and rewriting steps from Unicode's data.

This is slow beside a start, and needs `regex` and `unicodedata2`, so the results are kept in the
cache folder and those packages are imported only here.
"""

import numpy as np

from bpetok import unicode
from bpetok.engine.tables import Strings, slot_rows
from bpetok.errors import BpetokError, quoted
from bpetok.kernels import normalize, replace
from bpetok.kernels.slots import SLOT_BYTES, TAG
from bpetok.model.components import Isolate, Lowercase, NormalForm, Normalizer, Replace
from bpetok.native import I64, U8
from bpetok.storage import Arrays
from bpetok.unicode.images import Images, Places

# A larger class is replaced by an automaton, whose table does not grow with it.
MAX_MAPPED_CHARACTERS = 300_000


def _ranges(mask: unicode.Mask) -> I64:
    return np.array(unicode.ranges_of(mask), np.int64).reshape(-1, 2)


def splitter(steps: tuple[tuple[str, str, bool], ...]) -> Arrays:
    """The automata for a chain of splits; only "compiled" if they are outside the subset."""
    from bpetok.patterns.automaton import compile_splits

    return compile_splits(steps) or {"compiled": np.array(False)}


def kinds(_: None) -> Arrays:
    spaces = unicode.whitespace()
    bits = spaces * np.uint8(replace.IS_SPACE) | unicode.word_characters() * np.uint8(
        replace.IS_WORD
    )
    return {"kinds": unicode.trimmed(bits), "whitespace": _ranges(spaces)}


def matcher(pattern: str) -> Arrays:
    """The automata that find a pattern; only "unsettled" if a character map can do its work."""
    from bpetok.patterns import automaton, classes, syntax

    members = automaton.single_class(pattern)
    if members is not None and members.sum() <= MAX_MAPPED_CHARACTERS:
        return {"unsettled": _ranges(members)}
    tables = automaton.compile_splits([(pattern, "removed", False)])
    if tables is None:
        raise BpetokError(
            f"A normalizer cannot replace the pattern {quoted(pattern)}: it must take at least "
            "one character, look behind within a bound, and have no back-reference."
        )
    atoms = syntax.atoms_of(syntax.parse(pattern))
    looked_at = np.any([classes.members(atom.source, atom.flags) for atom in set(atoms)], axis=0)
    return {**tables, "unsettled": _ranges(looked_at)}


def _images(normalizer: Normalizer) -> Images:
    if isinstance(normalizer, Lowercase):
        return Images.of(unicode.lowercase())
    if isinstance(normalizer, NormalForm):
        from bpetok.unicode.normal_forms import decompositions

        return decompositions(normalizer.form)
    from bpetok.patterns.automaton import single_class

    assert isinstance(normalizer, Replace | Isolate)
    members = single_class(normalizer.regex)
    if members is None:
        raise BpetokError(f"The pattern {quoted(normalizer.regex)} must be a single class.")
    points = np.flatnonzero(members & ~unicode.category("Cs"))
    if isinstance(normalizer, Isolate):
        spaces = np.full_like(points, ord(" "))
        return Images.alike(points, np.column_stack([spaces, points, spaces]))
    return Images.alike(points, unicode.code_points(normalizer.content))


def _combined(normalizers: tuple[Normalizer, ...]) -> tuple[Images, Places]:
    """What the normalizers in turn make of ASCII and of all that they touch.

    With it come the characters whose image has a mark that a normal form may move.
    """
    tables, marks = list(map(_images, normalizers)), None
    touched = unicode.mask_of_points(np.concatenate([range(128), *(t.points for t in tables)]))
    if any(isinstance(normalizer, NormalForm) for normalizer in normalizers):
        from bpetok.unicode.normal_forms import combining_classes

        touched |= (marks := combining_classes() != 0)
    points = np.flatnonzero(touched)
    text, owners, moves = (
        points.astype(np.uint32),
        np.arange(len(points)),
        np.zeros(len(points), bool),
    )
    for normalizer, table in zip(normalizers, tables, strict=True):
        text, sources = table.apply(text)
        owners, moves = owners[sources], moves[sources]
        if marks is not None and isinstance(normalizer, NormalForm):
            moves |= marks[text]
    lengths = np.bincount(owners, minlength=len(points))
    return Images(points, lengths, text), points[owners[moves]]


def _paged(points: Places, rows: U8) -> Arrays:
    """The slots of these characters, in pages. Equal pages are kept once."""
    own = np.flatnonzero(np.bincount(points // replace.PAGE))
    pages = np.full(unicode.CODE_POINTS // replace.PAGE, len(own))
    pages[own] = range(len(own))
    slots = np.zeros((len(own) + 1, replace.PAGE, SLOT_BYTES), np.uint8)
    slots[:, :, TAG] = replace.SAME
    slots[pages[points // replace.PAGE], points % replace.PAGE] = rows
    distinct: dict[bytes, int] = {}
    numbers = [distinct.setdefault(page.tobytes(), len(distinct)) for page in slots]
    return {
        "pages": np.array(numbers, np.uint16)[pages],
        "slots": np.frombuffer(b"".join(distinct), np.uint8),
    }


def character_map(normalizers: tuple[Normalizer, ...]) -> Arrays:
    """One table for a run of normalizers that each treat a character by itself."""
    images, declined = _combined(normalizers)
    points, starts = images.points, images.starts
    strings = Strings.in_utf8(images.text, np.append(starts, len(images.text)))
    rows = slot_rows(strings)
    rows[:, :TAG] *= np.arange(TAG, dtype=np.uint8) < rows[:, TAG:]  # or no two pages are equal
    overflow = strings.data if (rows[:, TAG] > TAG).any() else strings.data[:0]
    rows[np.searchsorted(points, declined), TAG] = replace.DECLINES
    singles = np.where(rows[:128, TAG] == 1, rows[:128, 0], np.uint8(0x80))
    changed = (images.lengths != 1) | (np.append(images.text, 0)[starts] != points)
    return {
        **_paged(points, rows),
        "singles": np.pad(singles, (0, 128), constant_values=0x80),
        "overflow": overflow,
        "unsettled": _ranges(unicode.mask_of_points(np.append(points[changed], declined))),
    }


def normal_form(name: str) -> Arrays:
    from bpetok.unicode import normal_forms

    orders, composes = normal_forms.combining_classes(), name.endswith("C")
    compositions = normal_forms.compositions() if composes else np.zeros((3, 0), np.int32)
    attaches = (orders != 0) | unicode.mask_of_points(compositions[1])
    images = normal_forms.decompositions(name[:-1] + "D")
    points, starts = images.points, images.starts
    attaches[points] |= attaches[images.text[starts]]
    changes = unicode.mask_of_points(points[normal_forms.changed_by(name, points)])
    entries = orders.astype(np.int32)
    entries[attaches] |= normalize.ATTACHES
    entries[changes] |= normalize.CHANGES
    # Each image follows its length. Place 0 says that any other character is one piece.
    pool = np.append(1, np.insert(images.text, starts, images.lengths))
    entries[points] |= starts + np.arange(1, len(points) + 1) << normalize.PLACE_SHIFT
    return {
        "entries": unicode.trimmed(entries),
        "decompositions": pool.astype(np.int32),
        "compositions": compositions,
        "unsettled": _ranges(attaches | changes),
    }
