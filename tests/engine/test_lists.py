import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bpetok import Ragged
from bpetok.engine.lists import SHARED_CODES, as_list

EDGES = [-(2**31), -1, 0, 256, 257, SHARED_CODES - 1, SHARED_CODES, 2**31 - 1]


@given(st.lists(st.sampled_from(EDGES) | st.integers(-(2**31), 2**31 - 1)))
def test_any_codes_come_back_as_plain_ints(codes):
    listed = as_list(np.array(codes, np.int32))
    assert listed == codes
    assert all(type(code) is int for code in listed)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (np.array([300, 301, 302], np.int32)[::2], [300, 302]),
        (np.array([300, 301], np.int32)[::-1], [301, 300]),
        (np.array([300, 301], ">i4"), [300, 301]),
        (np.array([2**32 - 1], np.uint32), [2**32 - 1]),
        (np.array([[300], [301]], np.int32), [[300], [301]]),
        (np.ma.array([300, 301], np.int32, mask=[0, 1]), [300, None]),
    ],
)
def test_other_kinds_of_array(values, expected):
    assert as_list(values) == expected


def test_a_list_holds_one_reference_for_each_place():
    (shared,) = as_list(np.array([70_001], np.int32))
    before = sys.getrefcount(shared)
    listed = as_list(np.full(50, 70_001, np.int32))
    assert sys.getrefcount(shared) == before + 50
    del listed
    assert sys.getrefcount(shared) == before


def test_a_code_that_is_not_shared_is_not_kept():
    listed, control = as_list(np.array([2**30], np.int32)), [int(str(2**30))]
    counts = sys.getrefcount(listed[0]), sys.getrefcount(control[0])
    assert counts[0] == counts[1]


@pytest.mark.parametrize("length", [5, 500])
def test_a_large_ragged_lists_its_rows_with_shared_ints(length):
    rows = [list(range(1000, 1000 + length))] * (10_000 // length)
    listed = Ragged(np.array(rows, np.int32).ravel(), np.arange(0, 10_001, length)).tolist()
    assert listed == rows
    assert listed[0][0] is listed[-1][0]
