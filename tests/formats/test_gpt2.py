import pytest
from tokenizers import ByteLevelBPETokenizer

import bpetok
from bpetok import BpetokError, BpetokWarning
from tests.formats.support import (
    assert_same_codes,
    awkward_texts,
    byte_tokenizer,
    save_quietly,
    write_json,
)


@pytest.fixture
def folder(tmp_path):
    return save_quietly(byte_tokenizer(more=["<s>", "</s>", "<pad>"]), tmp_path / "saved", "gpt2")


def test_the_published_files_keep_the_merges_that_begin_with_a_hash(vocab_dir):
    tokenizer = bpetok.load(vocab_dir / "gpt2/vocab.json", merges=vocab_dir / "gpt2/merges.txt")
    assert tokenizer.num_merges == 50_000
    assert sum(left.startswith("#") for left, _ in tokenizer.mergelist) == 8
    assert (tokenizer.encode("Hello ####").tolist(), tokenizer.context_size) == (
        [15496, 1303, 21017],
        None,
    )
    assert dict(tokenizer.special_tokens) == {"<|endoftext|>": 50256}


def test_gpt2_is_written_as_it_was_published(gpt2, vocab_dir, tmp_path, recwarn):
    gpt2.save(tmp_path, format="gpt2")
    assert (tmp_path / "merges.txt").read_bytes() == (vocab_dir / "gpt2/merges.txt").read_bytes()
    assert not recwarn


def test_tokenizers_gives_the_same_codes_for_an_export(folder):
    theirs = ByteLevelBPETokenizer(str(folder / "vocab.json"), str(folder / "merges.txt"))
    texts = awkward_texts(100, [" lower"])
    assert byte_tokenizer().encode(texts).tolist() == [theirs.encode(text).ids for text in texts]


@pytest.mark.parametrize("name", ["", "vocab.json", "merges.txt"])
def test_either_file_or_their_folder_opens_both(folder, name):
    assert bpetok.load(folder / name).tokenize(" lower") == ["Ġlow", "er"]


def test_the_reported_arguments_bring_the_settings_back(tmp_path):
    roles = {"start_token": "<s>", "more": ["<s>"]}
    ours = byte_tokenizer(pretokenizer="bert", ignore_case=True, index_base=1, **roles)
    ours = ours.add_tokens(["<end>"], special=True)
    with pytest.warns(BpetokWarning) as caught:
        ours.save(tmp_path, format="gpt2")
    arguments = eval(f"dict({str(caught[0].message).partition(' pass ')[2].removesuffix('.')})")
    assert_same_codes(ours, bpetok.load(tmp_path, **arguments))


def test_the_config_of_a_roberta_folder_brings_its_template_and_added_tokens(folder):
    write_json(folder / "tokenizer_config.json", {"tokenizer_class": "RobertaTokenizer"})
    write_json(folder / "added_tokens.json", {"<new>": 263})
    tokenizer = bpetok.load(folder)
    assert tokenizer.encode("a<new>", "b").tolist() == [260, 97, 263, 261, 261, 98, 261]
    assert tokenizer.padding_code == 262


def test_the_model_type_stands_in_for_a_missing_tokenizer_config(folder):
    write_json(folder / "config.json", {"model_type": "bart"})
    assert bpetok.load(folder).encode("a").tolist() == [260, 97, 261]
    write_json(folder / "config.json", {"model_type": "qwen2"})
    with pytest.raises(BpetokError, match="qwen2"):
        bpetok.load(folder)


def test_every_token_that_a_config_names_is_special_with_its_flags(folder):
    write_json(folder / "added_tokens.json", {"<m>": 263, "<x>": 264, "<y>": 265})
    named = {"mask_token": {"content": "<m>", "lstrip": True}, "additional_special_tokens": ["<x>"]}
    write_json(folder / "special_tokens_map.json", named)
    tokenizer = bpetok.load(folder)
    assert tokenizer.encode("a <m><x><y>", allowed_special="all").tolist() == [97, 263, 264, 265]
    assert tokenizer.encode("<x><y>").tolist() == [*b"<x>", 265]


def test_add_bos_token_starts_each_text_as_in_opt(folder):
    config = {"tokenizer_class": "GPT2Tokenizer", "bos_token": "</s>", "add_bos_token": True}
    write_json(folder / "tokenizer_config.json", config)
    codes, segments = bpetok.load(folder).encode("a", "b", return_segments=True)
    assert (codes.tolist(), segments.tolist()) == ([261, 97, 261, 98], [0, 0, 1, 1])


def test_files_that_an_old_config_would_change_are_not_written(tmp_path):
    write_json(tmp_path / "tokenizer_config.json", {"add_prefix_space": True})
    with pytest.raises(FileExistsError, match="another tokenizer's config"):
        byte_tokenizer().save(tmp_path, format="gpt2")


def test_a_folder_whose_rules_are_in_code_is_not_taken_for_gpt2(folder):
    write_json(folder / "tokenizer_config.json", {"tokenizer_class": "Qwen2Tokenizer"})
    with pytest.raises(BpetokError, match="Qwen2Tokenizer"):
        bpetok.load(folder)
    assert bpetok.load(folder, pretokenizer="gpt4").pretokenizer == "gpt4"


def test_a_vocabulary_with_word_ends_is_not_taken_for_gpt2(tmp_path):
    save_quietly(byte_tokenizer(more=["e</w>"]), tmp_path, "gpt2")
    with pytest.raises(BpetokError, match="end_of_word"):
        bpetok.load(tmp_path)


def test_an_added_token_that_always_matches_has_no_place(tmp_path):
    with pytest.raises(BpetokError, match='added token "crème"'):
        byte_tokenizer().add_tokens(["crème"]).save(tmp_path / "new", format="gpt2")
    assert not list(tmp_path.iterdir())


def test_files_that_a_tokenizer_json_would_hide_are_not_written(tmp_path):
    save_quietly(byte_tokenizer(), tmp_path / "tokenizer.json")
    with pytest.raises(FileExistsError, match="another folder"):
        byte_tokenizer().save(tmp_path, format="gpt2")


def test_merges_that_are_cut_off_between_two_valid_lines_are_noticed(vocab_dir, tmp_path):
    lines = (vocab_dir / "gpt2/merges.txt").read_bytes().splitlines()
    paths = {"source": vocab_dir / "gpt2/vocab.json", "merges": tmp_path / "merges.txt"}
    paths["merges"].write_bytes(b"\n".join(lines[:3000]))
    with pytest.raises(BpetokError, match=r"merges\.txt, line 3000: .*cut off"):
        bpetok.load(**paths)
    paths["merges"].write_bytes(b"\n".join(lines[:3000]) + b"\n")
    with pytest.warns(BpetokWarning, match="cut off"):
        assert bpetok.load(**paths).num_merges == 2999
