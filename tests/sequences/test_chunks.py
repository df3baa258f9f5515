from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bpetok import BpetokError
from tests.engine.support import elaborate_case, random_text, randoms
from tests.support import CORPORA, awkward_text, documents


def checked_chunks(tokenizer, text, size, overlap=0):
    """The chunks' texts, after checking all that is promised of them."""
    chunks = tokenizer.chunk(text, size, overlap=overlap)
    for chunk in chunks:
        assert chunk.text == text[chunk.start : chunk.end] != ""
        assert chunk.codes.tolist() == tokenizer.encode(chunk.text).tolist()
        assert len(chunk.codes) <= size
    for before, after in pairwise(chunks):
        assert before.start < after.start <= before.end < after.end
        shared = text[after.start : before.end]
        assert tokenizer.count(shared, add_special_tokens=False) <= overlap
    assert not text or (chunks[0].start, chunks[-1].end) == (0, len(text))
    texts = [chunk.text for chunk in chunks]
    assert overlap or "".join(texts) == text
    return texts


def test_chunks_hold_whole_characters(gpt2):
    texts = checked_chunks(gpt2, "龍の茶🫖 naïve", 4)
    assert list(map(gpt2.decode, gpt2.encode(texts))) == texts


@given(text=awkward_text, size=st.integers(4, 12), overlap=st.integers(0, 3))
def test_chunks_cover_the_text_and_fit(gpt2, text, size, overlap):
    assert bool(checked_chunks(gpt2, text, size, overlap)) == bool(text)


@given(randoms)
def test_chunks_of_any_tokenizer_cover_the_text_and_fit(rng):
    tokenizer, pieces = elaborate_case(rng)
    for overlap in (0, 0, 2, 9):
        text = random_text(rng, pieces, 80)
        assert bool(checked_chunks(tokenizer, text, rng.randint(16, 24), overlap)) == bool(text)


@pytest.mark.parametrize("corpus", CORPORA)
def test_real_text_gives_chunks_that_are_not_needlessly_small(gpt2, corpus):
    text = "\n\n".join(documents(corpus)[:50])[:30_000]
    assert len(checked_chunks(gpt2, text, 200)) < 2.5 * gpt2.count(text) / 200
    assert len(checked_chunks(gpt2, text, 200, 20)) < 3 * gpt2.count(text) / 200


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("One two.\n\nThree. Four five six seven", "One two.\n\n"),
        ("One two.\r\n\r\nThree. Four five six seven", "One two.\r\n\r\n"),
        ("One two three. Four five six seven eight nine", "One two three."),
        ("One two three four five six seven marmalade", "One two three four five six seven"),
        ("これは。それはそれはそれはそれは", "これは。"),
    ],
)
def test_cuts_prefer_paragraphs_then_sentences_then_words(gpt2, text, first):
    assert checked_chunks(gpt2, text, 9)[0] == first


def test_special_tokens_count_and_the_context_is_the_default_size(framed):
    assert [chunk.text for chunk in framed.chunk("abcdefghi")] == ["abcd", "efgh", "i"]
    assert checked_chunks(framed, "a b c d e", 5, overlap=1) == ["a b c", "c d e"]


def test_text_without_codes(framed):
    assert framed.chunk("") == []
    assert checked_chunks(framed, "  ", 3) == ["  "]


def test_a_long_text_without_breaks(gpt2):
    assert len(checked_chunks(gpt2, "q" * 200_000, 100)) == 1000


def test_sizes_that_cannot_work_are_refused(gpt2, framed):
    with pytest.raises(BpetokError, match='"🫖" at index 1'):
        gpt2.chunk("a🫖", 2)
    with pytest.raises(BpetokError, match='"a" at index 0'):
        framed.chunk("a", 2)
    with pytest.raises(BpetokError, match="overlap is 4"):
        framed.chunk("a", 6, overlap=4)
    with pytest.raises(BpetokError, match="Pass max_tokens"):
        framed.replace(context_size=None).chunk("a")


@pytest.mark.parametrize("overlap", [0, 5])
def test_chunks_do_not_depend_on_how_much_text_is_looked_at(gpt2, monkeypatch, overlap):
    text = "One two, three. 龍の茶🫖 naïve\n\n" * 40 + "x" * 900 + " the end.\n" * 50
    whole = checked_chunks(gpt2, text, 16, overlap)
    monkeypatch.setattr("bpetok.sequences.chunks.WINDOW", 7)
    monkeypatch.setattr("bpetok.sequences.chunks.CHUNKS_PER_WINDOW", 1)
    assert checked_chunks(gpt2, text, 16, overlap) == whole


def test_an_unknown_symbol_far_into_a_text_is_named_with_its_place(framed):
    with pytest.raises(BpetokError, match="at index 120000 of the text"):
        framed.chunk("abc " * 30_000 + "?", 100)
