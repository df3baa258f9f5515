"""Truncate texts and pairs, and put them in a template."""

from bpetok.native import I32, I64, inline, kernel

# The pool has the codes of the first texts, of the second ones, and of the special tokens. A slot
# of the template holds one of the two texts, or else the special token with this index.
FIRST, SECOND = -1, -2


@inline
def _shortened(first: int, second: int, budget: int) -> tuple[int, int]:
    """Cut the longer text first. Where both are cut, an odd place goes to the longer or second."""
    shorter = min(first, second, budget // 2)
    longer = min(max(first, second), budget - shorter)
    if first + second <= budget:
        return first, second
    return (longer, shorter) if first > second else (shorter, longer)


@kernel
def lay_out(
    slots: I64,
    budget: int,
    keeps_ends: int,
    firsts: I64,
    seconds: I64,
    offsets: I64,
    picks: I64,
    segments: I32,
) -> int:
    """List the places of the pool that make up each row, and return how many there are.

    A slot is what it holds, then its segment. `budget` is for both texts together. `firsts` and
    `seconds` are the texts' offsets; the second may be empty. With no room for picks, only the
    rows' offsets are worked out.
    """
    first_codes = firsts[len(firsts) - 1]
    text_codes = first_codes + (seconds[len(seconds) - 1] if len(seconds) else 0)
    offsets[0] = size = 0
    for row in range(len(firsts) - 1):
        whole_first = firsts[row + 1] - firsts[row]
        whole_second = seconds[row + 1] - seconds[row] if len(seconds) else 0
        first, second = _shortened(whole_first, whole_second, budget)
        for slot in range(0, len(slots), 2):
            start, count = text_codes + slots[slot], 1
            if slots[slot] == FIRST:
                start, count = firsts[row] + keeps_ends * (whole_first - first), first
            elif slots[slot] == SECOND:
                start = first_codes + seconds[row] + keeps_ends * (whole_second - second)
                count = second
            segment = slots[slot + 1]
            for place in range(count if len(picks) else 0):
                picks[size + place], segments[size + place] = start + place, segment
            size += count
        offsets[row + 1] = size
    return size
