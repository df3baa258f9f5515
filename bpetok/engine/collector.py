"""Join the results of a batch's tasks, in order, as threads finish them."""

import threading

import numpy as np

from bpetok.engine.batch import Batch, Task
from bpetok.engine.scanner import BYTES_PER_CHARACTER
from bpetok.engine.workspace import Encoded, Piece, Plan
from bpetok.kernels.scan import BLOCK_CHARACTERS
from bpetok.native import I32

# The output is sized from the codes that are expected. To enlarge it may take a copy.
MARGIN = 1.15
# The kernel starts on a block only if there is room for a code for each of its bytes.
SLACK = BYTES_PER_CHARACTER * BLOCK_CHARACTERS


class Collector:
    def __init__(self, batch: Batch, plan: Plan, keeps_codes: bool, expected: int) -> None:
        """`expected` is about how many codes there will be, or 0 to judge by the first task."""
        self._expected = expected
        self._batch, self._keeps_codes, self._traced = batch, keeps_codes, plan.traced
        self._values, self._spans = np.empty(0, np.int32), np.empty((0, 2), np.int64)
        self._offsets = np.zeros(len(batch.texts) + 1, np.int64)
        self._size = 0
        self._lock = threading.Lock()
        self._turn = 0
        self._early: dict[int, tuple[Task, Piece]] = {}

    def free_room(self) -> I32:
        """Where the next piece's codes belong. NumPy skips the copy of codes that are there."""
        if not len(self._values):
            self._allocate(int(self._expected * MARGIN) + SLACK)
        return self._values[self._size :]

    def add(self, number: int, task: Task, piece: Piece) -> None:
        """Take a piece, whose buffers are free again on return."""
        if number != self._turn:
            piece = Piece(piece.codes.copy(), piece.text_ends.copy(), piece.spans.copy())
        with self._lock:
            self._early[number] = task, piece
            while self._turn in self._early:
                self._append(*self._early.pop(self._turn))
                self._turn += 1

    def _append(self, task: Task, piece: Piece) -> None:
        start, end = self._size, self._size + len(piece.codes)
        texts = slice(task.first + 1, task.first + 1 + len(piece.text_ends))
        np.add(piece.text_ends, start, out=self._offsets[texts])
        self._size = end
        if not self._keeps_codes:
            return
        if end > len(self._values):
            self._make_room(end, self._batch.progress(task))
        self._values[start:end] = piece.codes
        if self._traced:
            self._spans[start:end] = piece.spans

    def _make_room(self, needed: int, progress: float) -> None:
        expected = self._expected if needed < self._expected else needed / progress
        size = needed if progress == 1 else int(expected * MARGIN)
        if len(self._values):
            self._resize(size)
        else:
            self._allocate(size)

    def _allocate(self, size: int) -> None:
        self._values = np.empty(size, np.int32)
        self._spans = np.empty((size * self._traced, 2), np.int64)

    def _resize(self, size: int) -> None:
        # In place: no view of either array is used after this.
        self._values.resize(size * self._keeps_codes, refcheck=False)
        self._spans.resize((size * self._traced, 2), refcheck=False)

    def result(self) -> Encoded:
        self._resize(int(self._offsets[-1]))
        return Encoded(self._values, self._offsets, self._spans)
