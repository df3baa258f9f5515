"""Arrays of codes as lists, in less time and memory than `tolist()` takes."""

import functools
from typing import Any

import numpy as np
import numpy.typing as npt

from bpetok.kernels.lists import SharedInts, list_at_once
from bpetok.native.builtin import PYTHON, as_builtin

SHARED_CODES = 2**18  # covers the vocabularies in common use

_shared = SharedInts(python=PYTHON, by_value=np.zeros(SHARED_CODES, np.int64))
_lister = functools.cache(lambda: as_builtin(list_at_once, _shared))


def as_list(values: npt.NDArray[Any]) -> list[Any]:
    """What `values.tolist()` gives."""
    listed: list[Any] = _lister()(values) or values.tolist()
    return listed
