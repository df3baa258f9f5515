import json
from pathlib import Path

import pytest

import bpetok
from tests.corpus.support import json_lines, small_tokenizer


def test_train_learns_subword_nmts_merges(run):
    Path("a.txt").write_text("low " * 5 + "lower " * 2 + "newest " * 6 + "widest " * 3)
    options = "--pretokenizer whitespace --unit character --end-of-word </w> --ties text"
    result = run(f"train a.txt --num-merges 3 -o codes.txt --to subword-nmt {options}")
    assert result.status == 0
    assert Path("codes.txt").read_text().splitlines()[1:] == ["s t</w>", "e st</w>", "l o"]


def test_train_shapes_words_by_the_commonest_bigrams(run):
    Path("a.jsonl").write_bytes(json_lines(["你好"] * 3 + ["世界"] * 2 + ["日月"], "body"))
    line = "train a.jsonl --field body --vocab-size 260 -o out.json --unit unicode"
    assert run(f"{line} --bigrams 2 --mixed split").status == 0
    assert bpetok.load("out.json").word_tokenize("你好世界日月a") == [
        "你好",
        "世界",
        "日",
        "月",
        "a",
    ]


def test_train_with_byte_fallback(run):
    words = ["你好"] * 5 + ["仔", "他", "们"] * 3 + ["ab"] * 2
    line = "train - --file-format jsonl --vocab-size 264 -o out.json --unit unicode"
    result = run(f"{line} --byte-order raw --primary-vocab-ratio 0.5", stdin=json_lines(words))
    assert result.out.startswith("out.json: 264 tokens")
    assert bpetok.load("out.json").encode("仙").tolist() == [261, 153]


def test_train_extends_a_tokenizer(run):
    result = run("train - --start-from small.json --num-merges 1 -o out.json --json", stdin="ox ox")
    assert json.loads(result.out) == {"path": "out.json", "vocab_size": 264, "num_merges": 6}
    assert bpetok.load("out.json").encode("ox the").tolist() == [263, 258]


def test_too_little_text_is_a_warning_of_one_line(run):
    status, out, err = run("train - --vocab-size 999 -o out.json --special-token <s>", stdin="ox")
    assert (status, out) == (0, "out.json: 258 tokens, 1 merge\n")
    assert err.startswith("warning: ")
    assert err.count("\n") == 1


def test_what_was_learned_is_kept_when_its_export_is_refused(run):
    Path("out.tiktoken.1.json").write_text("mine")
    status, _, err = run("train - --num-merges 1 --unit character -o out.tiktoken", stdin="ox")
    assert status == 1
    assert "out.tiktoken.2.json" in err
    assert bpetok.load("out.tiktoken.2.json").mergelist == [("o", "x")]
    assert Path("out.tiktoken.1.json").read_text() == "mine"


@pytest.mark.parametrize("target", ["copy.json", "tokenizer.json", "out --to gpt2", "out.mat"])
def test_convert_keeps_the_tokens(run, target):
    assert run(f"convert small.json {target}").status == 0
    assert bpetok.load(target.split()[0]).tokenize("a the") == ["a", "Ġthe"]


@pytest.mark.parametrize(
    "line",
    [
        "train a.txt --num-merges 1 -o a.txt",
        "train . --num-merges 1 -o a.txt",
        "train a.txt --num-merges 1 --start-from small.json -o small.json",
        "convert small.json small.json --to huggingface",
        "show small.json text --html small.json",
    ],
)
def test_no_command_overwrites_its_input(run, line):
    Path("a.txt").write_text("mine")
    before = Path("small.json").read_bytes()
    assert "is an input" in run(line).err
    assert (Path("a.txt").read_text(), Path("small.json").read_bytes()) == ("mine", before)


def test_convert_does_not_overwrite_a_source_inside_a_folder(run):
    run("convert small.json pair --to gpt2")
    assert "is an input" in run("convert pair pair/vocab.json").err
    assert (
        "is an input" in run("convert pair/vocab.json pair --merges pair/merges.txt --to gpt2").err
    )
    assert run("convert pair pair/tokenizer.json").status == 0


def test_info_gives_the_settings(run):
    small_tokenizer(start_token="<s>").save("other.json")
    settings = json.loads(run("info other.json --json --index-base 1").out)
    assert (settings["vocab_size"], settings["num_merges"], settings["start_code"]) == (263, 5, 262)
    assert settings["special_tokens"] == {"<s>": 262, "<|end|>": 263}
    lines = [line.split() for line in run("info other.json").out.splitlines()]
    assert ["pretokenizer", "gpt2"] in lines
    assert ["start_token", '"<s>"'] in lines
