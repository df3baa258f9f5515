"""Codes to a Python list that shares one `int` for each value, where NumPy makes one per place."""

from bpetok.native import I64, Struct, kernel
from bpetok.native.builtin import Python, codes_in, decline, is_codes, items_in
from bpetok.native.primitives import call, likely


class SharedInts(Struct):
    python: Python
    by_value: I64  # the address of each `int` that has been needed, or 0; they are never freed


@kernel
def list_at_once(shared: SharedInts, given: int) -> int:
    """As a built-in function: a flat int32 array as a list, or None for any other object."""
    python, by_value = shared.python, shared.by_value
    if not is_codes(python, given):
        return decline(python)
    codes = codes_in(given)
    result = call(python.PyList_New, len(codes))
    if not result:
        return 0
    items = items_in(result)
    for index in range(len(codes)):
        code = codes[index]
        is_shared = 0 <= code < len(by_value)
        if likely(is_shared and by_value[code] != 0):
            items[index] = call(python.Py_NewRef, by_value[code])
            continue
        items[index] = call(python.PyLong_FromSsize_t, code)
        if not items[index]:
            call(python.Py_DecRef, result)
            return 0
        if is_shared:
            by_value[code] = call(python.Py_NewRef, items[index])
    return result
