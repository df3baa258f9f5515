"""The arguments and options that several commands share."""

import contextlib
import dataclasses
import os
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import bpetok
from bpetok.cli.output import as_utf8
from bpetok.errors import BpetokError, import_extra, quoted

if TYPE_CHECKING:
    from bpetok.corpus.reading import Reader

SCHEDULER_SECONDS = 10


def utf8(value: Any) -> Any:
    """Read text arguments as UTF-8 where the locale could not decode them."""
    if isinstance(value, list | tuple):
        return [utf8(item) for item in value]
    text = value and as_utf8(value)
    if any("\udc80" <= character <= "\udcff" for character in text or ""):
        raise typer.BadParameter(f"{quoted(text)} is not valid UTF-8.")
    return text


def local(name: str | None) -> str | None:
    """Refuse as an output what `Path` would turn into some other local name."""
    if name is not None and (name in ("", "-") or "://" in name):
        raise typer.BadParameter(f"{quoted(name)} is not a local file. Give a file's name.")
    return name and os.path.expanduser(name)  # noqa: PTH111 - this one accepts any "~name"


def output_option(help: str) -> Any:
    return typer.Option("--output", "-o", metavar="OUT", callback=local, help=help)


def _tokenizer_option(help: str, metavar: str | None = None, *names: str) -> Any:
    callback = utf8 if metavar in ("TOKEN", "REGEX") else None
    return typer.Option(
        *names, help=help, metavar=metavar, callback=callback, rich_help_panel="Tokenizer"
    )


def _input_option(help: str, metavar: str, *names: str) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, callback=utf8, rich_help_panel="Input")


SOURCE_HELP = "A name such as mini, gpt2 or cl100k_base, a file, a folder, or a Hub repository."
PRETOKENIZER_HELP = "gpt2, gpt4, o200k, bert, whitespace, mecab or none."
FORMAT_HELP = (
    "bpetok, huggingface, gpt2, tiktoken, matlab or subword-nmt. By default the name decides."
)

Source = Annotated[str, typer.Argument(metavar="TOKENIZER", help=SOURCE_HELP)]
File = Annotated[str, typer.Argument(metavar="FILE", help="A text file; - is standard input.")]
Paths = Annotated[
    list[str],
    typer.Argument(metavar="PATH", help="Files, folders, globs or URLs; - is standard input."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Write JSON, for scripts.")]
SaveFormat = Annotated[str | None, typer.Option("--to", metavar="FORMAT", help=FORMAT_HELP)]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Work on the Dask cluster with this scheduler."),
]
AllowedSpecial = Annotated[
    list[str] | None,
    typer.Option(
        metavar="TOKEN",
        callback=utf8,
        help="Read this special token in the text as its code, or all. Repeatable.",
    ),
]


def given(**options: Any) -> dict[str, Any]:
    """The options that were set, so that the library's defaults apply to the others."""
    return {name: value for name, value in options.items() if value is not None and value != []}


@dataclasses.dataclass
class Settings:
    """The constructor's options. One that is not given keeps its source's value."""

    pretokenizer: Annotated[str | None, _tokenizer_option(PRETOKENIZER_HELP, "NAME")] = None
    pattern: Annotated[
        str | None, _tokenizer_option("Split words with this regular expression.", "REGEX")
    ] = None
    index_base: Annotated[
        int | None, _tokenizer_option("The first code: 0, or 1 as in MATLAB.", "0|1")
    ] = None
    ignore_case: Annotated[
        bool | None, _tokenizer_option("Lowercase each word.", None, "--ignore-case/--keep-case")
    ] = None
    strip_accents: Annotated[
        bool | None, _tokenizer_option("Remove accents.", None, "--strip-accents/--keep-accents")
    ] = None
    context_size: Annotated[int | None, _tokenizer_option("The model's limit.", "N")] = None
    special_tokens: Annotated[
        list[str] | None,
        _tokenizer_option("A control token. Repeatable.", "TOKEN", "--special-token"),
    ] = None
    padding_token: Annotated[str | None, _tokenizer_option("Pads a batch.", "TOKEN")] = None
    start_token: Annotated[str | None, _tokenizer_option("Goes before a text.", "TOKEN")] = None
    separator_token: Annotated[str | None, _tokenizer_option("Follows a text.", "TOKEN")] = None
    unknown_token: Annotated[
        str | None, _tokenizer_option("Stands for an unknown symbol.", "TOKEN")
    ] = None
    on_unknown: Annotated[
        str | None, _tokenizer_option("With no unknown token: error or skip.", "ACTION")
    ] = None
    unit: Annotated[
        str | None, _tokenizer_option("What words start as: byte, unicode or character.", "KIND")
    ] = None
    end_of_word: Annotated[
        str | None, _tokenizer_option("Marks a word's last unit, such as </w>.", "TOKEN")
    ] = None

    def keywords(self) -> dict[str, Any]:
        keywords = given(**vars(self))
        if "pattern" in keywords:
            if "pretokenizer" in keywords:
                raise typer.BadParameter("Give --pretokenizer or --pattern, not both.")
            keywords["pretokenizer"] = bpetok.pretokenizers.Pattern(keywords.pop("pattern"))
        return keywords


@dataclasses.dataclass
class Loading(Settings):
    merges: Annotated[
        Path | None, _tokenizer_option("The merges, if TOKENIZER is a vocabulary file.", "FILE")
    ] = None

    def load(self, source: str) -> "bpetok.BpeTokenizer":
        return bpetok.load(source, **self.keywords())

    def check_not_source(self, outputs: Iterable[Path], source: str) -> None:
        """Refuse to write over a file that the tokenizer is loaded from."""
        from bpetok.corpus.files import check_not_input
        from bpetok.formats import BUILT_IN, sources

        if source not in BUILT_IN and Path(source).is_dir():
            source = str(sources.identify(Path(source))[1])
        check_not_input(outputs, [source, self.merges, *(sources.pair_of(Path(source)) or ())])


@dataclasses.dataclass
class Decoding:
    """How the bytes of a file become text."""

    encoding: Annotated[str, _input_option("The files' text encoding.", "NAME")] = "utf-8"
    errors: Annotated[
        str, _input_option("For a bad byte: strict, or replace it with U+FFFD.", "ACTION")
    ] = "strict"

    def reader(self) -> "Reader":
        from bpetok.corpus.reading import Reader

        return Reader(**{"file_format": "text", **vars(self)})


@dataclasses.dataclass
class Reading(Decoding):
    """How files become documents."""

    field: Annotated[
        str, _input_option("The key or column of text in JSON Lines and Parquet.", "NAME")
    ] = "text"
    file_format: Annotated[
        str | None, _input_option("text, jsonl or parquet. By default each name decides.", "FORMAT")
    ] = None


def allowed(tokens: list[str] | None) -> Any:
    """`--allowed-special` as `encode` takes it."""
    return "all" if "all" in (tokens or ()) else tuple(tokens or ())


@contextlib.contextmanager
def executor_at(scheduler: str | None) -> Iterator[Executor | None]:
    if scheduler is None:
        yield None
        return
    distributed = import_extra("distributed", "dask", "--scheduler")
    try:
        client = distributed.Client(scheduler, timeout=SCHEDULER_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise BpetokError(
            f"No Dask scheduler answers at {quoted(scheduler)} ({error}). "
            "Check the address, or start one with: dask scheduler"
        ) from None
    with client:
        yield client.get_executor()
