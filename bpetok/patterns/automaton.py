"""Compile a chain of splits to the tables that `bpetok.kernels.split` runs."""

import functools
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from bpetok import unicode
from bpetok.kernels import split as layout
from bpetok.patterns import bimachine, classes
from bpetok.patterns.bimachine import Bimachine, Machine, Table
from bpetok.patterns.nfa import Nfa
from bpetok.patterns.syntax import Ahead, Atom, Series, UnsupportedError, atoms_of, parse
from bpetok.storage import Arrays

Step: TypeAlias = tuple[str, str, bool]  # a pattern, its behavior, and whether it is inverted

MAX_ATOMS = 100
MAX_PAIR_ENTRIES = 2**20
WHOLE_TEXT: Step = ("(?s:.)+", "isolated", False)


def compile_splits(steps: Sequence[Step]) -> Arrays | None:
    """The fields of a `layout.Splitter`, or None if a pattern is outside the compiled subset."""
    try:
        return _compile(steps or [WHOLE_TEXT])
    except (UnsupportedError, RecursionError):
        return None


def compiles(pattern: str) -> bool:
    """Whether automata can find the pattern's matches, none of which may be empty."""
    return single_class(pattern) is not None or bool(compile_splits([(pattern, "removed", False)]))


def single_class(pattern: str) -> unicode.Mask | None:
    """The characters that a pattern matches, if it is one class, perhaps after tests like (?!x)."""
    try:
        tree = parse(pattern)
    except UnsupportedError:
        return None
    *tests, last = tree.items if isinstance(tree, Series) and tree.items else [tree]
    if not isinstance(last, Atom):
        return None
    mask = classes.members(last.source, last.flags)
    for test in tests:
        if not (isinstance(test, Ahead) and isinstance(test.item, Atom)):
            return None
        mask &= classes.members(test.item.source, test.item.flags) == test.wanted
    return mask


def _compile(steps: Sequence[Step]) -> Arrays:
    trees = [parse(pattern) for pattern, _, _ in steps]
    graphs = [Nfa(tree) for tree in trees]
    class_of, holds = _partition(list(dict.fromkeys(a for tree in trees for a in atoms_of(tree))))
    machines = [
        bimachine.from_nfa(graph, holds, behavior, invert)
        for graph, (_, behavior, invert) in zip(graphs, steps, strict=True)
    ]
    machine = functools.reduce(bimachine.compose, machines)
    symbol_of, symbol_classes = _symbols(class_of)
    harmless, between_words = bimachine.cuts(machine)
    cuts = np.select([between_words, harmless], [layout.BETWEEN_WORDS, layout.INSIDE_WORD])
    backward, forward = _two_at_a_time(_with_word_edges(machine))
    classes_count = len(harmless) + 1
    read_classes = symbol_classes.copy()
    read_classes[layout.CONTINUATIONS] = classes_count - 1
    columns, firsts = bimachine.numbered(np.vstack(backward).T)
    return {
        "symbols": symbol_of,
        "columns": columns[read_classes * classes_count + read_classes[:, None]]
        .astype(np.uint16)
        .ravel(),
        "backward": _packed(Machine(backward.following[:, firsts], backward.output[:, firsts])),
        "forward": _packed(forward),
        "cuts": cuts[np.ix_(symbol_classes, symbol_classes)].astype(np.uint8).ravel(),
        "drops": np.array((machine.forward.output & bimachine.DROPPED).any()),
    }


def _partition(atoms: list[Atom]) -> tuple[Table, dict[Atom, Table]]:
    """Group code points by the atoms that hold them. Returns their classes, and each atom's."""
    if len(atoms) > MAX_ATOMS:
        raise UnsupportedError
    masks = [classes.members(atom.source, atom.flags) for atom in atoms]
    changes = functools.reduce(np.logical_or, map(np.diff, masks))
    edges = np.append(0, np.flatnonzero(changes) + 1)
    signatures = np.array([mask[edges] for mask in masks])
    distinct, run_classes = np.unique(signatures, axis=1, return_inverse=True)
    lengths = np.diff(edges, append=unicode.CODE_POINTS)
    class_of = np.repeat((run_classes.ravel() + 1).astype(np.int16), lengths)
    return class_of, {
        a: np.insert(row, bimachine.END, False) for a, row in zip(atoms, distinct, strict=True)
    }


def _symbols(class_of: Table) -> tuple[Table, Table]:
    """Each code point's symbol, and each symbol's class."""
    wide_classes = np.flatnonzero(np.bincount(class_of[128:]))
    if len(wide_classes) > len(layout.WIDE_SYMBOLS):
        raise UnsupportedError
    wide_symbols = layout.WIDE_SYMBOLS[: len(wide_classes)]
    symbol_classes = np.full(256, bimachine.END)
    symbol_classes[:128], symbol_classes[wide_symbols] = class_of[:128], wide_classes
    symbol_of_class = np.zeros(class_of.max() + 1, np.uint8)
    symbol_of_class[wide_classes] = wide_symbols
    symbols = symbol_of_class[class_of]
    symbols[:128] = range(128)
    return unicode.trimmed(symbols), symbol_classes


def _with_word_edges(machine: Bimachine) -> Bimachine:
    """Turn the flags into the kernel's, which also say where a word that is kept ends."""
    backward, (following, flags) = machine
    kept = flags & bimachine.DROPPED == 0

    def read_hint(state: Table) -> tuple[Table, Table]:
        own, in_word = state
        edges = layout.PIECE | kept[own] * layout.OPENS | in_word * layout.CLOSES
        return np.column_stack([following[own], kept[own]]), edges * (flags[own] & bimachine.STARTS)

    return bimachine.simplified(backward, bimachine.explore(np.array([0, 1]), read_hint))


def _two_at_a_time(machine: Bimachine) -> Bimachine:
    """The same automata over pairs of bytes, numbered left * classes + right.

    One more class stands for the bytes that continue a character. They change no state, and get
    no flags.
    """

    def with_continuation(own: Machine, output: int) -> Machine:
        states = np.arange(len(own.output))
        return Machine(
            np.column_stack([own.following, states]),
            np.column_stack([own.output, np.full_like(states, output)]),
        )

    forward = with_continuation(machine.forward, 0)
    hints = forward.output.shape[1]
    backward = with_continuation(machine.backward, hints - 1)
    states, count = backward.output.shape
    if states * count**2 > MAX_PAIR_ENTRIES:
        raise UnsupportedError
    lefts, rights = np.divmod(np.arange(count**2), count)
    between = backward.following[:, rights]
    hint_pairs = backward.output[between, lefts] * hints + backward.output[:, rights]
    distinct, numbers = np.unique(hint_pairs, return_inverse=True)
    backward = Machine(backward.following[between, lefts], numbers.reshape(states, -1))
    if len(forward.output) * len(distinct) > MAX_PAIR_ENTRIES:
        raise UnsupportedError
    lefts, rights = np.divmod(distinct, hints)
    between = forward.following[:, lefts]
    flags = forward.output[:, lefts] | forward.output[between, rights] << 8
    return bimachine.simplified(backward, Machine(forward.following[between, rights], flags))


def _packed(machine: Machine) -> Table:
    if machine.output.size > 1 << layout.STATE_SHIFT:
        raise UnsupportedError
    rows = machine.following * machine.output.shape[1]
    return np.asarray(rows << layout.STATE_SHIFT | machine.output, np.uint32).ravel()
