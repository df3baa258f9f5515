"""The bytes of text that each token of a vocabulary covers."""

from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from bpetok import unicode
from bpetok.engine.tables import Strings
from bpetok.kernels.utf8 import PADDING
from bpetok.model.components import FALLBACK_BYTES
from bpetok.model.description import Model
from bpetok.native import I64
from bpetok.spelling import SPELLED_BYTES
from bpetok.unicode.images import places_of_runs


class Contents(NamedTuple):
    """By position in the vocabulary."""

    strings: Strings  # without the end-of-word marker
    widths: I64
    ends_word: npt.NDArray[np.bool_]
    # False for special and added tokens, and for entries outside a byte vocabulary's spelling.
    is_text: npt.NDArray[np.bool_]


def contents_of(model: Model) -> Contents:
    vocabulary, marker = model.vocabulary, model.end_of_word
    points, bounds = unicode.code_points(vocabulary.text), vocabulary.bounds
    lengths = np.diff(bounds)
    # A token that is only the marker is text, as in a word that spells the marker itself.
    ends_word = (lengths > len(marker)) & bool(marker)
    for place, character in enumerate(marker, -len(marker)):
        ends_word[ends_word] = points[bounds[1:][ends_word] + place] == ord(character)
    lengths -= ends_word * len(marker)
    raw = _fallback_bytes(model, lengths) if model.byte_fallback and not model.spelled else {}
    lengths[list(raw)] = 1  # keeps "<", one byte to overwrite
    if marker or raw:
        points = points[places_of_runs(bounds[:-1], lengths)]
        bounds = np.append(0, np.cumsum(lengths))
    is_text = model.is_ordinary & (lengths > 0)
    if model.spelled:
        spelled = SPELLED_BYTES.take(points, mode="clip")
        is_text[np.searchsorted(bounds, np.flatnonzero(spelled < 0), "right") - 1] = False
        strings = Strings(np.pad(spelled.astype(np.uint8), (0, PADDING)), bounds)
    else:
        strings = Strings.in_utf8(points, bounds)
        strings.data[strings.bounds[list(raw)]] = list(raw.values())
    return Contents(strings, np.diff(strings.bounds), ends_word, is_text)


def _fallback_bytes(model: Model, lengths: I64) -> dict[int, int]:
    """The position of each token such as "<0x41>", and its byte."""
    size, vocabulary = len("<0x41>"), model.vocabulary
    starts = vocabulary.bounds[:-1]
    alike = (lengths == size) & (unicode.code_points(vocabulary.text + " ")[starts] == ord("<"))
    stems = {position: vocabulary[position][:size] for position in np.flatnonzero(alike).tolist()}
    return {p: FALLBACK_BYTES[stem][0] for p, stem in stems.items() if stem in FALLBACK_BYTES}
