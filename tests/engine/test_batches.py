"""A batch gives the same codes whichever way its size sends it."""

import dataclasses
import itertools
import string
import tracemalloc

import numpy as np
import pytest

from bpetok import BpeTokenizer, BpetokError
from bpetok.engine.encoder import SAMPLES, WORTH_SAMPLING
from bpetok.engine.workspace import USUAL_TEXTS
from bpetok.model.components import Slot, Template
from tests.engine.support import threads

LETTERS = string.ascii_lowercase


@pytest.fixture
def letters():
    """Each letter is its place in the alphabet, from 1. Spaces give no code."""
    vocabulary = [*LETTERS, "<s>", "</s>"]
    return BpeTokenizer(
        vocabulary, [], pretokenizer="whitespace", start_token="<s>", separator_token="</s>"
    )


@pytest.mark.parametrize("count", [0, 1, 2, USUAL_TEXTS, USUAL_TEXTS + 1, 3 * USUAL_TEXTS])
def test_any_number_of_short_texts(letters, count):
    texts = (["a", "", "b c"] * count)[:count]
    rows = ([[27, 1, 28], [27, 28], [27, 2, 3, 28]] * count)[:count]
    for _ in range(2):
        assert letters.encode(texts).tolist() == rows
        assert letters.count(texts).tolist() == list(map(len, rows))


@pytest.mark.parametrize(("before", "after"), [(30_000, 0), (0, 60_000), (400_000, 400_000)])
def test_a_template_may_be_longer_than_the_buffers(letters, before, after):
    slots = (*[Slot(26, 0)] * before, Slot("first", 0), *[Slot(27, 0)] * after)
    template = Template(slots, (*slots, Slot("second", 1)))
    tokenizer = BpeTokenizer._from_model(dataclasses.replace(letters._model, template=template))
    rows = [[*[27] * before, code, *[28] * after] for code in (1, 2)]
    assert tokenizer.encode("a").tolist() == rows[0]
    assert tokenizer.encode(["a", "b"], return_offsets=True)[0].tolist() == rows


def test_a_small_batch_may_hold_subclasses_of_str(letters):
    assert letters.encode(["a", np.str_("b")]).tolist() == [[27, 1, 28], [27, 2, 28]]


def test_a_result_is_not_changed_by_the_next_call(letters):
    rows, spans = letters.encode(["a", "b c"], add_special_tokens=False, return_offsets=True)
    letters.encode(["xyz", " w"], add_special_tokens=False, return_offsets=True)
    assert (rows.tolist(), spans.tolist()) == ([[1], [2, 3]], [[[0, 1]], [[0, 1], [2, 3]]])


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize("sampled", [0, 1, 8, 64])
def test_the_output_fits_however_the_sample_misleads(letters, count, sampled):
    pairs = 6 * WORTH_SAMPLING // SAMPLES // 3
    with threads(count):
        codes = letters.encode([("c" * sampled).ljust(64) + "ab " * pairs] * SAMPLES)
    assert codes.tolist() == [[27, *[3] * sampled, *[1, 2] * pairs, 28]] * SAMPLES


def test_a_long_text_may_have_next_to_no_codes(letters):
    with threads(1):
        assert letters.encode("a" + " " * 80 * WORTH_SAMPLING + "b").tolist() == [27, 1, 2, 28]


def test_an_unknown_symbol_in_the_sample_is_named_with_its_own_place(letters):
    with pytest.raises(BpetokError, match="at index 2 of the text at position 0"):
        letters.encode(["a ?", "ab " * WORTH_SAMPLING])


def test_words_that_crowd_a_few_buckets_keep_their_own_codes(letters):
    # The hash tells every fourth byte apart least well.
    words = ["aaa" + "bbb".join(varied) for varied in itertools.product(LETTERS, repeat=3)]
    expected = [LETTERS.index(letter) + 1 for letter in "".join(words)]
    for _ in range(2):
        assert letters.encode(" ".join(words), add_special_tokens=False).tolist() == expected


def test_a_short_text_takes_little_memory(letters):
    letters.replace().encode("a")  # loads the kernels and the tables that tokenizers share
    tracemalloc.start()
    try:
        letters.encode("a few words")
        assert tracemalloc.get_traced_memory()[1] < 6e6
    finally:
        tracemalloc.stop()
