"""A tokenizer's idle workspaces."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bpetok.engine.encoding import Encoding
from bpetok.engine.workspace import Plan, Workspace
from bpetok.kernels.recall import refill
from bpetok.kernels.short import Door, encode_at_door, encode_to_array
from bpetok.kernels.strings import measure_strings
from bpetok.native import I32
from bpetok.native.builtin import PYTHON, as_builtin
from bpetok.native.structs import address_of


class Pool:
    """Lends each thread a workspace of its own, without a lock.

    One that is idle and set to the usual plan also stands at the *door*, where `encode_at_door`
    uses it for the length of a call that holds the GIL. Taking any workspace shuts the door first.
    """

    def __init__(self, encoding: Encoding, usual_plan: Plan) -> None:
        self._encoding, self.usual_plan = encoding, usual_plan
        # Only a growing cache needs these, but it should not stop to compile them in mid-stream.
        _ = refill.raw, measure_strings.raw
        self._idle: list[Workspace] = []
        self._at_door: Workspace | None = None
        cell = np.zeros(1, np.int64)
        self._door = Door(
            encode=encode_to_array.address, python=PYTHON, cell=cell, cell_address=address_of(cell)
        )
        self.encode_at_door: Callable[[Any], I32 | None] = as_builtin(encode_at_door, self._door)

    def take(self, plan: Plan) -> Workspace:
        """A workspace that follows the plan. One that an exception interrupts is not put back."""
        try:
            space = self._idle.pop()
        except IndexError:
            return Workspace(self._encoding, plan)
        finally:
            self._door.work = 0
        if self._encoding.meets_unknown and space.failed:
            return self.take(plan)
        if space.plan is not plan:
            space.adopt(plan)
        return space

    def clear(self) -> None:
        """Free the idle workspaces, with their caches."""
        self._door.work, self._at_door = 0, None
        self._idle.clear()

    def put_back(self, space: Workspace) -> None:
        if space.plan is self.usual_plan:
            self._at_door = space  # the door holds only an address
            self._door.work = space.address
        self._idle.append(space)
