"""A pattern as a graph whose forks are ordered, as a backtracking engine would try them."""

import functools
from typing import NamedTuple, TypeAlias

import numpy as np
import numpy.typing as npt

from bpetok.patterns.syntax import (
    Ahead,
    Atom,
    Atomic,
    Behind,
    Choice,
    Node,
    Repeat,
    Series,
    UnsupportedError,
    matches_nothing,
)

MAX_STATES = 600

# What a state does at a character, where it does not take it and move to another state.
FAIL, FINISH = -2, -1


class Take(NamedTuple):
    atom: Atom
    then: int


class Fork(NamedTuple):
    first: int
    second: int


class Test(NamedTuple):
    """Go on only if whether `ahead` can finish from here is as wanted."""

    ahead: int
    wanted: bool
    then: int


class Recall(NamedTuple):
    """Go on only if whether the text so far ends in `atoms` is as wanted."""

    atoms: tuple[Atom, ...]
    wanted: bool
    then: int


State: TypeAlias = Take | Fork | Test | Recall | None  # None finishes a match


class Nfa:
    def __init__(self, tree: Node) -> None:
        self.matches_nothing = matches_nothing(tree)
        self.states: list[State] = [None]
        self.start = self._build(tree, then=0)
        # Only these states can be current between two characters.
        self.resting = sorted({state.then for state in self.states if isinstance(state, Take)})
        self.recalled = [state.atoms for state in self.states if isinstance(state, Recall)]
        if not self.resting:
            raise UnsupportedError

    def _add(self, state: State) -> int:
        if len(self.states) == MAX_STATES:
            raise UnsupportedError
        self.states.append(state)
        return len(self.states) - 1

    def _build(self, node: Node, then: int) -> int:
        match node:
            case Atom():
                return self._add(Take(node, then))
            case Ahead(item, wanted):
                return self._add(Test(self._build(item, then=0), wanted, then))
            case Behind(atoms, wanted):
                return self._add(Recall(atoms, wanted, then))
            case Atomic(item):
                return self._build_atomic(item, then)
            case Series(items):
                for item in reversed(items):
                    then = self._build(item, then)
                return then
            case Choice(options):
                *earlier, state = [self._build(option, then) for option in options]
                for option in reversed(earlier):
                    state = self._add(Fork(option, state))
                return state
            case Repeat():
                return self._build_repeat(node, then)

    def _build_atomic(self, item: Node, then: int) -> int:
        """Build the item twice: to finish by itself, and to go on.

        A fork may take its second way only if its twin could not finish by the first.
        """
        begin = len(self.states)
        self._build(item, then=0)
        middle = len(self.states)
        start = self._build(item, then)
        for index, twin in enumerate(self.states[begin:middle], middle):
            if isinstance(twin, Fork) and isinstance(fork := self.states[index], Fork):
                second = self._add(Test(twin.first, wanted=False, then=fork.second))
                self.states[index] = Fork(fork.first, second)
        return start

    def _build_repeat(self, repeat: Repeat, then: int) -> int:
        item, least, most = repeat.item, repeat.least, repeat.most

        def once_more(after: int) -> Fork:
            again = self._build(item, after)
            return Fork(then, again) if repeat.is_lazy else Fork(again, then)

        state = then
        if most is None:
            state = self._add(None)
            self.states[state] = once_more(state)
        for _ in range(least, most or 0):
            state = self._add(once_more(state))
        for _ in range(least):
            state = self._build(item, state)
        return state

    def moves(
        self,
        holds: dict[Atom, npt.NDArray[np.bool_]],
        can_finish: npt.NDArray[np.bool_],
        endings: set[tuple[Atom, ...]],
    ) -> npt.NDArray[np.int16]:
        """What each resting state, and last the start, does at a character of each class.

        `holds` says which classes each atom takes, `can_finish[class]` which resting states can
        finish a match after this character, and `endings` what the text before it ends in. A move
        is a place in `resting`, FINISH or FAIL. As in `regex`, an empty match does not hide a
        longer one at the same place, so the start finishes only where it can take nothing.
        """
        places = {state: place for place, state in enumerate(self.resting)}
        classes = len(next(iter(holds.values())))

        @functools.cache
        def move(index: int, at_finish: int) -> npt.NDArray[np.int64]:
            match self.states[index]:
                case Take(atom, then):
                    return np.where(holds[atom] & can_finish[:, places[then]], places[then], FAIL)
                case Fork(first, second):
                    return _either(move(first, at_finish), move(second, at_finish))
                case Test(ahead, wanted, then):
                    passes = (move(ahead, FINISH) != FAIL) == wanted
                    return np.where(passes, move(then, at_finish), FAIL)
                case Recall(atoms, wanted, then):
                    return np.where((atoms in endings) == wanted, move(then, at_finish), FAIL)
            return np.full(classes, at_finish)

        opening = move(self.start, FAIL)
        if self.matches_nothing:
            opening = _either(opening, move(self.start, FINISH))
        return np.array([*(move(state, FINISH) for state in self.resting), opening], np.int16).T


def _either(first: npt.NDArray[np.int64], second: npt.NDArray[np.int64]) -> npt.NDArray[np.int64]:
    return np.where(first != FAIL, first, second)
