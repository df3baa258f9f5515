"""The unicode unit: characters compete with merges for codes, and the rest fall back to bytes.

A pair is never commoner than a character in it, and admission wins ties, so a character is always
admitted before a merge needs it. The learner therefore takes all characters as symbols from the
start, and admission only decides which get codes, and where among the merges.
"""

import math
from itertools import groupby

import numpy as np

from bpetok import unicode
from bpetok.model.description import Model
from bpetok.native import I64
from bpetok.spelling import BYTE_SPELLING, spell
from bpetok.training.alphabet import extended
from bpetok.training.learner import Learner, MergeRules, Sequences
from bpetok.training.units import unit_symbols
from bpetok.training.words import PackedWords

ASCII = 128


class _Characters:
    """The non-ASCII characters of some words, in code point order."""

    def __init__(self, model: Model, words: PackedWords) -> None:
        points, bounds = words.characters()
        totals = np.zeros(int(points.max(initial=ASCII)) + 1, np.int64)
        np.add.at(totals, points, np.repeat(words.counts, np.diff(bounds)))
        at_ends = np.zeros_like(totals)
        if model.end_of_word:
            np.add.at(at_ends, points[bounds[1:] - 1], words.counts)
        seen = np.flatnonzero(totals[ASCII:]) + ASCII
        self.texts = unicode.text_of(seen)
        self.totals, self.at_ends = totals[seen], at_ends[seen]

        # A character's forms, without and with the marker, are symbols ahead of all the codes.
        markers = dict.fromkeys(("", model.end_of_word))
        self.tokens = [spell(text.encode()) + marker for text in self.texts for marker in markers]
        self.symbols = np.arange(len(self.tokens)).reshape(-1, len(markers)) + 1
        tables = np.zeros((2, len(totals)), np.int32)
        tables[:, :ASCII] = unit_symbols(model, BYTE_SPELLING[:ASCII], len(self.tokens) + 1)
        tables[:, seen] = self.symbols[:, [0, -1]].T
        self.words = Sequences(points, bounds, words.counts, *tables)

    def candidates(self, model: Model, max_length: int) -> list[int]:
        """Those that may be admitted, best first."""
        return [
            index
            for index in np.argsort(-self.totals, kind="stable").tolist()
            if len(token := spell(self.texts[index].encode())) <= max_length
            and token not in model.literals
            and token + model.end_of_word not in model.literals
        ]


class _Primary:
    """The admissions and merges so far."""

    def __init__(self, model: Model, characters: _Characters, rules: MergeRules) -> None:
        self._characters, self._rules = characters, rules
        self.tokens = characters.tokens + model.vocabulary.tokens
        self.learner = Learner(model, self.tokens, characters.words, rules)
        self.admitted: list[int] = []
        self._candidates = characters.candidates(model, rules.max_token_length)
        self._forms = characters.symbols.shape[1]
        self._bar_all_but(self._candidates)
        self._merge_count = 0  # the learner may be one ahead; see `admit_and_merge`

    @property
    def merges(self) -> I64:
        return self.learner.merges[: self._merge_count]

    @property
    def slots_used(self) -> int:
        return self._merge_count + len(self.admitted) * self._forms

    @property
    def last_count(self) -> int:
        counts = [*self._characters.totals[self.admitted[-1:]], *self.merges[-1:, 3]]
        return int(min(counts, default=0))

    def merge(self, slots: int, max_merges: int, min_count: int = 1) -> None:
        """Merge until so many slots are used, or there are so many merges in all."""
        room = min(slots - self.slots_used, max_merges - self._merge_count)
        self._merge_count += self.learner.run(room, room, max(min_count, self._rules.min_frequency))

    def admit_and_merge(self, slots: int) -> None:
        """Fill so many slots, and freeze the characters that are then left."""
        rules, totals = self._rules, self._characters.totals.tolist()
        for total, group in groupby(self._candidates, totals.__getitem__):
            self.merge(slots, rules.max_merges, total + 1)
            tied, room = list(group), (slots - self.slots_used) // self._forms
            if not room or self._merge_count == rules.max_merges:
                break
            # A pair too rare to keep, but commoner than these characters, ends the training.
            if total + 1 < rules.min_frequency and self.learner.run(1, 1, total + 1):
                break
            self.admitted += tied[:room]
            if len(tied) > room:
                break
        self._bar_all_but(self.admitted)
        self.merge(slots, rules.max_merges)

    def _bar_all_but(self, characters: list[int]) -> None:
        self.learner.bar(np.delete(self._characters.symbols, characters, axis=0).ravel())

    def symbols_in_order(self) -> I64:
        """The symbols that get codes: commonest first, and characters first among equals."""
        forms, merges = self._characters.symbols[self.admitted], self.merges
        totals = np.repeat(self._characters.totals[self.admitted], forms.shape[1])
        order = np.argsort(-np.append(totals, merges[:, 3]), kind="stable")
        return np.append(forms, merges[:, 2])[order]


def learn_from_unicode(model: Model, words: PackedWords, rules: MergeRules, ratio: float) -> Model:
    characters = _Characters(model, words)
    primary = _Primary(model, characters, rules)
    primary.admit_and_merge(math.floor(rules.max_tokens * ratio))

    fallback_tokens: list[str] = []
    fallback_merges = np.empty((0, 4), np.int64)
    if ratio < 1:
        frozen = np.delete(np.arange(len(characters.texts)), primary.admitted)
        frozen_words = _frozen_words(model, characters, frozen)
        fallback = Learner(model, model.vocabulary.tokens, frozen_words, rules)
        fallback.run(
            rules.max_merges - len(primary.merges),
            rules.max_tokens - primary.slots_used,
            max(primary.last_count, rules.min_frequency),
        )
        fallback_tokens, fallback_merges = fallback.new_tokens(), fallback.merges
        spent = len(fallback_tokens)
        primary.merge(rules.max_tokens - spent, rules.max_merges - spent)

    # The old tokens keep their positions; then come the primary tokens, and last the fallback's.
    old_count = len(model.vocabulary)
    spellings = ["", *primary.tokens, *primary.learner.new_tokens()]
    coded = primary.symbols_in_order()
    positions = np.arange(len(spellings)) - len(characters.tokens) - 1
    positions[coded] = np.arange(len(coded)) + old_count
    from_fallback = fallback_merges[:, :3] - 1
    from_fallback[from_fallback >= old_count] += len(coded)
    merges = np.concatenate([positions[primary.merges[:, :3]], from_fallback])
    order = np.argsort(-np.append(primary.merges[:, 3], fallback_merges[:, 3]), kind="stable")
    tokens = [spellings[symbol] for symbol in coded.tolist()]
    return extended(model, tokens + fallback_tokens, merges[order])


def _frozen_words(model: Model, characters: _Characters, frozen: I64) -> Sequences:
    """Each frozen character as a word of bytes: once as it is inside words, once at their ends."""
    at_ends = characters.at_ends[frozen]
    counts = np.append(characters.totals[frozen] - at_ends, at_ends)
    packed = PackedWords.of([characters.texts[index] for index in frozen.tolist()] * 2, counts)
    inside, last = unit_symbols(model, BYTE_SPELLING, 1)
    units = inside[packed.data]
    ends = packed.bounds[len(frozen) + 1 :] - 1
    units[ends] = last[packed.data[ends]]
    same = np.arange(len(model.vocabulary) + 1, dtype=np.int32)
    return Sequences(units, packed.bounds, counts, same, same)
