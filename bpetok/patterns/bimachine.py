"""Two small automata that together find a backtracking engine's matches, in linear time.

The *backward* automaton reads the text's classes from right to left. Its state is the set of NFA
states that can still finish a match, and at each character it leaves a *hint*: what each NFA
state should do there. The *forward* automaton reads the hints from left to right. It holds one
NFA state, never has to go back, and leaves *flags* that say where pieces start.

Class 0 is the end of a text, and state 0 is where both automata begin and return after an end.
"""

import itertools
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import numpy.typing as npt

from bpetok.patterns.nfa import FAIL, Nfa
from bpetok.patterns.syntax import Atom, UnsupportedError

Table: TypeAlias = npt.NDArray[Any]

END = 0
STARTS, DROPPED = 1, 2
MAX_EXPLORED = 1000
MAX_CONTEXTS = 16

# Whether a piece starts a new word, given whether it and the piece before it are matches.
# These take arrays too; `a >= b` is `a or not b`.
STARTS_WORD: dict[str, Callable[[Any, Any], Any]] = {
    "isolated": lambda before, this: True,
    "removed": lambda before, this: True,
    "merged_with_previous": lambda before, this: before >= this,
    "merged_with_next": lambda before, this: this >= before,
    "contiguous": lambda before, this: before != this,
}


class Machine(NamedTuple):
    """For each state and input, the next state and the output."""

    following: Table
    output: Table


class Bimachine(NamedTuple):
    backward: Machine  # classes to hints
    forward: Machine  # hints to flags


def numbered(rows: Table) -> tuple[Table, Table]:
    """Number equal rows alike, as they appear. Also returns each number's first row."""
    numbers: dict[bytes, int] = {}
    labels = np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in rows])
    return labels, np.unique(labels, return_index=True)[1]


def explore(start: Table, advance: Callable[[Table], tuple[Table, Table]]) -> Machine:
    """The states reachable from `start`; `advance` gives a next state and output for each input."""
    states, numbers = [start], {start.tobytes(): 0}
    following, outputs = [], []
    for state in states:
        next_states, output = advance(state)
        row = []
        for next_state in next_states.astype(start.dtype):
            row.append(numbers.setdefault(next_state.tobytes(), len(states)))
            if row[-1] == len(states):
                states.append(next_state)
        if len(states) > MAX_EXPLORED:
            raise UnsupportedError
        following.append(row)
        outputs.append(output)
    return Machine(np.array(following), np.array(outputs))


def _explore_backward(start: Table, advance: Any) -> tuple[Machine, Table]:
    """As `explore`, where an output is a row. Returns those rows, which the hints number."""
    following, rows = explore(start, advance)
    rows = rows.reshape(following.size, -1)
    hints, firsts = numbered(rows)
    if len(firsts) > MAX_EXPLORED:
        raise UnsupportedError
    return Machine(following, hints.reshape(following.shape)), rows[firsts]


def _minimal(machine: Machine) -> Machine:
    groups, firsts = numbered(machine.output)
    while True:
        finer, finer_firsts = numbered(np.column_stack([groups, groups[machine.following]]))
        if len(finer_firsts) == len(firsts):
            return Machine(groups[machine.following[firsts]], machine.output[firsts])
        groups, firsts = finer, finer_firsts


def simplified(backward: Machine, forward: Machine) -> Bimachine:
    """Merge the states, and the hints, that no text can tell apart."""
    following, output = _minimal(forward)
    hints, firsts = numbered(np.vstack([following, output]).T)
    backward = _minimal(Machine(backward.following, hints[backward.output]))
    return Bimachine(backward, Machine(following[:, firsts], output[:, firsts]))


def _contexts(nfa: Nfa, holds: dict[Atom, Table]) -> tuple[Table, list[set[tuple[Atom, ...]]]]:
    """An automaton whose state, a *context*, is all that look-behinds need of the text so far.

    Returns the next context for each context and class, and the rows of atoms that each ends in.
    """
    classes = len(next(iter(holds.values())))
    rows = [(), *dict.fromkeys(row[:n] for row in nfa.recalled for n in range(1, len(row) + 1))]
    places = {row: place for place, row in enumerate(rows)}
    shorter = [places[row[:-1]] for row in rows]
    takes = np.column_stack([holds[row[-1]] if row else np.ones(classes, np.bool_) for row in rows])
    start = np.arange(len(rows)) == 0
    following, ends_in = explore(start, lambda state: (state[shorter] & takes, state))
    if len(following) > MAX_CONTEXTS:
        raise UnsupportedError
    return following, [set(itertools.compress(rows, state)) for state in ends_in]


def from_nfa(nfa: Nfa, holds: dict[Atom, Table], behavior: str, invert: bool) -> Bimachine:
    # An empty match is taken as a cut and no more, which it is in the two forms of a Pattern.
    if nfa.matches_nothing and behavior != "isolated" and (behavior, invert) != ("removed", True):
        raise UnsupportedError
    # The backward automaton has a set of states for each context that could turn out to be on its
    # left. The forward one knows the context, since each hint says which one follows which.
    next_contexts, endings = _contexts(nfa, holds)
    count, classes = next_contexts.shape

    def read_class(can_finish: Table) -> tuple[Table, Table]:
        by_context = zip(can_finish[next_contexts], endings, strict=True)
        moves = np.stack([nfa.moves(holds, *context) for context in by_context], axis=1)
        hints = [moves.reshape(classes, -1), next_contexts.T, np.arange(classes) == END]
        return moves[:, :, :-1] != FAIL, np.column_stack(hints)

    at_end = read_class(np.zeros((count, len(nfa.resting)), np.bool_))[0][END]
    backward, hints = _explore_backward(at_end, read_class)
    all_moves = hints[:, : -count - 1].reshape(len(hints), count, -1)
    contexts, is_end = hints[:, -count - 1 : -1], hints[:, -1] == 1
    # Besides the NFA's resting states, the forward automaton has these two.
    at_start, in_gap = -1, -2

    def read_hint(state: Table) -> tuple[Table, Table]:
        current, context = state
        moves = all_moves[:, context, current] if current >= 0 else np.full(len(hints), FAIL)
        opening_moves = all_moves[:, context, -1]
        in_match = (moves >= 0) | (opening_moves >= 0)
        following = np.where(moves >= 0, moves, np.where(in_match, opening_moves, in_gap))
        new_piece = (moves < 0) & ((opening_moves != FAIL) | (current != in_gap))
        counts_as_match = in_match != invert
        rule = [STARTS_WORD[behavior]((current >= 0) != invert, this) for this in (False, True)]
        starts = new_piece & (np.take(rule, counts_as_match) | (current == at_start))
        flags = starts * STARTS | (counts_as_match & (behavior == "removed")) * DROPPED
        following = np.column_stack([np.where(is_end, at_start, following), contexts[:, context]])
        return following, np.where(is_end, STARTS, flags)

    return simplified(backward, explore(np.array([at_start, 0]), read_hint))


def compose(first: Bimachine, second: Bimachine) -> Bimachine:
    """One bimachine that cuts as `second` would cut each piece of `first`.

    Going backward, where `first` will cut is not known yet. So the state keeps `second`'s
    backward state for each forward state that `first` could arrive in.
    """
    classes = np.arange(first.backward.output.shape[1])[:, None]

    def read_class(state: Table) -> tuple[Table, Table]:
        own, seconds = state[0], state[1:]
        hints = first.backward.output[own]
        on_right = seconds[first.forward.following[:, hints].T]
        cuts = first.forward.output[:, hints].T & STARTS
        on_left = np.where(cuts, 0, second.backward.following[on_right, classes])
        return (
            np.column_stack([first.backward.following[own], on_left]),
            np.column_stack([hints, second.backward.output[on_right, classes]]),
        )

    start = np.zeros(1 + len(first.forward.output), np.int16)
    backward, hints = _explore_backward(start, read_class)

    def read_hint(state: Table) -> tuple[Table, Table]:
        own, other = state
        flags = first.forward.output[own, hints[:, 0]]
        place = np.where(flags & STARTS, 0, other), hints[:, 1 + own]
        following = first.forward.following[own, hints[:, 0]], second.forward.following[place]
        return np.column_stack(following), flags | second.forward.output[place]

    return simplified(backward, explore(np.zeros(2, np.int16), read_hint))


def cuts(machine: Bimachine) -> tuple[Table, Table]:
    """For each two neighbouring classes, whether a text may be cut between them in any context.

    The first table says that the cut changes no flag, except perhaps to start a piece. The
    second says that a piece always starts there anyway.
    """
    backward, forward = machine
    count = backward.output.shape[1]
    harmless, at_piece = np.zeros((2, count, count), np.bool_)
    for right in range(count):
        contexts = np.column_stack([backward.following[:, right], backward.output[:, right]])
        states, right_hints = contexts[numbered(contexts)[1]].T
        # Axes: forward state before the left character, context on the right, left class.
        left_hints, right_hints = backward.output[states], right_hints[:, None]
        between = forward.following[:, left_hints]
        joined, alone = forward.output[between, right_hints], forward.output[0, right_hints]
        same = (
            (backward.following[states] == backward.following[0])
            & (forward.output[:, left_hints] == forward.output[:, None, backward.output[0]])
            & (forward.following[between, right_hints] == forward.following[0, right_hints])
            & (joined | STARTS == alone)
        )
        harmless[:, right] = same.all(axis=(0, 1))
        at_piece[:, right] = (joined == alone).all(axis=(0, 1))
    return harmless, harmless & at_piece
