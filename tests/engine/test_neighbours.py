"""What lies beside a word in a buffer, or beside a token in the vocabulary, changes nothing."""

import subprocess
import sys

import pytest

from bpetok import BpeTokenizer, BpetokError, tiktoken
from bpetok.kernels.scan import BLOCK_CHARACTERS


@pytest.mark.parametrize("order", ["©Ãa", "Ã©a", "aÃ©"])
def test_a_merge_may_start_inside_a_character_wherever_its_token_stands(order):
    vocabulary = {token: code for code, token in enumerate([*order, "©a"])}
    assert BpeTokenizer(vocabulary, [("©", "a")], pretokenizer="none").tokenize("éa") == ["Ã", "©a"]


def test_a_token_keeps_its_merge_beside_one_that_utf8_cannot_spell():
    ranks = {bytes([byte]): byte for byte in range(256)} | {b"ab": 256, b"\xfd\xfe": 257}
    encoding = tiktoken.Encoding("x", pat_str=r"\S+|\s+", mergeable_ranks=ranks, special_tokens={})
    assert encoding.encode("abab") == [256, 256]


@pytest.mark.parametrize("fill", [0xFD, 0xFE, 0xFF, 0xE4, 0x80])
def test_the_unwritten_part_of_a_buffer_is_never_read_as_text(fill):
    program = f"""
import numpy as np
empty = np.empty
def dirty(*arguments, **options):
    array = empty(*arguments, **options)
    if array.dtype != object:
        array.reshape(-1).view(np.uint8)[:] = {fill}
    return array
np.empty = dirty
from bpetok import BpeTokenizer
letters = {{c: i for i, c in enumerate("abcdefghijklmnopqrstuvwxyzĠÃ©")}}
text = "hello " * {BLOCK_CHARACTERS // 6} + "wonderful day" * 3 + " café" * 9000
for options in ({{"on_unknown": "skip"}}, {{"ignore_case": True}}, {{}}):
    tokenizer = BpeTokenizer(letters, [], **options)
    assert tokenizer.decode(tokenizer.encode(text)) == text
    assert tokenizer.encode(text, return_offsets=True)[1][-1].tolist() == [len(text) - 1, len(text)]
"""
    subprocess.run([sys.executable, "-X", "utf8", "-"], input=program.encode(), check=True)


def test_an_unknown_symbol_is_an_error_with_offsets_too():
    with pytest.raises(BpetokError, match="at index 1"):
        BpeTokenizer(["a", "b"], []).encode("acb", return_offsets=True)
