import pickle
from collections.abc import Sequence

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bpetok import BpetokError, Ragged

ROWS = [[7, 8], [], [9], [10, 11]]
RAGGED = Ragged([7, 8, 9, 10, 11], [0, 2, 2, 3, 5])


def test_rows_are_views_of_the_values():
    assert isinstance(RAGGED, Sequence)
    assert [row.tolist() for row in RAGGED] == RAGGED.tolist() == ROWS
    assert (len(RAGGED), RAGGED.lengths.tolist()) == (4, [2, 0, 1, 2])
    assert (RAGGED[np.int64(2)].tolist(), RAGGED[-1].tolist()) == ([9], [10, 11])
    assert np.shares_memory(RAGGED[0], RAGGED.values)
    assert repr(RAGGED) == "Ragged([[7, 8], [], [9], [10, 11]])"


@given(st.slices(5))
def test_slices_are_those_of_a_list(chosen):
    assert RAGGED[chosen].tolist() == ROWS[chosen]


@pytest.mark.parametrize("row", [4, -5])
def test_a_row_that_does_not_exist(row):
    with pytest.raises(IndexError, match=str(row)):
        RAGGED[row]


def test_pickling_and_equality():
    assert pickle.loads(pickle.dumps(RAGGED)) == RAGGED
    assert Ragged(RAGGED.values, [0, 1, 2, 3, 5]) != RAGGED


@pytest.mark.parametrize(
    "offsets", [[], [1, 2], [0, 3], [0, 1], [0, 2, 1, 2], [0.0, 2.0], [[0, 2]]]
)
def test_offsets_must_rise_from_zero_to_the_length(offsets):
    with pytest.raises(BpetokError, match="offsets"):
        Ragged([7, 8], offsets)


def test_offsets_that_were_changed_never_reach_a_kernel(vowels):
    rows = vowels.encode(["a", "b"] * 100)
    rows.offsets[1] = 10**9
    with pytest.raises(BpetokError, match="offsets"):
        vowels.decode(rows)
