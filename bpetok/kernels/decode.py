"""Codes to bytes."""

from bpetok.kernels.slots import LONG, SLOT_BYTES, TAG, Slots, long_string
from bpetok.kernels.utf8 import NO_ROOM
from bpetok.limits import MAX_CODE
from bpetok.native import I32, I64, U8, Struct, inline, kernel
from bpetok.native.builtin import Python, codes_in, decline, is_codes, items_in, type_of
from bpetok.native.primitives import call, copy, copy16, likely, part, prefetch

UNUSED = 0xFE  # the tag of a code that no token has
BAD_CODE = -2
AHEAD = 48


@inline
def _copy_short(
    slots: U8, codes: I32, index: int, stop: int, data: U8, size: int, ahead: int
) -> tuple[int, int]:
    """Copy tokens for as long as each fits its slot. Returns the next index and the new size."""
    while index < stop:
        slot = (codes[index] & 0xFFFF_FFFF) * SLOT_BYTES
        if not likely(slot < len(slots)):
            break
        length = slots[slot + TAG]
        if not likely(length < UNUSED):
            break
        if ahead:
            prefetch(slots, codes[index + ahead] * SLOT_BYTES)
        copy16(data, size, slots, slot)
        size += length
        index += 1
    return index, size


@kernel
def decode_codes(table: Slots, codes: I32, data: U8) -> int:
    """Write the tokens' bytes. Returns their length, NO_ROOM or BAD_CODE."""
    slots = table.slots
    spare = len(data) - SLOT_BYTES * len(codes)
    if spare < 0:
        return NO_ROOM
    index = size = 0
    while index < len(codes):
        index, size = _copy_short(slots, codes, index, len(codes) - AHEAD, data, size, AHEAD)
        index, size = _copy_short(slots, codes, index, len(codes), data, size, 0)
        if index < len(codes):
            slot = codes[index] * SLOT_BYTES
            if not 0 <= slot < len(slots) or slots[slot + TAG] != LONG:
                return BAD_CODE
            start, length = long_string(slots, slot)
            index += 1
            if size + length > spare + SLOT_BYTES * index:
                return NO_ROOM
            copy(data, size, table.overflow, start, length)
            size += length
    return size


@kernel
def decode_rows(table: Slots, codes: I32, bounds: I64, data: U8, ends: I64) -> int:
    """As `decode_codes`, for rows of `codes`. Also writes where each row's bytes end."""
    size = 0
    for row in range(len(ends)):
        length = decode_codes(
            table, part(codes, bounds[row], bounds[row + 1]), part(data, size, len(data))
        )
        if length < 0:
            return length
        size += length
        ends[row] = size
    return size


class QuickDecoding(Struct):
    table: Slots
    codes: I32  # room for a list's codes
    data: U8
    data_address: int
    python: Python
    list_type: int
    int_type: int
    errors: int  # the address of the C string "replace", or 0 for bytes


@kernel
def decode_at_once(quick: QuickDecoding, given: int) -> int:
    """As a built-in function: what a list of ints or a flat int32 array decodes to, or None."""
    python, codes = quick.python, quick.codes
    if type_of(given) == quick.list_type and len(items_in(given)) <= len(codes):
        items = items_in(given)
        for index in range(len(items)):
            code = (
                call(python.PyLong_AsSsize_t, items[index])
                if type_of(items[index]) == quick.int_type
                else -1
            )
            if not 0 <= code <= MAX_CODE:
                call(python.PyErr_Clear)
                return decline(python)
            codes[index] = code
        codes = part(codes, 0, len(items))
    elif is_codes(python, given):
        codes = codes_in(given)
    else:
        return decline(python)
    size = decode_codes(quick.table, codes, quick.data)
    if size < 0:
        return decline(python)
    if not quick.errors:
        return call(python.PyBytes_FromStringAndSize, quick.data_address, size)
    return call(python.PyUnicode_DecodeUTF8, quick.data_address, size, quick.errors)
