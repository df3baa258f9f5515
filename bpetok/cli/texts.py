"""Commands on one text."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import bpetok
from bpetok.cli.options import (
    PRETOKENIZER_HELP,
    AllowedSpecial,
    AsJson,
    Decoding,
    File,
    Loading,
    Source,
    allowed,
    local,
    utf8,
)
from bpetok.cli.output import to_json, write, write_json, write_rich, write_text
from bpetok.display import escaped
from bpetok.errors import BpetokError, quoted

if TYPE_CHECKING:
    import numpy as np
    import numpy.typing as npt

    from bpetok.corpus.parts import Part

# Besides spaces, what JSON and MATLAB put between numbers.
_CODE_SEPARATORS = str.maketrans("[],;", "    ")
_PLAIN_CODES = re.compile(r"(?:\s*+[0-9]{1,9}+\b)*+\s*+")
_NUMBER = re.compile(r"-?[0-9]++\.?[0-9]*+([eE][-+]?[0-9]+)?")


def show(
    source: Source,
    text: Annotated[
        str, typer.Argument(metavar="TEXT", help="The text; - is standard input.", callback=utf8)
    ],
    loading: Loading,
    decoding: Decoding,
    html: Annotated[
        str | None,
        typer.Option(metavar="FILE", callback=local, help="Write a page to this file instead."),
    ] = None,
    allowed_special: AllowedSpecial = None,
    as_json: AsJson = False,
) -> None:
    """Show a text's tokens in colour, with their codes."""
    from bpetok.storage import atomic_path

    tokenizer = loading.load(source)
    text = _whole_text(text, decoding) if text == "-" else text
    view = tokenizer.show(text, allowed_special=allowed(allowed_special))
    if html is not None:
        loading.check_not_source([Path(html)], source)
        with atomic_path(Path(html)) as draft:
            draft.write_bytes(view.page().encode())
    if as_json:
        tokens = zip(view.codes.tolist(), view.labels, view.spans.tolist(), strict=True)
        write_json([{"code": c, "token": t, "start": s, "end": e} for c, t, (s, e) in tokens])
    elif html is None:
        write_rich(view)


def encode(
    source: Source,
    loading: Loading,
    decoding: Decoding,
    file: File = "-",
    add_special_tokens: Annotated[
        bool,
        typer.Option(
            "--add-special-tokens/--no-special-tokens", help="Add the start and separator tokens."
        ),
    ] = True,
    allowed_special: AllowedSpecial = None,
    as_json: AsJson = False,
) -> None:
    """Write a text's codes, as spaced integers."""
    from bpetok.corpus.encoding import DocumentEncoder

    tokenizer = loading.load(source)
    batches: Iterable[Any]
    if allowed_special:  # a cut between blocks could fall inside a special token
        text, special = _whole_text(file, decoding), allowed(allowed_special)
        batches = [
            tokenizer.encode(text, add_special_tokens=add_special_tokens, allowed_special=special)
        ]
    else:
        encoder = DocumentEncoder(tokenizer, add_special_tokens=add_special_tokens)
        batches = (codes.values for _, codes in encoder.blocks(decoding.reader(), [_part(file)]))
    _write_list((map(str, codes.tolist()) for codes in batches), " ", as_json)


def decode(
    source: Source,
    loading: Loading,
    decoding: Decoding,
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="A file of codes; - is standard input.")
    ] = "-",
    skip_special_tokens: Annotated[
        bool, typer.Option("--skip-special-tokens", help="Leave the special tokens out.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Write the text of codes that spaces, commas or lines separate."""
    import numpy as np

    tokenizer = loading.load(source)
    codes = np.concatenate(list(_read_codes(file, decoding)))
    text = tokenizer.decode(codes, skip_special_tokens=skip_special_tokens)
    (write_json if as_json else write_text)(text)


def words(
    pretokenizer: Annotated[
        str, typer.Argument(metavar="PRETOKENIZER", help=PRETOKENIZER_HELP, callback=utf8)
    ],
    decoding: Decoding,
    file: File = "-",
    pattern: Annotated[
        bool, typer.Option("--pattern", help="PRETOKENIZER is a regular expression.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    r"""Write a text's words, one a line. Line ends and backslashes are escaped, as in \n."""
    splitter = bpetok.pretokenizers.Pattern(pretokenizer) if pattern else pretokenizer
    tokenizer = bpetok.BpeTokenizer({"a": 0}, [], pretokenizer=splitter)
    spell = to_json if as_json else lambda word: escaped(word.replace("\\", "\\\\"))
    blocks = decoding.reader().blocks([_part(file)], tokenizer._engine.last_cut)
    _write_list((map(spell, tokenizer.word_tokenize(b.texts[0])) for b in blocks), "\n", as_json)


def chunk(
    source: Source,
    loading: Loading,
    decoding: Decoding,
    file: File = "-",
    max_tokens: Annotated[
        int | None,
        typer.Option(metavar="N", help="The most codes in a chunk; by default the context size."),
    ] = None,
    overlap: Annotated[
        int, typer.Option(metavar="N", help="The most codes that neighbours share.")
    ] = 0,
    as_json: Annotated[bool, typer.Option("--json", hidden=True)] = True,
) -> None:
    """Cut a text into chunks that fit a model, as JSON Lines of text, start, end and codes."""
    tokenizer = loading.load(source)
    if max_tokens is None and tokenizer.context_size is None:
        raise typer.BadParameter("This tokenizer has no context size, so give --max-tokens.")
    for piece in tokenizer.chunk(_whole_text(file, decoding), max_tokens, overlap=overlap):
        write_json({**piece._asdict(), "codes": piece.codes.tolist()})


def _part(path: str) -> "Part":
    from bpetok.corpus.finding import find_files
    from bpetok.corpus.parts import Part

    try:
        file, *others = find_files(path)
    except FileNotFoundError as error:
        problem = f"{error.strerror}. Give a file, or send the text to standard input"
        raise FileNotFoundError(error.errno, problem, error.filename) from None
    if others or not file.named:
        raise BpetokError(f"{path} is a folder or a glob. Give one file, or use count or pack.")
    return Part(file, file.size)


def _whole_text(path: str, decoding: Decoding) -> str:
    (block,) = decoding.reader().blocks([_part(path)], last_cut=lambda text: 0)
    return block.texts[0]


def _write_list(batches: Iterable[Iterable[str]], separator: str, as_json: bool) -> None:
    """Write items as they come. Nothing is written before the first batch is ready."""
    separator = ", " if as_json else separator
    opening, started = "[" if as_json else "", False
    for batch in batches:
        if items := separator.join(batch):
            write((separator if started else opening) + items)
            started = True
    if as_json:
        write("]\n" if started else "[]\n")
    elif started:
        write("\n")


def _read_codes(path: str, decoding: Decoding) -> Iterator["npt.NDArray[np.int64]"]:
    """Yield a file's codes, a block at a time."""
    import numpy as np

    def last_space(text: str) -> int:
        return max(text.rfind(" "), text.rfind("\n"), 0)

    lines_before = 0
    for block in decoding.reader().blocks([_part(path)], last_space):
        text = block.texts[0].translate(_CODE_SEPARATORS)
        codes: Iterable[int] = map(int, text.split())
        if not _PLAIN_CODES.fullmatch(text):
            lines = enumerate(text.split("\n"), lines_before + 1)
            codes = (_code(field, number) for number, line in lines for field in line.split())
        yield np.fromiter(codes, np.int64)
        lines_before += text.count("\n")


def _code(field: str, line_number: int) -> int:
    """A whole number, also as MATLAB and NumPy write one: 5.0000000e+01."""
    if _NUMBER.fullmatch(field) and (number := float(field)).is_integer() and abs(number) < 2**53:
        return int(number)
    raise BpetokError(
        f"Line {line_number}: {quoted(field)} is not a code. "
        "Give whole numbers, as encode writes them."
    )
