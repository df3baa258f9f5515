import json
from pathlib import Path

import pytest

import bpetok
from bpetok.corpus import encoding, reading
from tests.corpus.support import json_lines, small_tokenizer, write_mixed_folder


@pytest.fixture(autouse=True)
def _files(_in_a_folder_with_a_tokenizer):
    Path("in").mkdir()
    Path("in/a.txt").write_bytes(b" the" * 10)
    Path("in/b.jsonl").write_bytes(json_lines(["é", "he"]))
    Path("in/c.png").write_bytes(b"\x89PNG\0\0")


A, B, C = (str(Path("in", name)) for name in ("a.txt", "b.jsonl", "c.png"))


def test_count_lists_each_file_the_total_and_what_it_skipped(run):
    out = f"10 {A}\n 3 {B}\n13 total\n"
    assert run("count small.json in") == (0, out, f"skipped as binary: {C}\n")


def test_count_as_json_includes_the_tokens_around_each_document(run):
    assert json.loads(run("count small.json in --json --start-token <s>").out) == {
        "files": [
            {"path": A, "tokens": 11, "documents": 1},
            {"path": B, "tokens": 5, "documents": 2},
        ],
        "total": 16,
        "skipped": [C],
    }


def test_count_takes_standard_input_and_a_file_named_twice(run):
    result = run(
        "count small.json - in/b.jsonl in/b.jsonl --file-format jsonl", stdin='{"text":"a"}'
    )
    assert result.out == f"1 standard input\n3 {B}\n3 {B}\n7 total\n"


def test_count_is_the_same_in_small_blocks_and_shares(run, monkeypatch):
    documents = write_mixed_folder(Path("mixed"), copies=5)
    monkeypatch.setattr(reading, "SHARE_BYTES", 500)
    monkeypatch.setattr(encoding, "BLOCK_BYTES", 90)
    result = json.loads(run("count small.json mixed --json --separator-token <s>").out)
    assert [file["documents"] for file in result["files"]] == [25, 1, 1, 25]
    assert result["total"] == sum(len(small_tokenizer().encode(text)) + 1 for text in documents)


def test_compare_gives_figures_by_tokenizer_and_file(run):
    small_tokenizer(pretokenizer="whitespace").save("other.json")
    result = json.loads(run("compare in -t small.json -t other.json --json").out)
    figures = ("path", "tokenizer", "tokens", "bytes", "bytes_per_token", "codes_used")
    assert [tuple(map(row.get, figures)) for row in result["files"] + result["total"]] == [
        (A, "small.json", 10, 40, 4, 1),
        (A, "other.json", 20, 40, 2, 2),
        (B, "small.json", 3, 4, 4 / 3, 3),
        (B, "other.json", 3, 4, 4 / 3, 3),
        (None, "small.json", 13, 44, 44 / 13, 4),
        (None, "other.json", 23, 44, 44 / 23, 4),
    ]
    rows = [line.split() for line in run("compare in -t small.json -t other.json").out.splitlines()]
    assert ["a.txt", "small.json", "10", "4.00", "█" * 16, "0.4%"] in rows
    assert ["other.json", "20", "2.00", "█" * 8, "0.8%"] in rows


def test_compare_shows_an_empty_file_with_a_name_like_markup(run):
    Path("[red]a").touch()
    assert "[red]a small.json 0 0.0%" in " ".join(run("compare [red]a -t small.json").out.split())


def test_pack_writes_a_corpus(run):
    status, out, err = run("pack small.json in -o train --end-token <|end|>")
    assert (status, out) == (0, "train.bin: 16 tokens, 3 documents, uint16\n")
    assert err == f"warning: Skipped as binary: {C}.\n"
    documents = [[258] * 10 + [262], [195, 169, 262], [257, 262]]
    assert bpetok.open_corpus("train").tolist() == documents
    result = json.loads(run("pack small.json in/a.txt -o wide.bin --dtype uint32 --json").out)
    assert (result["dtype"], result["tokens"]) == ("uint32", 10)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (
            b'{"text": "a"}\n{"body": "b"}',
            'line 2: there is no field "text". Choose one with --field',
        ),
        (
            b'{"text": "caf\xe9"}',
            "--encoding cp1252, or read bad bytes as U+FFFD with --errors replace.",
        ),
    ],
)
def test_advice_on_a_bad_file_names_flags(run, data, message):
    Path("bad.jsonl").write_bytes(data)
    status, out, err = run("count small.json bad.jsonl")
    assert (status, out) == (1, "")
    assert err.startswith("error: bad.jsonl, line ")
    assert message in err
