"""Commands on many files."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import bpetok
from bpetok.cli.options import (
    SOURCE_HELP,
    AsJson,
    Loading,
    Paths,
    Reading,
    Scheduler,
    Source,
    executor_at,
    output_option,
    utf8,
)
from bpetok.cli.output import legible, say, write, write_json, write_rich
from bpetok.display import counted

if TYPE_CHECKING:
    from rich.table import Table

    from bpetok.corpus.files import InputFile
    from bpetok.corpus.reading import Reader
    from bpetok.corpus.token_counts import TokenCount

BAR_WIDTH = 16


def count(
    source: Source,
    paths: Paths,
    loading: Loading,
    reading: Reading,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Count the tokens in each file, and in all. Binary files in a folder are skipped."""
    from bpetok.corpus.token_counts import count_tokens, total_of

    reader = reading.reader()
    files, skipped = _text_files(reader, paths)
    tokenizer = loading.load(source)
    with executor_at(scheduler) as executor:
        counts = count_tokens(tokenizer, files, reader, executor=executor)
    rows = list(zip((file.name for file in files), counts, strict=True))
    total = total_of(counts).tokens
    if as_json:
        listed = [{"path": name, "tokens": t.tokens, "documents": t.documents} for name, t in rows]
        write_json({"files": listed, "total": total, "skipped": skipped})
        return
    lines = [*((legible(name), found.tokens) for name, found in rows), ("total", total)]
    write("".join(f"{tokens:>{len(str(total))}} {name}\n" for name, tokens in lines))


def compare(
    paths: Paths,
    sources: Annotated[
        list[str],
        typer.Option("--tokenizer", "-t", metavar="TOKENIZER", help=f"{SOURCE_HELP} Repeatable."),
    ],
    loading: Loading,
    reading: Reading,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Compare tokenizers on your files: tokens, bytes per token and vocabulary use."""
    from bpetok.corpus.files import check_no_pipes
    from bpetok.corpus.token_counts import count_tokens, total_of

    reader = reading.reader()
    files, skipped = _text_files(reader, paths)
    if len(sources) > 1:
        check_no_pipes(files, "Each tokenizer reads the input again")
    tokenizers = {source: loading.load(source) for source in sources}
    with executor_at(scheduler) as executor:
        counts = {
            source: count_tokens(tokenizer, files, reader, executor=executor, detailed=True)
            for source, tokenizer in tokenizers.items()
        }

    def row(source: str, found: "TokenCount") -> dict[str, Any]:
        return {
            "tokenizer": source,
            "tokens": found.tokens,
            "bytes": found.text_bytes,
            "bytes_per_token": found.text_bytes / found.tokens if found.tokens else None,
            "codes_used": len(found.codes_used),
            "vocab_size": tokenizers[source].vocab_size,
        }

    by_file = [
        (file.name, [row(source, counts[source][index]) for source in tokenizers])
        for index, file in enumerate(files)
    ]
    total = [row(source, total_of(counts[source])) for source in tokenizers]
    if as_json:
        listed = [{"path": name, **figures} for name, rows in by_file for figures in rows]
        write_json({"files": listed, "total": total, "skipped": skipped})
        return
    # The folder that all the names start with would crowd out the bars.
    folder = os.path.commonprefix([file.name for file in files])  # noqa: RUF071 - cut below
    groups = [(name[folder.rfind(os.sep) + 1 :], rows) for name, rows in by_file]
    write_rich(_comparison(groups if len(files) == 1 else [*groups, ("total", total)]))


def pack(
    source: Source,
    paths: Paths,
    output: Annotated[str, output_option("The corpus, such as train.bin.")],
    loading: Loading,
    reading: Reading,
    end_token: Annotated[
        str | None,
        typer.Option(metavar="TOKEN", callback=utf8, help="Put this after each document."),
    ] = None,
    dtype: Annotated[
        str | None,
        typer.Option(metavar="TYPE", help="uint16 or uint32; by default the smaller that fits."),
    ] = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Encode files into a training corpus. Run a stopped job again to resume it."""
    from bpetok.corpus.packed import CorpusPaths

    loading.check_not_source(CorpusPaths.of(output).files, source)
    tokenizer = loading.load(source)
    options: dict[str, Any] = {"end_token": end_token, "dtype": dtype, **vars(reading)}
    with executor_at(scheduler) as executor:
        corpus = bpetok.encode_files(tokenizer, paths, output, executor=executor, **options)
    if as_json:
        write_json({"path": str(corpus.path), **corpus.manifest})
    else:
        size = counted(token=len(corpus.values), document=len(corpus))
        name = legible(str(Path(output).with_name(corpus.path.name)))
        write(f"{name}: {size}, {corpus.manifest['dtype']}\n")


def _text_files(reader: "Reader", paths: list[str]) -> tuple[list["InputFile"], list[str]]:
    """The files to read, and the names of the binary ones, which are listed as skipped."""
    from bpetok.corpus.finding import find_files

    files, skipped = reader.without_binary(find_files(paths))
    for name in skipped:
        say(f"skipped as binary: {name}")
    return files, skipped


def _comparison(groups: list[tuple[str, list[dict[str, Any]]]]) -> "Table":
    from rich import box
    from rich.bar import Bar
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in ("file", "tokenizer"):
        table.add_column(heading, overflow="fold")
    for heading in ("tokens", "bytes per\ntoken", "", "vocabulary\nused"):
        table.add_column(heading, justify="right", no_wrap=True)
    longest = max((row["bytes_per_token"] or 0 for _, rows in groups for row in rows), default=0)
    for name, rows in groups:
        fewest = min(row["tokens"] for row in rows)
        for row in rows:
            density = row["bytes_per_token"]
            colour = "green" if row["tokens"] == fewest else "blue"
            table.add_row(
                legible(name) if row is rows[0] else "",
                legible(row["tokenizer"]),
                f"{row['tokens']:,}",
                "" if density is None else f"{density:.2f}",
                Bar(longest or 1, 0, density or 0, width=BAR_WIDTH, color=colour),
                f"{row['codes_used'] / max(row['vocab_size'], 1):.1%}",
            )
        table.add_section()
    return table
