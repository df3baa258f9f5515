"""Run a chain of steps that each copy a text with changes: normalizers, folds and added tokens.

A step is a kernel `(settings, source, target, scratch)` that returns the target's size. Markers
pass through every step, and end the stretch of text that it looks at.
"""

from bpetok.kernels.utf8 import NO_ROOM, PADDING, Text
from bpetok.native import I32, I64, U8, U16, Struct, inline, kernel
from bpetok.native.primitives import call, copy

# A step that stands for several returns this for a text that needs those, one by one.
DECLINED = -2
# A chain has a row for each step: its kernel, its settings, and how many steps it stands for.
ROW = 3


class Scratch(Struct):
    text: Text
    flags: U8
    hints: U16
    leads: I32
    lead_points: I32
    points: I64


@inline
def keep(target: Text, size: int, source: Text, start: int, stop: int) -> int:
    """Append a stretch of the source. Returns the new size; NO_ROOM stays NO_ROOM."""
    if size == NO_ROOM or size + stop - start > len(target.data) - PADDING:
        return NO_ROOM
    copy(target.data, size, source.data, start, stop - start)
    if source.traced:
        copy(target.origins, size, source.origins, start, stop - start)
    return size + stop - start


@inline
def set_origins(target: Text, start: int, stop: int, origin: int) -> None:
    for at in range(start, stop):
        target.origins[at] = origin


@kernel
def rewrite(chain: I64, text: Text, scratch: Scratch) -> int:
    """Apply a chain to a text, in place. Returns 0 or NO_ROOM."""
    source, target = text, scratch.text
    target.traced, target.continues = text.traced, text.continues
    row, swapped = 0, False
    while row < len(chain):
        if not chain[row]:
            return NO_ROOM  # Python supplies the kernel as it makes room
        size = call(chain[row], chain[row + 1], source, target, scratch)
        if size == NO_ROOM:
            return NO_ROOM
        if size != DECLINED:
            target.size = size
            source, target, swapped = target, source, not swapped
            row += ROW * chain[row + 2]
        row += ROW
    if swapped:
        text.size = keep(text, 0, source, 0, source.size)
    return 0
