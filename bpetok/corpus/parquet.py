"""Documents from Parquet."""

import contextlib
import io
from collections.abc import Iterator
from typing import Any, cast

from bpetok.corpus.compression import is_about_contents
from bpetok.corpus.files import InputFile
from bpetok.corpus.parts import Part, Records, bad_byte, missing_field, not_text
from bpetok.errors import BpetokError, import_extra, quoted

# A dictionary-encoded column is far larger than its metadata says, so rows are capped as well.
MAX_BATCH_ROWS = 2048
_TEXT_TYPES = (
    "string",
    "large_string",
    "string_view",
    "binary",
    "large_binary",
    "binary_view",
    "null",
)


@contextlib.contextmanager
def _open(file: InputFile) -> Iterator[Any]:
    pyarrow = import_extra("pyarrow", "parquet", f"Reading {file.name}")
    parquet = import_extra("pyarrow.parquet", "parquet", f"Reading {file.name}")
    with file.open(in_order=False) as (stream, _):
        source = io.BytesIO(stream.read()) if file.is_pipe else stream
        try:
            # With a buffer, a row group is read page by page instead of whole.
            yield parquet.ParquetFile(source, buffer_size=2**20, pre_buffer=False)
        except (pyarrow.ArrowException, OSError) as error:
            if not is_about_contents(error):
                raise
            raise BpetokError(
                f"{file.name} is cut off, damaged, or not Parquet ({error}). "
                "Fetch it again, or correct its name."
            ) from None


def row_group_sizes(file: InputFile) -> list[int]:
    """The bytes in each row group, before compression."""
    with _open(file) as table:
        return [table.metadata.row_group(i).total_byte_size for i in range(table.num_row_groups)]


def read_parquet(part: Part, field: str, errors: str, chunk_bytes: int) -> Iterator[Records]:
    """Yield the texts of some rows at a time."""
    name = part.file.name
    with _open(part.file) as table:
        if field not in table.schema_arrow.names:
            raise BpetokError(f"{name}: {missing_field(field, table.schema_arrow.names)}")
        if table.schema_arrow.names.count(field) > 1:
            raise BpetokError(f"{name} has several columns named {quoted(field)}. Rename them.")
        groups = [table.metadata.row_group(i) for i in range(table.num_row_groups)]
        row = sum(group.num_rows for group in groups[: part.start])
        rows = sum(group.num_rows for group in groups[part.start : part.stop])
        for index in range(len(groups))[part.start : part.stop]:
            group = groups[index]
            batch_rows = chunk_bytes * group.num_rows // max(group.total_byte_size, 1)
            batch_rows = min(max(batch_rows, 1), MAX_BATCH_ROWS)
            for batch in table.iter_batches(batch_rows, [index], [field], use_threads=False):
                column = batch.column(field)  # "a.b" also selects the member b of a column a
                if hasattr(column, "dictionary_decode"):
                    column = column.dictionary_decode()
                texts = _texts(column, name, row, field, errors)
                row += len(texts)
                yield Records(texts, part.size * len(texts) // max(rows, 1), column.nbytes)


def _texts(column: Any, name: str, rows_before: int, field: str, errors: str) -> list[str]:
    if str(column.type) not in _TEXT_TYPES:
        raise BpetokError(f"{name}: {not_text(field, f'a column of {column.type}')}")
    if "string" in str(column.type) and not column.null_count:
        with contextlib.suppress(UnicodeDecodeError):
            return cast(list[str], column.to_pylist())
    texts = []
    for row, value in enumerate(column.cast("large_binary").to_pylist(), rows_before + 1):
        if value is None:
            raise BpetokError(f"{name}, row {row}: {not_text(field, 'null')}")
        try:
            texts.append(value.decode("utf-8", errors))
        except UnicodeDecodeError as error:
            raise bad_byte(f"{name}, row {row}", error) from None
    return texts
