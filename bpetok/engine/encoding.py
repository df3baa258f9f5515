"""Compile what a tokenizer does to each word: folding, whole-word tokens and merges."""

import numpy as np

from bpetok.engine.caches import seeds_of
from bpetok.engine.contents import Contents
from bpetok.engine.merger import (
    ERROR_CODE,
    add_shortcuts,
    join_at_unknown,
    meets_unknown,
    merges_to_itself,
    plain_merger,
    shows_unknown_at_edges,
    spells_its_merges,
    variation,
)
from bpetok.engine.rules import trie_of
from bpetok.engine.steps import Step, chain_of, compile_steps
from bpetok.kernels import encode
from bpetok.kernels.added import CODE_SHIFT, mark_whole_words
from bpetok.kernels.cache import KEY_BYTES
from bpetok.kernels.junctions import Junctions
from bpetok.kernels.merge import UNKNOWN
from bpetok.kernels.recall import DEFER_ALL, DEFER_WIDE
from bpetok.lazy import cached_property
from bpetok.model.components import Prepend, Strip
from bpetok.model.description import Model
from bpetok.native import I32, I64


class Encoding(encode.Encoding):
    """The kernel's tables, with what Python needs to keep alive or to know of them."""

    def __init__(self, model: Model, contents: Contents, is_tolerant: bool) -> None:
        self._contents, self._max_code = contents, model.max_number + model.index_base
        merger = plain_merger(model, contents)
        codes = model.vocabulary.numbers + np.int32(model.index_base)
        self.steps = list(compile_steps(model.word_steps))
        positions = np.flatnonzero(contents.is_text & ~contents.ends_word)
        is_reached = merges_to_itself(merger, contents, positions)
        seeds = positions[is_reached & (contents.widths[positions] <= KEY_BYTES)]
        # With `ignore_merges`, these are the only tokens to look for; merging gives the others.
        unreached = positions if model.end_of_word else positions[~is_reached]
        whole_words = _whole_words(model, contents, unreached, codes) if model.ignore_merges else []
        if whole_words:
            self.steps.append(Step(mark_whole_words, trie_of(whole_words)))

        self.meets_unknown = meets_unknown(model, merger)
        substitute, unknown_code = model.substitute_token, ERROR_CODE
        if substitute:
            unknown_code = (model.number(substitute) or 0) + model.index_base
        # Skipped or fused symbols bring characters together that are not neighbours in the text.
        moves_neighbours = model.fuse_unknown if substitute else model.on_unknown == "skip"
        position = model.vocabulary.find([substitute]).get(substitute, -1) if substitute else -1
        is_merged = position >= 0 and position in model.merges
        minds_unknown = self.meets_unknown and (moves_neighbours or is_merged)
        cuts_words = spells_its_merges(model, contents)
        cuts_words &= not minds_unknown or shows_unknown_at_edges(model, merger)
        if cuts_words:
            add_shortcuts(model, contents, merger)
            if minds_unknown:
                join_at_unknown(model, merger)
        merger.codes = np.append(codes, np.int32(unknown_code))
        merger.codes_vary = variation(merger.codes if self.meets_unknown else codes)
        merger.fuses_unknown = model.fuse_unknown and bool(substitute)
        if is_merged or (moves_neighbours and not substitute):
            merger.substitute = position if is_merged else UNKNOWN
        super().__init__(
            chain=chain_of(self.steps),
            merger=merger,
            seeds=seeds_of(contents.strings, seeds, codes),
            defers=DEFER_ALL if self.steps or model.end_of_word else DEFER_WIDE,
            cuts_words=cuts_words,
            fails_on_unknown=not (substitute or is_tolerant) and model.on_unknown == "error",
        )
        minds_edges = any(isinstance(step, Prepend | Strip) for step in model.after_split)
        self._is_local = cuts_words and not (minds_edges or whole_words or model.end_of_word)

    @property
    def junctions(self) -> Junctions | None:
        """Where a text may be cut inside a word; None if a word's ends matter."""
        return self.merger.junctions if self._is_local else None

    @cached_property
    def widths(self) -> I32:
        """The bytes that each code covers."""
        widths = np.zeros(self._max_code + 1, np.int32)
        is_text = self._contents.is_text
        widths[self.merger.codes[:-1][is_text]] = self._contents.widths[is_text]
        return widths


def _whole_words(
    model: Model, contents: Contents, positions: I64, codes: I32
) -> list[tuple[bytes, int]]:
    return [
        (
            contents.strings.at(position) if model.spelled else model.vocabulary[position].encode(),
            int(codes[position]) << CODE_SHIFT,
        )
        for position in positions.tolist()
    ]
