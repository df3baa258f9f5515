"""Clocks, memory gauges and new processes."""

import contextlib
import ctypes
import gc
import importlib
import multiprocessing
import os
import pkgutil
import platform
import re
import time
import tracemalloc
from collections import deque
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import bpetok
from bpetok.engine.threads import thread_count as processors

PROCESS = Path("/proc/self")
NO_RESIDENT_PEAK = "The resident peak is left out: it is measured only on Linux with glibc."


class Memory(NamedTuple):
    """MB that a call added."""

    allocated: float  # the peak of what Python and NumPy asked for, whether touched or not
    kept: float  # of that, what is still held on return, the result included
    resident: float | None  # the peak of touched pages, where the system tells


def timed(action, *arguments):
    """The seconds that a call takes, and its result."""
    start = time.perf_counter()
    result = action(*arguments)
    return time.perf_counter() - start, result


def each(function, items):
    """Call a function on each item, with no cost for a Python loop or for keeping results."""
    deque(map(function, items), maxlen=0)


def least(one_pass, passes, budget):
    """The best of this many passes, or of fewer once they have used the budget of seconds."""
    times = [one_pass()]
    while len(times) < passes and sum(times) < budget:
        times.append(one_pass())
    return min(times)


def gauged(action, *arguments):
    """The memory that a call takes, and its result. Kernels allocate nothing, so all is traced."""
    gc.collect()
    before = _restart_resident_peak()
    tracemalloc.start()
    result = action(*arguments)
    kept, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    resident = None if before is None else resident_peak() - before
    return Memory(peak / 1e6, kept / 1e6, resident), result


def _restart_resident_peak():
    try:
        # Freed pages that the allocator still holds would be used again without being counted.
        ctypes.CDLL("libc.so.6").malloc_trim(0)
        (PROCESS / "clear_refs").write_text("5")
        return resident_peak()
    except OSError:
        return None


def resident_peak():
    """This process's most resident MB so far. `getrusage` would count its parent's too."""
    with contextlib.suppress(OSError):
        if found := re.search(rb"VmHWM:\s*(\d+)", (PROCESS / "status").read_bytes()):
            return int(found[1]) * 1024 / 1e6
    return None


def load_kernels():
    """Compile or load every kernel now, since a short warm-up text does not reach them all."""
    # Imported here, so that a rival's pass does not wait for them.
    from bpetok import kernels
    from bpetok.native.kernel import Kernel

    for module in pkgutil.walk_packages(kernels.__path__, "bpetok.kernels."):
        for value in vars(importlib.import_module(module.name)).values():
            if isinstance(value, Kernel):
                assert value.address
    # The quick entry for short texts is compiled outside that package.
    bpetok.BpeTokenizer(["a"], []).encode("a")


def confine(threads):
    """Hold this process, and those that it starts, to a number of threads."""
    os.environ.update(BPETOK_THREADS=str(threads), RAYON_NUM_THREADS=str(threads))
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-threads:])


def in_new_process(threads, function, *arguments):
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, confine, (threads,)) as pool:
        return pool.submit(function, *arguments).result()


def machine():
    processor = platform.processor() or platform.machine()
    with contextlib.suppress(OSError):
        if found := re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()):
            processor = found[1]
    system = f"{platform.system()}, Python {platform.python_version()}"
    return f"{processor}, {processors()} processors, {system}"


def shown(value, style):
    """A table's cell."""
    return "-" if value is None else format(value, style)
