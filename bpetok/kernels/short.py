"""Encode a little text in one call, without the setting up that Python does for a large batch."""

from bpetok.kernels.encode import Work, encode_blocks, open_output
from bpetok.kernels.scan import TEXT_STOP
from bpetok.kernels.strings import is_plain_string, length_of
from bpetok.native import I64, Struct, kernel
from bpetok.native.builtin import Python, decline, new_array
from bpetok.native.primitives import call, i64_at

NEEDS_CARE = -3
# A text of up to this many characters is done before releasing the GIL would help another thread.
SHORT_TEXT = 4096


@kernel
def encode_strings(work: Work, items: int, count: int, most: int) -> int:
    """Encode texts of at most `most` characters in all, each with its template.

    Returns their number of codes, or a negative status that leaves them to the general path.
    """
    scan, strings = work.scan, i64_at(items, count)
    if scan.rules.splits_in_python or not 0 < count < len(work.text_ends):
        return NEEDS_CARE
    for index in range(count):
        if not is_plain_string(strings[index], work.string_type):
            return NEEDS_CARE
        most -= length_of(strings[index])
    if most < 0 or max(work.word_cache.stored, work.part_cache.stored) > work.crowded_at:
        return NEEDS_CARE
    scan.items, scan.last, scan.stop = items, count - 1, TEXT_STOP
    scan.index = scan.start = scan.continues = 0
    status = open_output(work, 1) or encode_blocks(work)
    failed = work.chains.met_unknown & work.encoding.fails_on_unknown
    return status or (NEEDS_CARE if failed else int(work.text_ends[count - 1]))


class Door(Struct):
    """Lets a short text use an idle workspace without Python's help. The GIL is its lock."""

    work: int  # the address of a `Work` that no thread has taken, or 0
    encode: int  # the address of `encode_to_array`
    python: Python
    cell: I64  # holds the text, and then its number of codes
    cell_address: int


@kernel
def encode_at_door(door: Door, string: int) -> int:
    """As a built-in function: a text's codes, or None where that takes more than a kernel."""
    return call(door.encode, door.work, door, string) if door.work else decline(door.python)


@kernel
def encode_to_array(work: Work, door: Door, string: int) -> int:
    door.cell[0] = string
    door.cell[0] = count = encode_strings(work, door.cell_address, 1, SHORT_TEXT)
    if count < 0:
        return decline(door.python)
    return new_array(door.python, work.codes, door.cell_address)
