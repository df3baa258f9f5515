"""What `unicodedata2` says about normalizing, for the characters that Unicode 16.0 assigns.

Unicode never changes these facts for an assigned character, so any newer release agrees.
"""

import functools

import numpy as np
import numpy.typing as npt
import unicodedata2

from bpetok import unicode
from bpetok.unicode.images import Images, Places

HANGUL_SYLLABLES = range(0xAC00, 0xD7A4)
HANGUL_ENDINGS = 28  # the syllables that differ only in their last consonant, or have none


def _normalized(form: str, points: Places) -> Images:
    """What a form makes of each character by itself. NUL keeps them apart, so one call does all."""
    spaced = np.zeros(2 * len(points), np.uint32)
    spaced[::2] = points
    text = unicode.code_points(unicodedata2.normalize(form, unicode.text_of(spaced)))
    return Images(points, np.diff(np.flatnonzero(text == 0), prepend=-1) - 1, text[text != 0])


def changed_by(form: str, points: Places) -> npt.NDArray[np.bool_]:
    """Whether a form changes each of these characters, where it stands alone."""
    images = _normalized(form, points)
    return np.asarray((images.lengths != 1) | (images.text[images.starts] != points))


@functools.cache
def decompositions(form: str) -> Images:
    """Each character that "NFD" or "NFKD" changes, and what it becomes."""
    points = np.flatnonzero(~unicode.category("C"))
    return _normalized(form, points[changed_by(form, points)])


@functools.cache
def combining_classes() -> npt.NDArray[np.uint8]:
    """By code point, the class by which a combining character is put in order, or 0."""
    marks = np.flatnonzero(unicode.category("M"))
    classes = np.zeros(unicode.CODE_POINTS, np.uint8)
    classes[marks] = list(map(unicodedata2.combining, unicode.text_of(marks)))
    return classes


def compositions() -> npt.NDArray[np.int32]:
    """Three rows: the pairs of code points that NFC joins, and what each makes."""
    images = decompositions("NFD")
    points, starts = images.points, images.starts
    # Hangul syllables are composed by rule, one letter at a time.
    ending = (points - HANGUL_SYLLABLES.start) % HANGUL_ENDINGS
    firsts = np.where(ending, points - ending, images.text[starts])
    rows = np.array([firsts, images.text[starts + images.lengths - 1], points], np.int32)
    is_composed = (points >= HANGUL_SYLLABLES.start) & (points < HANGUL_SYLLABLES.stop)
    others = np.flatnonzero(~is_composed)
    for place in others[~changed_by("NFC", points[others])].tolist():
        halves = unicodedata2.decomposition(chr(points[place])).split()
        rows[:2, place], is_composed[place] = [int(half, 16) for half in halves], True
    return rows[:, is_composed]


def has_accents(text: str) -> bool:
    """Whether stripping accents (NFD, less category Mn) would change the text."""
    points = unicode.code_points(text)
    known = unicode.text_of(points[unicode.assigned()[points]])
    return bool(
        unicode.category("Mn")[points].any() or unicodedata2.normalize("NFD", known) != known
    )
