"""Commands that make, convert and describe tokenizers."""

import errno
import itertools
import os
from pathlib import Path
from typing import Annotated, Any

import typer

import bpetok
from bpetok.cli.options import (
    SOURCE_HELP,
    AsJson,
    Loading,
    Paths,
    Reading,
    SaveFormat,
    Scheduler,
    Settings,
    Source,
    executor_at,
    given,
    local,
    output_option,
)
from bpetok.cli.output import legible, to_json, write, write_json
from bpetok.display import counted
from bpetok.errors import BpetokError, check_choice

SHOWN_SPECIAL_TOKENS = 10
_PROPERTIES = (
    *("vocab_size", "num_merges", "max_code", "index_base", "pretokenizer", "unit", "end_of_word"),
    *("ignore_case", "strip_accents", "context_size", "on_unknown"),
    *("padding_token", "padding_code", "start_token", "start_code"),
    *("unknown_token", "unknown_code", "separator_token", "separator_code", "special_tokens"),
)


def _training(help: str, metavar: str) -> Any:
    return typer.Option(help=help, metavar=metavar, rich_help_panel="Training")


def train(
    paths: Paths,
    output: Annotated[str, output_option("Where to save the tokenizer.")],
    settings: Settings,
    reading: Reading,
    vocab_size: Annotated[int | None, _training("Stop at this many tokens.", "N")] = None,
    num_merges: Annotated[int | None, _training("Stop at this many merges.", "N")] = None,
    min_frequency: Annotated[int | None, _training("Merge no rarer pair.", "N")] = None,
    max_token_length: Annotated[int | None, _training("Make no longer token.", "N")] = None,
    ties: Annotated[str | None, _training("Break ties by codes or by text.", "RULE")] = None,
    byte_order: Annotated[str | None, _training("Number bytes as gpt2 or raw.", "ORDER")] = None,
    bigrams: Annotated[
        int | None,
        _training("Cut text without spaces, except inside its N commonest bigrams.", "N"),
    ] = None,
    mixed: Annotated[
        str | None, _training("With --bigrams, keep or split where such text ends.", "ACTION")
    ] = None,
    primary_vocab_ratio: Annotated[
        float | None,
        _training("Below 1, with --unit unicode, leave the rest to byte fallback.", "RATIO"),
    ] = None,
    start_from: Annotated[
        str | None, _training("Extend this tokenizer, keeping its codes.", "TOKENIZER")
    ] = None,
    to: SaveFormat = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Learn a vocabulary from files."""
    from bpetok.corpus.files import check_no_pipes, check_not_input
    from bpetok.corpus.finding import find_files

    if vocab_size is None and num_merges is None:
        raise typer.BadParameter("Give --vocab-size, --num-merges or both.")
    if mixed is not None and bigrams is None:
        raise typer.BadParameter("--mixed needs --bigrams.")
    mixed = check_choice("--mixed", mixed or "keep", ("keep", "split"))
    if bigrams is not None and start_from is not None:
        raise typer.BadParameter("--start-from keeps its own pretokenizer, so leave out --bigrams.")
    files = find_files(paths)
    targets = _targets(output, to)
    check_not_input(targets, [file.local_path for file in files])
    if start_from is not None:
        Loading().check_not_source(targets, start_from)
    options = settings.keywords() | given(
        vocab_size=vocab_size,
        num_merges=num_merges,
        min_frequency=min_frequency,
        max_token_length=max_token_length,
        ties=ties,
        byte_order=byte_order,
        primary_vocab_ratio=primary_vocab_ratio,
        start_from=None if start_from is None else bpetok.load(start_from),
    )
    with executor_at(scheduler) as executor:
        corpus = {"files": paths, "executor": executor, **vars(reading)}
        if bigrams is not None:
            check_no_pipes(files, "With --bigrams the input is read twice")
            roles = [value for name, value in options.items() if name.endswith("_token") and value]
            special = [*options.get("special_tokens", ()), *roles]
            selection = bpetok.count_bigrams(special_tokens=special, **corpus).select(bigrams)
            base = options.get("pretokenizer", "gpt2")
            options["pretokenizer"] = bpetok.pretokenizers.Bigrams(base, selection, mixed)
        tokenizer = bpetok.train(**corpus, **options)
    try:
        tokenizer.save(output, format=to)
    except BpetokError as error:
        kept = _keep(tokenizer, Path(output))
        raise BpetokError(f"{error} What was learned is kept in {kept}.") from None
    _report(tokenizer, output, as_json)


def convert(
    source: Annotated[str, typer.Argument(metavar="SOURCE", help=SOURCE_HELP)],
    output: Annotated[
        str, typer.Argument(metavar="OUT", callback=local, help="The file or folder to write.")
    ],
    loading: Loading,
    to: SaveFormat = None,
    as_json: AsJson = False,
) -> None:
    """Save a tokenizer in another format. An export that would change the tokens is refused."""
    loading.check_not_source(_targets(output, to), source)
    tokenizer = loading.load(source)
    tokenizer.save(output, format=to)
    _report(tokenizer, output, as_json)


def info(source: Source, loading: Loading, as_json: AsJson = False) -> None:
    """Show a tokenizer's settings."""
    tokenizer = loading.load(source)
    settings = {name: getattr(tokenizer, name) for name in _PROPERTIES}
    settings["pretokenizer"] = str(settings["pretokenizer"])
    special = settings["special_tokens"] = dict(settings["special_tokens"])
    if as_json:
        write_json(settings)
        return
    shown = {name: to_json(value) for name, value in settings.items()}
    shown["pretokenizer"] = legible(settings["pretokenizer"])
    if (more := len(special) - SHOWN_SPECIAL_TOKENS) > 0:
        first = dict(list(special.items())[:SHOWN_SPECIAL_TOKENS])
        shown["special_tokens"] = f"{to_json(first)} and {more:,} more"
    width = max(map(len, shown))
    write("".join(f"{name:<{width}}  {value}\n" for name, value in shown.items()))


def _targets(output: str, to: str | None) -> list[Path]:
    """The files that saving will write. A bad name is refused now, not after the work."""
    from bpetok.formats import FORMATS, sources

    path = Path(output)
    is_pair = to is not None and check_choice("--to", to, FORMATS) == "gpt2"
    if is_pair and path.is_file():
        raise NotADirectoryError(errno.ENOTDIR, "This is a file. Give a folder's name", output)
    if not is_pair and (path.is_dir() or output.endswith(("/", os.sep))):
        raise IsADirectoryError(errno.EISDIR, "This is a folder. Give a file's name", output)
    folder = path if path.is_dir() else path.parent
    if not folder.is_dir():
        raise FileNotFoundError(errno.ENOENT, "No such folder. Make it first", str(folder))
    if not os.access(folder, os.W_OK):
        raise PermissionError(errno.EACCES, "You cannot write here. Choose another", str(folder))
    return [path / name for name in sources.PAIRS[0]] if is_pair else [path]


def _keep(tokenizer: "bpetok.BpeTokenizer", output: Path) -> Path:
    """Save in bpetok's own format, under a new name beside an output that was refused."""
    paths = (Path(f"{output.absolute()}.{number}.json") for number in itertools.count(1))
    path = next(path for path in paths if not path.exists())
    tokenizer.save(path)
    return path


def _report(tokenizer: "bpetok.BpeTokenizer", output: str, as_json: bool) -> None:
    size, merges = tokenizer.vocab_size, tokenizer.num_merges
    if as_json:
        write_json({"path": output, "vocab_size": size, "num_merges": merges})
    else:
        write(f"{legible(output)}: {counted(token=size, merge=merges)}\n")
