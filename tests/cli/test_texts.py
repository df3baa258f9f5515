import json
import sys
from pathlib import Path

import pytest

from bpetok.corpus import encoding, reading
from tests.corpus.support import DOCUMENTS, small_tokenizer


def test_show_writes_tokens_above_codes(run):
    assert run("show small.json", "a the").out == "a  ·the\n97 258\n2 tokens, 5 characters\n"


def test_show_reads_special_tokens_if_allowed(run):
    assert run("show small.json a<s> --allowed-special all").out.splitlines()[1] == "97 261"


@pytest.mark.parametrize("command", ["show small.json -", "decode small.json", "words gpt2"])
def test_the_advice_on_utf16_from_powershell_can_be_followed(run, command):
    data = "97\r\n".encode("utf-16")
    assert "--encoding utf-16" in run(command, stdin=data).err
    assert run(f"{command} --encoding utf-16", stdin=data) == run(command, stdin="97\r\n")


def test_show_writes_json_and_a_page(run):
    result = run("show small.json - --json --html page.html", stdin="<é")
    assert json.loads(result.out) == [
        {"code": 60, "token": "<", "start": 0, "end": 1},
        {"code": 195, "token": r"\xc3", "start": 1, "end": 2},
        {"code": 169, "token": r"\xa9", "start": 1, "end": 2},
    ]
    assert "<bdi>&lt;</bdi>" in Path("page.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "output"),
    [
        ("", "97 258 60 115 62\n"),
        ("--json", "[97, 258, 60, 115, 62]\n"),
        ("--index-base 1", "98 259 61 116 63\n"),
        ("--allowed-special <s>", "97 258 261\n"),
        ("--allowed-special all --separator-token <|end|>", "97 258 261 262\n"),
        ("--start-token <s>", "261 97 258 60 115 62\n"),
        ("--start-token <s> --no-special-tokens", "97 258 60 115 62\n"),
        ("--pretokenizer whitespace", "97 116 257 60 115 62\n"),
        ("--pattern .", "97 32 116 104 101 60 115 62\n"),
    ],
)
def test_encode(run, options, output):
    assert run(f"encode small.json {options}", stdin="a the<s>") == (0, output, "")


def test_encode_of_nothing_gives_no_codes(run):
    assert run("encode small.json").out == ""
    assert run("encode small.json --json").out == "[]\n"
    assert run("decode small.json") == (0, "", "")


def test_matlabs_example_runs_from_two_text_files(run):
    Path("vocabulary.txt").write_text(
        "\n".join([*"abcdefghijklmnopqrstuvwxyz", "aa", "ee", "ii", "oo", "uu"])
    )
    Path("merges.txt").write_text("a a\ne e\ni i\no o\nu u\n")
    line = "encode vocabulary.txt --merges merges.txt --pretokenizer whitespace"
    result = run(line, stdin="a cool breeze frees trees")
    assert result.out == "1 3 30 12 2 18 28 26 5 6 18 28 19 20 18 28 19\n"


@pytest.mark.parametrize("options", ["", "--json"])
def test_decode_undoes_encode_byte_for_byte_in_blocks(run, monkeypatch, options):
    monkeypatch.setattr(encoding, "BLOCK_BYTES", 16)
    monkeypatch.setattr(reading, "BLOCK_BYTES", 16)
    text = "\x1b[31m".join(DOCUMENTS)
    Path("a.jsonl").write_bytes(text.encode())  # one text, whatever the name
    codes = run(f"encode small.json a.jsonl {options}").out
    assert codes.strip("[]\n").replace(",", "") == " ".join(
        map(str, small_tokenizer().encode(text))
    )
    assert run("decode small.json", stdin=codes).out == text


@pytest.mark.parametrize("codes", ["\ufeff97\r\n258\r\n\r\n", "97,258", "  9.7000000e+01  258.0"])
def test_decode_reads_codes_as_other_programs_write_them(run, codes):
    assert run("decode small.json", stdin=codes).out == "a the"


@pytest.mark.parametrize("code", ["x", "1.5", "-100", "263", "9" * 30, "nan", "٣", "1_0"])
def test_decode_names_what_is_not_a_code(run, code):
    status, out, err = run("decode small.json", stdin=f"97\n{code}")
    assert (status, out) == (1, "")
    assert code in err


def test_decode_counts_lines_across_blocks(run, monkeypatch):
    monkeypatch.setattr(reading, "BLOCK_BYTES", 16)
    assert 'Line 31: "9x"' in run("decode small.json", stdin="97 258\n" * 30 + "9x").err


def test_decode_can_skip_special_tokens(run):
    assert (
        run("decode small.json --skip-special-tokens --json", stdin="261 97 10").out == '"a\\n"\n'
    )


def test_decode_does_not_let_text_steer_a_terminal(run, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert run("decode small.json", stdin="27 99 13 9 97 13 10").out == "\\x1bc\\r\ta\r\n"


def test_words_are_one_a_line_or_a_json_list(run):
    assert run("words gpt2", stdin="It's\n\\n É").out == "It\n's\n\\n\n\\\\\nn\n É\n"
    assert json.loads(run("words BERT --json", stdin="Hi, 你好").out) == ["Hi", ",", "你", "好"]
    assert run(r"words \d+ --pattern", stdin="ab12c").out == "ab\n12\nc\n"
    assert run("words mecab", stdin="日本睡眠学会").out == "日本\n睡眠\n学会\n"


def test_chunk_writes_one_json_line_for_each_chunk(run):
    text = "龍の茶🫖 naïve\u2028the\x85other\r\n" * 3
    Path("a.txt").write_bytes(text.encode())
    chunks = [json.loads(s) for s in run("chunk small.json a.txt --max-tokens 9").out.splitlines()]
    assert "".join(chunk["text"] for chunk in chunks) == text
    for chunk in chunks:
        assert chunk["text"] == text[chunk["start"] : chunk["end"]]
        assert chunk["codes"] == small_tokenizer().encode(chunk["text"]).tolist()
        assert len(chunk["codes"]) <= 9
