import codecs
import gzip
import json
import re
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bpetok import BpetokError
from bpetok.corpus.reading import Reader
from tests.corpus.support import (
    DOCUMENTS,
    json_lines,
    last_space,
    read_documents,
    write_mixed_folder,
    write_parquet,
)
from tests.support import awkward_text

CLEAN = json_lines(DOCUMENTS)
SIZES = [{}, {"block_bytes": 1}, {"block_bytes": 7, "share_bytes": 16}]


@given(st.lists(awkward_text, max_size=6), st.integers(1, 80), st.integers(1, 200))
def test_any_block_and_share_size_gives_the_documents(tmp_path, texts, block_bytes, share_bytes):
    paths = [tmp_path / "a.jsonl", tmp_path / "b.txt", tmp_path / "a.jsonl"]
    paths[0].write_bytes(json_lines(texts))
    paths[1].write_bytes("".join(texts).encode())
    documents = read_documents(paths, block_bytes=block_bytes, share_bytes=share_bytes)
    assert documents == [*texts, "".join(texts), *texts]


def test_a_large_file_of_each_kind_is_divided_among_shares(tmp_path):
    documents = write_mixed_folder(tmp_path / "in", copies=20)
    files = Reader().find(tmp_path / "in")
    parts = [part for share in Reader().shares(files, last_space, 1000) for part in share]
    for file in files:
        assert sum(part.file is file for part in parts) >= (5 if file.size else 1)
    assert read_documents(tmp_path / "in", share_bytes=1000, block_bytes=100) == documents


def test_blocks_stay_small_and_account_for_every_stored_byte(tmp_path):
    (tmp_path / "a.txt").write_text("word " * 4000)
    (tmp_path / "b.txt.gz").write_bytes(gzip.compress(b"word " * 4000))
    (tmp_path / "c.jsonl").write_bytes(json_lines(["word"] * 4000))
    reader = Reader()
    files = reader.find(tmp_path)
    (share,) = reader.shares(files, last_space)
    blocks = list(reader.blocks(share, last_space, 500))
    assert max(sum(map(len, block.texts)) for block in blocks) <= 1250
    assert sum(block.size for block in blocks) == sum(file.size for file in files)


@pytest.mark.parametrize("sizes", SIZES)
class TestText:
    def test_line_ends_are_kept_and_only_the_first_bom_is_dropped(self, tmp_path, sizes):
        text = "a\r\nb\rc\n\n" + " \ufeffx" * 20
        (tmp_path / "a.txt").write_bytes(codecs.BOM_UTF8 + text.encode())
        assert read_documents(tmp_path, **sizes) == [text]

    @pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "utf-8-sig", "gb18030"])
    def test_another_encoding_gives_the_same_documents(self, tmp_path, sizes, encoding):
        (tmp_path / "a.txt").write_bytes(DOCUMENTS[2].encode(encoding))
        (tmp_path / "b.jsonl").write_bytes(CLEAN.decode().encode(encoding))
        assert read_documents(tmp_path, encoding=encoding, **sizes) == [DOCUMENTS[2], *DOCUMENTS]

    @pytest.mark.parametrize(
        ("name", "data", "place"),
        [
            ("a.txt", b"fine\nca\xe9\n", "line 2, offset 7: byte 0xE9"),
            ("a.txt", b"\xef\xbb\xbf" + b"a b\n" * 9 + b"\xe9\xbe", "line 10, offset 39"),
            ("a.jsonl", b'{"text":"a"}\n' * 3 + b'{"text":"\xff"}\n', "line 4, offset 48"),
        ],
    )
    def test_a_bad_byte_is_an_error_with_its_place(self, tmp_path, sizes, name, data, place):
        (tmp_path / name).write_bytes(data)
        with pytest.raises(BpetokError, match=f"{name}, {place}"):
            read_documents(tmp_path, **sizes)

    def test_bad_bytes_can_be_replaced(self, tmp_path, sizes):
        (tmp_path / "a.txt").write_bytes(b"ca\xe9 \xf0\x9f " * 9)
        (tmp_path / "b.jsonl").write_bytes(b'{"text": "ca\xe9"}')
        expected = ["ca\ufffd \ufffd " * 9, "ca\ufffd"]
        assert read_documents(tmp_path, errors="replace", **sizes) == expected


@pytest.mark.parametrize("name", ["a.txt", "a.jsonl"])
def test_utf16_is_named_as_the_cause_and_not_skipped_as_binary(tmp_path, name):
    (tmp_path / name).write_bytes('{"text": "a"}\r\n'.encode("utf-16"))
    with pytest.raises(BpetokError, match='encoding="utf-16"'):
        read_documents(tmp_path)


@pytest.mark.parametrize("kind", ["tar", "gztar", "zip"])
def test_an_archive_is_not_taken_for_text_and_the_advice_works(tmp_path, kind):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "a.txt").write_text("inside")
    archive = shutil.make_archive(tmp_path / "books", kind, tmp_path / "in")
    with pytest.raises(BpetokError, match="is an archive") as caught:
        read_documents(archive)
    assert read_documents(re.search('"(.*)"', str(caught.value))[1]) == ["inside"]


def test_a_binary_file_is_not_blamed_on_its_encoding(tmp_path):
    (tmp_path / "a.txt").write_bytes(gzip.compress(b"text"))
    with pytest.raises(BpetokError, match=r"seems to be binary.*\.gz"):
        read_documents(tmp_path / "a.txt")


@pytest.mark.parametrize("sizes", SIZES)
class TestJsonLines:
    @pytest.mark.parametrize(
        "data",
        [
            pytest.param(CLEAN.replace(b"\n", b"\r\n"), id="CRLF"),
            pytest.param(CLEAN.replace(b"\n", b"\r"), id="CR"),
            pytest.param(codecs.BOM_UTF8 + CLEAN, id="BOM"),
            pytest.param(CLEAN.replace(b"\n", b"\n" + codecs.BOM_UTF8), id="joined files"),
            pytest.param(b"\n" + CLEAN.replace(b"\n", b"\n \r\n\n"), id="blank lines"),
            pytest.param(CLEAN.rstrip(), id="no last newline"),
            pytest.param(CLEAN.replace(b'{"id"', b'{"score": NaN, "id"'), id="NaN"),
            pytest.param(CLEAN.replace(b'{"id"', b'{"meta": {"text": 1}, "id"'), id="nested"),
            pytest.param(
                "\n".join(json.dumps({"text": text}) for text in DOCUMENTS).encode(), id="escapes"
            ),
        ],
    )
    def test_as_people_save_it(self, tmp_path, sizes, data):
        (tmp_path / "a.jsonl").write_bytes(data)
        assert read_documents(tmp_path, **sizes) == DOCUMENTS

    @pytest.mark.parametrize(
        ("line", "cause"),
        [
            (b'{"text": "cut o', "this is not JSON"),
            (b'{"text": "a"} {"text": "b"}', "this is not JSON"),
            (b'{"text":\n"a"}', "this is not JSON"),
            (b'{"body": "a", "id": 1}', 'there is no field "text".*"body", "id"'),
            (b'{"text": null}', '"text" is null, not text'),
            (b'{"text": ["a"]}', r'"text" is \["a"\], not text'),
            (b'["a"]', ".* is not an object"),
            (b'{"a":' + b"[" * 100_000, "this JSON is nested too deeply"),
        ],
        ids=lambda value: str(value)[:20],
    )
    def test_a_bad_line_is_an_error_with_file_and_line(self, tmp_path, sizes, line, cause):
        (tmp_path / "a.jsonl").write_bytes(CLEAN + b"\n" + line + b"\n" + CLEAN)
        with pytest.raises(BpetokError, match=rf"a\.jsonl, line 7: {cause}"):
            read_documents(tmp_path, **sizes)


@pytest.mark.parametrize("line", [b'{"text": "a"}{"text": "b"}', b'{"text": "a", "b":\n{}}'])
def test_among_clean_lines_each_object_must_still_have_its_own(tmp_path, line):
    (tmp_path / "a.jsonl").write_bytes(CLEAN + line + b"\n" + CLEAN)
    with pytest.raises(BpetokError, match="line 6: this is not JSON"):
        read_documents(tmp_path)


def test_a_lone_surrogate_in_json_is_read_as_python_reads_it(tmp_path):
    (tmp_path / "a.jsonl").write_bytes(rb'{"text": "pear\ud83cplum"}')
    assert read_documents(tmp_path) == ["pear\ud83cplum"]


@pytest.mark.parametrize("field", ["body", "本文", 'a "b"\\', ""])
def test_any_key_can_be_the_field(tmp_path, field):
    (tmp_path / "a.jsonl").write_bytes(json_lines(["a"], field))
    assert read_documents(tmp_path, field=field) == ["a"]


def test_the_name_decides_the_format_unless_it_is_given(tmp_path):
    (tmp_path / "a.json").write_bytes(CLEAN)
    (tmp_path / "a.json.gz").write_bytes(gzip.compress(CLEAN))
    assert read_documents(tmp_path) == [CLEAN.decode(), *DOCUMENTS]
    assert read_documents(tmp_path, file_format="jsonl") == DOCUMENTS * 2
    assert read_documents(tmp_path, file_format="text") == [CLEAN.decode()] * 2


class TestParquet:
    @pytest.mark.parametrize("kind", ["string", "large_string", "binary", "dictionary"])
    def test_every_kind_of_text_column_is_read(self, tmp_path, kind):
        column = pa.array(DOCUMENTS)
        column = column.dictionary_encode() if kind == "dictionary" else column.cast(kind)
        write_parquet(tmp_path / "a.parquet", column, row_group_size=2)
        assert read_documents(tmp_path) == DOCUMENTS

    def test_the_name_in_pandas_manual_is_parquet(self, tmp_path):
        write_parquet(tmp_path / "df.parquet.gzip", DOCUMENTS, compression="gzip")
        assert read_documents(tmp_path) == DOCUMENTS

    def test_the_field_is_the_one_column_of_exactly_that_name(self, tmp_path):
        columns = [[{"b": "member"}], ["column"], ["one"], ["two"]]
        pq.write_table(pa.table(columns, ["a", "a.b", "text", "text"]), tmp_path / "a.parquet")
        assert read_documents(tmp_path, field="a.b") == ["column"]
        with pytest.raises(BpetokError, match='several columns named "text"'):
            read_documents(tmp_path)

    def test_a_table_without_rows_has_no_documents(self, tmp_path):
        write_parquet(tmp_path / "a.parquet", pa.array([], pa.string()))
        assert read_documents(tmp_path, share_bytes=10) == []

    @pytest.mark.parametrize(
        ("column", "options", "message"),
        [
            (["a"] * 4 + [None], {}, 'row 5: "text" is null'),
            ([b"a"] * 4 + [b"\xff"], {}, "row 5: byte 0xFF"),
            ([1, 2], {}, "a column of int64"),
            (["a"], {"field": "body"}, 'no field "body".*"id", "text"'),
        ],
    )
    def test_what_is_not_text_is_an_error(self, tmp_path, column, options, message):
        write_parquet(tmp_path / "a.parquet", column, row_group_size=2)
        with pytest.raises(BpetokError, match=rf"a\.parquet.*{message}"):
            read_documents(tmp_path, share_bytes=10, **options)

    def test_a_cut_off_file_is_an_error(self, tmp_path):
        path = tmp_path / "a.parquet"
        write_parquet(path, DOCUMENTS)
        path.write_bytes(path.read_bytes()[:-20])
        with pytest.raises(BpetokError, match=r"a\.parquet is cut off"):
            read_documents(path)


@pytest.mark.parametrize(
    "option",
    [{"encoding": "utf-9"}, {"encoding": "hex"}, {"errors": "ignore"}, {"file_format": "csv"}],
)
def test_a_bad_option_is_refused_before_any_file_is_read(option):
    with pytest.raises(BpetokError, match=next(iter(option.values()))):
        Reader(**option)
