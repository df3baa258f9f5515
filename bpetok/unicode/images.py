"""Tables from characters to the strings that replace them, in arrays and so quick to combine."""

from collections.abc import Mapping
from typing import NamedTuple, Self, TypeAlias

import numpy as np
import numpy.typing as npt

from bpetok import unicode

Points: TypeAlias = npt.NDArray[np.uint32]
Places: TypeAlias = npt.NDArray[np.intp]


class Images(NamedTuple):
    """The character `points[i]` becomes the next `lengths[i]` characters of `text`."""

    points: Places  # in ascending order
    lengths: Places
    text: Points

    @classmethod
    def of(cls, table: Mapping[int, str]) -> Self:
        points = sorted(table)
        images = [table[point] for point in points]
        lengths = np.fromiter(map(len, images), np.intp)
        return cls(np.array(points, np.intp), lengths, unicode.code_points("".join(images)))

    @classmethod
    def alike(cls, points: Places, rows: npt.NDArray[np.integer]) -> Self:
        """Images of one length, with a row for each point or one row for all."""
        rows = np.broadcast_to(rows, (len(points), rows.shape[-1]))
        return cls(points, np.full(len(points), rows.shape[1]), rows.astype(np.uint32).ravel())

    @property
    def starts(self) -> Places:
        return np.cumsum(self.lengths) - self.lengths

    def apply(self, text: Points) -> tuple[Points, Places]:
        """The text with its characters replaced, and for each new one, the place of its source."""
        places = np.flatnonzero(unicode.mask_of_points(self.points)[text])
        entries = np.searchsorted(self.points, text[places])
        lengths, counts = self.lengths[entries], np.ones(len(text), np.intp)
        counts[places] = lengths
        sources = np.repeat(np.arange(len(text)), counts)
        new = text[sources]
        written = places_of_runs(np.cumsum(counts)[places] - lengths, lengths)
        new[written] = self.text[places_of_runs(self.starts[entries], lengths)]
        return new, sources


def places_of_runs(starts: Places, lengths: Places) -> Places:
    """The places of these runs, end to end."""
    places: Places = np.repeat(starts + lengths - np.cumsum(lengths), lengths)
    places += np.arange(len(places))
    return places
