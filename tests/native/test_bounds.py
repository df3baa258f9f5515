import pytest

from tests.native.processes import AS_A_KERNEL_MODULE, start

READ_TWO_PLACES = """
import numpy as np
from bpetok.native import I32, kernel

@kernel
def read(values: I32, place: int) -> int:
    return values[place]

values = np.arange(4, dtype=np.int32)[:3]
for place in (2, 3):
    print(read(values, place), flush=True)
"""


@pytest.mark.slow
def test_with_bounds_checks_on_a_read_past_the_end_stops_the_process(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    process = start(
        AS_A_KERNEL_MODULE + READ_TWO_PLACES, NUMBA_BOUNDSCHECK=1, BPETOK_CACHE_DIR=tmp_path
    )
    output, errors = process.communicate(timeout=900)
    assert output.split() == ["2"]
    assert "index out of bounds" in errors
