import io
import random

import pytest
from subword_nmt.apply_bpe import BPE
from subword_nmt.learn_bpe import learn_bpe

import bpetok
from bpetok import BpetokError
from tests.formats.support import PROSE, byte_tokenizer, save_quietly


def write(folder, text):
    (folder / "codes").write_bytes(text.encode())
    return folder / "codes"


def assert_agrees(ours, codes, lines):
    theirs = BPE(io.StringIO(codes))
    for line in lines:
        assert " ".join(ours.tokenize(line, continuation="@@")) == theirs.segment(line)


@pytest.fixture(scope="module")
def learned():
    codes = io.StringIO()
    learn_bpe(io.StringIO(PROSE.replace("\r", "") + "a\xa0b a\u2028b\n" * 3), codes, 150, 1)
    return codes.getvalue()


def test_version_2_gives_the_tokens_of_subword_nmt(learned, tmp_path):
    lines = [*PROSE.splitlines(), "unseen ЖЖ  letters\tand a\xa0b a\u2028b"]
    assert_agrees(bpetok.load(write(tmp_path, learned)), learned, lines)


@pytest.mark.parametrize("seed", range(25))
def test_version_1_gives_the_tokens_of_subword_nmt(seed, tmp_path):
    rng = random.Random(seed)
    inner, final, lines = [*"abc"], ["</w>"], []
    for _ in range(20):
        left, right = rng.choice(inner[:8]), rng.choice(inner[:8] + final)
        if left + right not in inner + final:
            (final if right in final else inner).append(left + right)
            lines.append(f"{left} {right}\n")
    codes = "".join(lines)
    words = ["".join(rng.choices("abc", k=rng.randint(1, 7))) for _ in range(300)]
    assert_agrees(bpetok.load(write(tmp_path, codes)), codes, [" ".join(words)])


def test_the_header_of_julia_names_the_marker(tmp_path):
    tokenizer = bpetok.load(write(tmp_path, ":my notes#endsym:_\nl o\nlo w_\n"))
    assert tokenizer.tokenize("low lol") == ["low_", "lo", "l_"]
    assert tokenizer.decode(tokenizer.encode("low\tlol")) == "low lol"


def test_a_role_token_joins_the_derived_vocabulary(tmp_path):
    tokenizer = bpetok.load(write(tmp_path, "#version: 0.2\nb a</w>\n"), unknown_token="<unk>")
    assert list(tokenizer.vocabulary) == ["a", "a</w>", "b", "b</w>", "ba</w>", "<unk>"]
    assert tokenizer.encode("zba").tolist() == [5, 4]


def test_an_export_is_the_file_that_subword_nmt_wrote(learned, tmp_path, recwarn):
    bpetok.load(write(tmp_path, learned)).save(tmp_path / "copy", format="subword-nmt")
    assert (tmp_path / "copy").read_bytes() == learned.encode()
    assert not recwarn


@pytest.mark.parametrize(
    ("codes", "message"),
    [
        ("#version: 0.3\na b\n", 'line 1: .*"0.3"'),
        ("#version: 0.2\nĠ t\n", "line 2: .*merges="),
        ("#version: 0.2\nab a\na b\n", "line 2: .*later line"),
        ("Once upon a time\n", "line 1: .*two tokens"),
    ],
)
def test_a_fault_names_its_line(codes, message, tmp_path):
    with pytest.raises(BpetokError, match=message):
        bpetok.load(write(tmp_path, codes))


def test_a_byte_tokenizer_is_refused(tmp_path):
    with pytest.raises(BpetokError, match='unit="character"'):
        save_quietly(byte_tokenizer(), tmp_path / "codes", "subword-nmt")


def test_characters_outside_the_merges_pass_through_tokenize_and_back(tmp_path):
    path = tmp_path / "codes"
    path.write_text("#version: 0.2\nl o\nlo w</w>\n", encoding="utf-8")
    tokenizer = bpetok.load(path)
    tokens = tokenizer.tokenize("low 猫low é")
    assert tokens == ["low</w>", "猫", "low</w>", "é</w>"]
    assert tokenizer.decode_tokens(tokens) == "low 猫low é"
