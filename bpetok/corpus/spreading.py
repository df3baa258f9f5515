"""Running a job on each item in turn: here, on a few threads, or on an executor's workers."""

import functools
import os
import pickle
import sys
import threading
import zlib
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any, TypeVar

from bpetok.corpus.files import InputFile, check_no_pipes
from bpetok.errors import wrong_type

Item = TypeVar("Item")
Result = TypeVar("Result")

# Tasks submitted and not yet collected. It bounds the results and job copies that wait in memory.
MAX_PENDING = 256
QUEUED = 3  # items for each helping thread

_unpacking = threading.Lock()


def check_executor(executor: Any, files: Iterable[InputFile] = ()) -> None:
    """Refuse what is not an executor, and input files that its workers could not read."""
    if executor is None:
        return
    if hasattr(executor, "get_executor") or not hasattr(executor, "submit"):
        raise wrong_type(
            "executor", executor, "a concurrent.futures.Executor (for Dask, client.get_executor())"
        )
    check_no_pipes(files, "Workers open the input themselves")


def spread(
    job: Callable[[Item], Result],
    items: Iterable[Item],
    executor: Executor | None,
) -> Generator[Result, None, None]:
    """Yield `job(item)` for each item, in order. Closing the generator cancels what is left.

    A worker process unpickles the job once and keeps it, with whatever the job has compiled. A
    cluster may run an item again after losing a worker, so that must be harmless.
    """
    if executor is None:
        yield from map(job, items)
        return
    portable = _PortableJob(job)
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            if len(pending) == MAX_PENDING:
                yield pending.popleft().result()
            # Bound into the function, the item is safe from Dask's search of arguments for tasks.
            pending.append(executor.submit(functools.partial(portable.run, item)))
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def with_helpers(
    job: Callable[[Item], Result], items: Iterable[Item], helpers: int
) -> Generator[Result, None, None]:
    """Yield `job(item)` for each item, in order, from this thread and some more.

    This thread takes an item whenever the helpers have enough. If it only waited for them, there
    would be more threads than processors, and each would often stop while it holds the GIL.
    """
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(max(helpers, 1), "bpetok") as pool:
        for item in items:
            if sum(not future.done() for future in pending) < QUEUED * helpers:
                pending.append(pool.submit(job, item))
            else:
                pending.append(_done_here(job, item))
            while pending and (pending[0].done() or len(pending) > 2 * QUEUED * helpers):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _done_here(job: Callable[[Item], Result], item: Item) -> Future[Result]:
    """A failure waits for its turn, so that the first item to fail is the one reported."""
    future: Future[Result] = Future()
    try:
        future.set_result(job(item))
    except Exception as error:
        future.set_exception(error)
    return future


class _PortableJob:
    """A job that threads share as it is, and that is pickled only once for other processes."""

    def __init__(self, job: Callable[[Any], Any]) -> None:
        self._job: Callable[[Any], Any] | None = job
        self._packed = b""
        # Dask takes equal tasks for one, and would answer a second run with the first's results.
        self._run = os.urandom(8)

    def __getstate__(self) -> dict[str, Any]:
        if not self._packed:
            # Dask brings cloudpickle, which can also send lambdas and a notebook's functions.
            self._packed = zlib.compress(sys.modules.get("cloudpickle", pickle).dumps(self._job), 1)
        return {**vars(self), "_job": None}

    def run(self, item: Any) -> Any:
        with _unpacking:
            job = self._job or _unpack(self._packed)
        return job(item)


@functools.lru_cache(maxsize=2)
def _unpack(packed: bytes) -> Any:
    return pickle.loads(zlib.decompress(packed))
