import base64
import inspect
import pickle

import numpy as np
import pytest
import tiktoken as real
from hypothesis import given
from hypothesis import strategies as st
from tiktoken.model import MODEL_PREFIX_TO_ENCODING, MODEL_TO_ENCODING
from tiktoken_ext import openai_public

from bpetok import tiktoken
from tests.formats.support import PROSE, awkward_texts

END = "<|endoftext|>"
BYTES = {bytes([byte]): byte for byte in range(256)}


@pytest.fixture(scope="module")
def both(vocab_dir):
    lines = map(bytes.split, (vocab_dir / "cl100k_base.tiktoken").read_bytes().splitlines())
    ranks = {base64.b64decode(token): int(rank) for token, rank in lines}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(openai_public, "load_tiktoken_bpe", lambda *_, **__: ranks)
        return tiktoken.get_encoding("cl100k_base"), real.Encoding(**openai_public.cl100k_base())


def outcome(expression, encoding):
    names = {"e": encoding, "np": np, "END": END, "PROSE": PROSE, "texts": awkward_texts(50)}
    try:
        return repr(eval(expression, names))
    except Exception as error:
        return type(error)


@pytest.mark.parametrize(
    "expression",
    [
        "e, e.name, e.n_vocab, e.max_token_value, e.eot_token, sorted(e.special_tokens_set)",
        "e._pat_str, e._special_tokens, e._mergeable_ranks, e.token_byte_values()",
        "e.encode(PROSE), e.encode(''), e.encode('a\\ud83cb'), e.encode_ordinary(END)",
        "e.encode(END)",
        "e.encode(END, disallowed_special=()), e.encode(END, allowed_special='all')",
        "e.encode(END, allowed_special={END, 'no such token'})",
        "e.encode(END + '<|fim_prefix|>', allowed_special={END})",
        "e.encode(END + '<|fim_prefix|>', allowed_special={END}, disallowed_special=())",
        "e.encode('a word', disallowed_special=['word'])",
        "e.encode(END, allowed_special='all', disallowed_special={END})",
        "e.encode(END, allowed_special=[END])",
        "e.encode(['a'])",
        "e.encode_ordinary(None)",
        "e.encode_to_numpy('a' + END, allowed_special='all')",
        "e.encode_batch(texts, num_threads=2), e.encode_batch([]), e.encode_ordinary_batch([END])",
        "e.encode_batch(['a', END])",
        "e.encode_batch(['a', None])",
        "[e.encode_single_token(token) for token in ('hello', b'\\xff', END)]",
        "e.encode_single_token('two words')",
        "e.decode([]), e.decode((9468, 100257)), e.decode_bytes(np.array([9468]))",
        "[e.decode_bytes(e.encode(t * 200)[:n]) for t in (PROSE, '\\ufffd😀') for n in (2, 299)]",
        "e.decode_bytes([1] * 999 + [2**31])",
        "e.decode([9468], errors='strict')",
        "e.decode(e.encode(PROSE) * 9)",
        "e.decode([1] * 999 + [100256])",
        "e.encode_single_token(5)",
        "e.decode([100256])",
        "e.decode([2**31])",
        "e.decode([-1])",
        "e.decode([2**40])",
        "e.decode([1.0])",
        "e.decode([[1]])",
        "e.decode('1')",
        "e.decode(1)",
        "e.decode_single_token_bytes(100257), e.decode_tokens_bytes([15339, 9468])",
        "e.decode_single_token_bytes(100256)",
        "e.decode_with_offsets(e.encode(PROSE)), e.decode_with_offsets([])",
        "e.decode_with_offsets([9468])",
        "e.decode_batch([[15339], []]), e.decode_bytes_batch([[9468]]), e.decode_batch([])",
        "e.is_special_token(100257), e.is_special_token(1)",
        "e.is_special_token('a')",
    ],
)
def test_results_and_exceptions_are_those_of_tiktoken(both, expression):
    ours, theirs = (outcome(expression, encoding) for encoding in both)
    assert ours == theirs


def test_every_public_method_takes_the_same_arguments():
    for name, method in inspect.getmembers(real.Encoding, inspect.isfunction):
        if name == "__init__" or not name.startswith(("_", "encode_with_unstable")):
            ours = inspect.signature(getattr(tiktoken.Encoding, name)).parameters
            assert list(ours) == list(inspect.signature(method).parameters)


@pytest.mark.parametrize("name", [n for n in real.list_encoding_names() if n != "gpt2"])
def test_each_encoding_has_the_pattern_and_special_tokens_of_tiktoken(vocab_dir, name, monkeypatch):
    monkeypatch.setattr(openai_public, "load_tiktoken_bpe", lambda *_, **__: {})
    theirs, ours = getattr(openai_public, name)(), tiktoken.get_encoding(name)
    assert (ours._pat_str, ours._special_tokens) == (theirs["pat_str"], theirs["special_tokens"])


def test_the_names_are_those_of_tiktoken(vocab_dir):
    assert tiktoken.list_encoding_names() == real.list_encoding_names()
    for model in [*MODEL_TO_ENCODING, *(prefix + "2030" for prefix in MODEL_PREFIX_TO_ENCODING)]:
        assert tiktoken.encoding_name_for_model(model) == real.encoding_name_for_model(model)
    assert tiktoken.encoding_for_model("gpt-2") is tiktoken.get_encoding("gpt2")
    with pytest.raises(KeyError, match="llama"):
        tiktoken.encoding_for_model("llama")
    with pytest.raises(ValueError, match="Unknown encoding"):
        tiktoken.get_encoding("mini")


def test_an_encoding_can_be_extended_and_pickled(vocab_dir):
    base = tiktoken.get_encoding("gpt2")
    extended = tiktoken.Encoding(
        "chat",
        pat_str=base._pat_str,
        mergeable_ranks=base._mergeable_ranks,
        special_tokens={**base._special_tokens, "<|im|>": 50257},
        explicit_n_vocab=50258,
    )
    copy = pickle.loads(pickle.dumps(extended))
    assert copy.encode("hello<|im|>", allowed_special="all") == [31373, 50257]
    assert pickle.loads(pickle.dumps(base)) is base


def test_a_wrong_explicit_size_is_an_assertion_error():
    with pytest.raises(AssertionError, match="256 tokens"):
        tiktoken.Encoding(
            "a", pat_str=".", mergeable_ranks=BYTES, special_tokens={}, explicit_n_vocab=300
        )


@given(
    st.lists(st.text("abc", min_size=2, max_size=5), unique=True, max_size=25),
    st.text("abc ", max_size=40),
)
def test_any_ranks_merge_as_in_tiktoken(tokens, text):
    ranks = BYTES | {token.encode(): rank for rank, token in enumerate(tokens, 256)}
    arguments = {"pat_str": r"\w+", "mergeable_ranks": ranks, "special_tokens": {}}
    ours, theirs = (module.Encoding("any", **arguments) for module in (tiktoken, real))
    assert ours.encode(text) == theirs.encode(text)
