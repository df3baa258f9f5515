"""Make and enlarge the tables that map words to codes."""

import numpy as np

from bpetok.engine.tables import Strings, scattered_zeros
from bpetok.kernels.cache import BUCKET, KEY_MASKS, Cache
from bpetok.kernels.recall import plant, refill
from bpetok.native import I32, I64

ARENA_CELLS_PER_BUCKET = 8
MOST_SEED_BUCKETS = 2**17


def new_cache(buckets: int, arena_cells: int = ARENA_CELLS_PER_BUCKET) -> Cache:
    """An empty cache. The number of buckets is a power of two."""
    return Cache(
        buckets=scattered_zeros(buckets * BUCKET, np.int64),
        shift=33 - buckets.bit_length(),
        masks=KEY_MASKS,
        arena=np.empty(buckets * arena_cells, np.int32),
        generation=-1,
    )


def enlarged(old: Cache, buckets: int) -> Cache:
    new = new_cache(buckets)
    refill(new, old.buckets)
    new.arena[: old.arena_end] = old.arena[: old.arena_end]
    new.arena_end, new.generation, new.round = old.arena_end, old.generation, old.round
    return new


def seeds_of(tokens: Strings, positions: I64, codes: I32) -> Cache:
    """A table of these tokens, which all threads share and none writes to."""
    buckets = min(2 << (len(positions) * 3 // 8).bit_length(), MOST_SEED_BUCKETS)
    seeds = new_cache(buckets, arena_cells=0)
    plant(seeds, *tokens, positions, codes)
    return seeds
