"""Training from each kind of start: bytes, characters, or the tokens of another tokenizer."""

from itertools import compress

import numpy as np

from bpetok import unicode
from bpetok.corpus.token_counts import distinct
from bpetok.engine.encoder import Engine
from bpetok.engine.words import rewritten
from bpetok.model.description import Model
from bpetok.native import I32, I64
from bpetok.spelling import BYTE_SPELLING, spell
from bpetok.training.alphabet import extended, positions_of, with_units
from bpetok.training.learner import Learner, MergeRules, Sequences
from bpetok.training.words import PackedWords


def folded(model: Model, words: PackedWords) -> PackedWords:
    """The words as the merges meet them. Some may now be equal, which changes no pair's count."""
    if not model.word_steps:
        return words
    texts = rewritten(words.texts(), model.word_steps)
    return PackedWords.of(list(filter(None, texts)), list(compress(words.counts.tolist(), texts)))


def with_seen_units(model: Model, words: PackedWords) -> Model:
    """Add the bytes or characters of the words that the vocabulary lacks."""
    if model.spelled:
        return with_units(model, spell(distinct(words.data).astype(np.uint8).tobytes()))
    return with_units(model, unicode.text_of(distinct(words.characters()[0])))


def unit_symbols(model: Model, units: str, first_symbol: int) -> tuple[I32, I32]:
    """The symbols of some units, inside a word and at its end, if position 0 is `first_symbol`."""
    inside, last = (
        positions_of(model, (unit + marker for unit in units)) + first_symbol
        for marker in ("", model.end_of_word)
    )
    return inside, last


def learn_from_bytes(model: Model, words: PackedWords, rules: MergeRules) -> Model:
    return _learn(model, Sequences(*words, *unit_symbols(model, BYTE_SPELLING, 1)), rules)


def learn_from_characters(model: Model, words: PackedWords, rules: MergeRules) -> Model:
    points, bounds = words.characters()
    seen = distinct(points)
    tables = np.zeros((2, unicode.CODE_POINTS), np.int32)
    tables[:, seen] = unit_symbols(model, unicode.text_of(seen), 1)
    return _learn(model, Sequences(points, bounds, words.counts, *tables), rules)


def learn_from_tokens(model: Model, words: PackedWords, rules: MergeRules) -> Model:
    """Go on from where the model's own merges leave each word, which is not yet folded."""
    engine = Engine(model)
    codes = engine.encode(words.texts(), engine.plan(purpose="words"))
    order = np.argsort(model.vocabulary.numbers, kind="stable")
    symbols = np.zeros(model.max_number + model.index_base + 1, np.int32)
    symbols[model.vocabulary.numbers[order] + model.index_base] = np.arange(len(order)) + 1
    return _learn(
        model, Sequences(codes.values, codes.offsets, words.counts, symbols, symbols), rules
    )


def _learn(model: Model, words: Sequences, rules: MergeRules) -> Model:
    """Extend a model whose tokens, in the order of their codes, are the symbols from 1 on."""
    vocabulary = model.vocabulary
    order = np.argsort(vocabulary.numbers, kind="stable")
    old_tokens = [vocabulary.tokens[position] for position in order.tolist()]
    outside = [text for text in model.literals if text not in vocabulary.positions]
    learner = Learner(model, old_tokens + outside, words, rules)
    learner.run(rules.max_merges, rules.max_tokens, rules.min_frequency)
    tokens = learner.new_tokens()
    positions = np.zeros(learner.first_new + len(tokens), np.int32)
    positions[1 : len(order) + 1] = order
    positions[learner.first_new :] = np.arange(len(tokens)) + len(order)
    merges = positions[learner.merges[:, :3]]
    # An old token that no word reached can be made anew, and then an old merge of it found again.
    is_new = ~np.isin(_keys(merges), _keys(model.merges))
    return extended(model, tokens, merges[is_new])


def _keys(merges: I32) -> I64:
    return merges[:, 0].astype(np.int64) << 32 | merges[:, 1]
