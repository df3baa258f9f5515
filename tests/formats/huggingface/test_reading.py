import json
import re

import pytest
from tokenizers import Tokenizer, models

import bpetok
from bpetok import BpetokError
from bpetok.spelling import BYTE_SPELLING
from tests.formats.huggingface.families import FAMILIES, LLAMA3, assert_agrees, trained
from tests.formats.support import awkward_texts, read_json, write_json
from tests.support import CORPORA, documents

PUBLISHED = ["gpt2", "roberta-base", "roberta-base-v2", "SmolLM2-135M-Instruct", "openai-gpt"]
FIRST_MARK = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first"}
STRIP = {"type": "Strip", "strip_left": True, "strip_right": True}
BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}


def added(number, content, **flags):
    off = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized", "special"), False)
    return {"id": number, "content": content, **off, **flags}


def split(regex, kind="Regex"):
    return {"type": "Split", "pattern": {kind: regex}, "behavior": "Isolated", "invert": False}


def sequence(*parts):
    return {"type": "Sequence", "pretokenizers": parts}


@pytest.fixture
def write(tmp_path):
    """Write a tokenizer.json of the 256 bytes, "bc", "ab" and "abc", with some parts changed."""

    def write(model=(), **parts):
        vocabulary = {token: n for n, token in enumerate([*BYTE_SPELLING, "bc", "ab", "abc"])}
        bpe = {"type": "BPE", "vocab": vocabulary, "merges": ["b c", "a b", "ab c"], **dict(model)}
        root = {"version": "1.0", "pre_tokenizer": BYTE_LEVEL, "decoder": BYTE_LEVEL, "model": bpe}
        return write_json(tmp_path / "tokenizer.json", root | parts)

    return write


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_gives_the_codes_and_text_of_tokenizers(family, tmp_path):
    (tmp_path / "tokenizer.json").write_text(trained(family), "utf-8")
    theirs = Tokenizer.from_str(trained(family))
    literals = [token.content for token in theirs.get_added_tokens_decoder().values()]
    assert_agrees(bpetok.load(tmp_path), theirs, awkward_texts(200, literals))


@pytest.mark.parametrize("name", PUBLISHED)
def test_published_files_give_the_codes_and_text_of_tokenizers(name, vocab_dir):
    ours = bpetok.load(vocab_dir / name, on_unknown="skip")
    theirs = Tokenizer.from_file(str(vocab_dir / name.removesuffix("-v2") / "tokenizer.json"))
    samples = [document[:3000] for corpus in CORPORA for document in documents(corpus)[:3]]
    assert_agrees(ours, theirs, samples + awkward_texts(150, list(ours.special_tokens)[:5]))


def test_roberta_numbers_its_tokens_apart_from_their_ranks(vocab_dir):
    roberta = bpetok.load(vocab_dir / "roberta-base")
    codes = roberta.encode("marshmallows", add_special_tokens=False)
    assert codes.tolist() == [119, 14980, 119, 37984]


def test_an_added_token_takes_the_whitespace_that_its_flags_give_it(vocab_dir):
    roberta = bpetok.load(vocab_dir / "roberta-base")
    codes = roberta.encode("Owls \t\xa0<mask> mice", allowed_special="all")
    assert codes.tolist() == [0, 673, 605, 6634, 50264, 15540, 2]


def test_a_composed_character_spans_its_marks(write):
    tokenizer = bpetok.load(write(normalizer={"type": "NFC"}))
    assert tokenizer.encode("xe\u0301", return_offsets=True)[1].tolist() == [[0, 1], [1, 3], [1, 3]]


def test_offsets_are_not_trimmed(vocab_dir):
    roberta = bpetok.load(vocab_dir / "roberta-base")
    _, offsets = roberta.encode("hi there", add_special_tokens=False, return_offsets=True)
    assert offsets.tolist() == [[0, 2], [2, 8]]


def test_the_file_brings_its_own_pretokenizer_and_its_roles_add_nothing(vocab_dir):
    smol = bpetok.load(vocab_dir / "SmolLM2-135M-Instruct")
    assert smol.encode("won 2048\n\n7").tolist() == [38955, 216, 34, 32, 36, 40, 1116, 39]
    roles = smol.unknown_code, smol.start_code, smol.separator_code, smol.padding_code
    assert (roles, smol.context_size) == ((0, 1, 2, 2), 8192)


def test_passing_a_start_token_swaps_in_the_usual_template(vocab_dir):
    smol = bpetok.load(vocab_dir / "SmolLM2-135M-Instruct", start_token="<|im_start|>")
    assert smol.encode("7").tolist() == [1, 39, 2]


def test_a_byte_that_the_vocabulary_lacks_is_an_error_unless_skipped(vocab_dir):
    smol = bpetok.load(vocab_dir / "SmolLM2-135M-Instruct")
    with pytest.raises(BpetokError, match='on_unknown="skip"'):
        smol.encode("!\x04!")
    assert smol.replace(on_unknown="skip").encode("!\x04!").tolist() == [10095]


def test_stored_truncation_is_only_the_context_size(write):
    tokenizer = bpetok.load(write(truncation={"max_length": 8, "strategy": "LongestFirst"}))
    assert (tokenizer.context_size, tokenizer.count("x" * 40)) == (8, 40)


def test_a_limit_of_1e30_is_no_limit(write, tmp_path):
    config = {"model_max_length": 10**30, "pad_token": {"content": "<p>"}, "bos_token": "<absent>"}
    write_json(tmp_path / "tokenizer_config.json", config)
    tokenizer = bpetok.load(write(added_tokens=[added(259, "<p>", special=True)]))
    assert (tokenizer.context_size, tokenizer.padding_code, tokenizer.start_code) == (
        None,
        259,
        None,
    )


def test_a_limit_that_is_no_number_is_not_ignored(write, tmp_path):
    write_json(tmp_path / "tokenizer_config.json", {"model_max_length": "512"})
    with pytest.raises(BpetokError, match=r'config\.json: model_max_length is "512"'):
        bpetok.load(write())


def test_an_added_token_keeps_its_code_after_a_gap(write):
    assert bpetok.load(write(added_tokens=[added(50300, "<x>")])).encode("<x>").tolist() == [50300]


@pytest.mark.parametrize(("flag", "tokens"), [(True, ["abc"]), (False, ["a", "bc"])])
def test_ignore_merges_decides_whether_a_word_can_spell_an_unreachable_token(write, flag, tokens):
    tokenizer = bpetok.load(write({"ignore_merges": flag}))
    assert tokenizer.tokenize("abc") == tokens
    assert tokenizer.tokenize("abcx") == ["a", "bc", "x"]


def test_a_repeated_merge_takes_its_last_rank_as_in_tokenizers(write):
    path = write({"merges": ["a b", "b c", "a b"]})
    assert bpetok.load(path).tokenize("abc") == Tokenizer.from_file(str(path)).encode("abc").tokens


def test_merges_as_pairs_may_hold_spaces(write):
    model = {"vocab": {"a": 0, " ": 1, "a ": 2, "a a ": 3}, "merges": [["a", " "], ["a ", "a "]]}
    assert bpetok.load(write(model, pre_tokenizer=None)).encode("a a a").tolist() == [3, 0]


def test_the_empty_token_of_whisper_decodes_to_nothing(write):
    tokenizer = bpetok.load(write({"vocab": {"a": 0, "": 1, "猫": 2}, "merges": []}))
    assert tokenizer.decode([0, 1, 2, 0]) == "a猫a"
    assert tokenizer.encode("aa").tolist() == [0, 0]


def test_a_string_pattern_is_a_literal(write):
    tokenizer = bpetok.load(write(pre_tokenizer=split(".+", "String")))
    assert tokenizer.word_tokenize("ab.+c") == ["ab", ".+", "c"]


def test_only_a_pattern_that_means_the_same_takes_a_name(write):
    assert bpetok.load(write()).pretokenizer == "gpt2"
    # Unlike "gpt4", Llama 3 cuts the whitespace at the end of a text after its last line end.
    assert bpetok.load(write(pre_tokenizer=split(LLAMA3))).word_tokenize("\n  ") == ["\n", "  "]


def test_layout_2_has_its_own_pieces_patterns_and_roles(write):
    path = write(
        {"vocab": {"<s>": 0, "▁": 1, "a": 2, "1": 3, "▁a": 4}, "merges": [["▁", "a"]]},
        version="2.0",
        role_to_token={"pad_token": "<s>"},
        piece_normalizer={
            "type": "Metaspace",
            "replacement": "▁",
            "prepend": "always",
            "whitespace_match": "any_unicode",
        },
        pre_tokenizer={
            "type": "Split",
            "pattern": {"Regex": {"pattern": "1{1,2}+", "syntax": "fancy_regex"}},
        },
        post_processor={
            "type": "TemplateProcessing",
            "single": [{"ids": [0, 0]}, {"seq": "A"}],
            "pair": [{"seq": "A"}, {"ids": [0], "type_id": 1}, {"seq": "B", "type_id": 1}],
        },
    )
    tokenizer = bpetok.load(path)
    assert tokenizer.word_tokenize("a \t a111 ") == ["▁a▁a", "11", "1"]
    assert (tokenizer.encode("a").tolist(), tokenizer.padding_code) == ([0, 0, 4], 0)
    codes, segments = tokenizer.encode("a", "a", return_segments=True)
    assert (codes.tolist(), segments.tolist()) == ([4, 0, 4], [0, 1, 1])


@pytest.mark.parametrize("kind", ["WordPiece", "Unigram", "WordLevel"])
@pytest.mark.parametrize("named", [True, False])
def test_another_kind_of_model_is_refused_by_name(kind, named, tmp_path):
    data = json.loads(Tokenizer(getattr(models, kind)()).to_str())
    if not named:
        del data["model"]["type"]
    with pytest.raises(BpetokError, match=kind):
        bpetok.load(write_json(tmp_path / "tokenizer.json", data))


@pytest.mark.parametrize(
    ("parts", "named"),
    [
        ({"version": "3.0"}, '"3.0"'),
        ({"normalizer": {"type": "Rot13"}}, "Rot13"),
        ({"normalizer": {"type": "Precompiled", "precompiled_charsmap": "AA=="}}, "Precompiled"),
        ({"normalizer": {"type": "Replace", "pattern": {"Regex": "x*"}, "content": ""}}, "Replace"),
        ({"pre_tokenizer": {"type": "UnicodeScripts"}}, "UnicodeScripts"),
        ({"pre_tokenizer": sequence(BYTE_LEVEL, split(r"\p{L}"))}, "Split after ByteLevel"),
        ({"pre_tokenizer": sequence(split("x"), FIRST_MARK)}, 'prepend_scheme "first"'),
        ({"normalizer": STRIP, "pre_tokenizer": FIRST_MARK}, "Strip"),
        ({"pre_tokenizer": split(r"(a)\1")}, r"\1"),
        ({"post_processor": {"type": "Other"}}, "Other"),
        ({"decoder": {"type": "WordPiece"}}, "WordPiece"),
        ({"model": {"dropout": 0.1}}, "dropout"),
        ({"model": {"continuing_subword_prefix": "##"}}, "continuing_subword_prefix"),
        ({"model": {"merges": ["a x"]}}, '"ax"'),
        ({"added_tokens": [added(97, "<x>")]}, "both have the number 97"),
        ({"added_tokens": [added("7", "<x>")]}, "added_tokens[0].id"),
        (
            {"post_processor": {"type": "BertProcessing", "cls": ["x", 900], "sep": ["a", 97]}},
            "900",
        ),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(write, parts, named):
    with pytest.raises(BpetokError, match=f"tokenizer.json.*{re.escape(named)}"):
        bpetok.load(write(**parts))


@pytest.mark.parametrize("alone", [True, False])
def test_digits_after_byte_level_cut_inside_characters(vocab_dir, tmp_path, alone):
    digits = {"type": "Digits", "individual_digits": alone}
    data = read_json(vocab_dir / "gpt2/tokenizer.json")
    data["pre_tokenizer"] = sequence(BYTE_LEVEL, digits, split("[0-9][0-9][0-9]"))
    path = write_json(tmp_path / "tokenizer.json", data)
    texts = awkward_texts(100, ["½1", "x²³", "über", "ó", "12345"]) + documents("japanese")[:1]
    assert_agrees(bpetok.load(path), Tokenizer.from_file(str(path)), texts)


def test_digits_after_byte_level_are_refused_if_a_byte_merges_with_a_digit(write):
    model = {"vocab": {"½": 0, "1": 1, "½1": 2}, "merges": ["½ 1"]}
    digits = {"type": "Digits", "individual_digits": False}
    with pytest.raises(BpetokError, match="Digits after ByteLevel"):
        bpetok.load(write(model, pre_tokenizer=sequence(BYTE_LEVEL, digits)))


def test_the_bert_normalizer_deletes_private_use_characters(vocab_dir):
    assert bpetok.load(vocab_dir / "openai-gpt").word_tokenize("A\ue000b \u0890c") == ["ab", "c"]
