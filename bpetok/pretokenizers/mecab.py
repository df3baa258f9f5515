"""Japanese words, from MeCab."""

import functools
import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bpetok import unicode
from bpetok.errors import BpetokError, import_extra, wrong_type

# MeCab keeps lengths in 16 bits and path costs in 32, so it is given this many characters at most.
PASSAGE_CHARACTERS = 8192

# Matched from the start of a passage, in order of preference, to find where it should end.
_PASSAGE_ENDS = [re.compile(f"(?s).+[{ends}]") for ends in ("\n", "。！？", " \t、")]


@dataclass(frozen=True)
class Mecab:
    """Words as MeCab finds them, without the whitespace. The default dictionary is IPADIC.

    `dictionary` is the folder of a compiled system dictionary, and `user_dictionary` a .dic file.
    """

    dictionary: str | os.PathLike[str] | None = None
    user_dictionary: str | os.PathLike[str] | None = None

    def __post_init__(self) -> None:
        for name in ("dictionary", "user_dictionary"):
            path = getattr(self, name)
            if path is not None:
                if not isinstance(path, str | os.PathLike):
                    raise wrong_type(name, path, "a path")
                object.__setattr__(self, name, os.fspath(path))

    def __call__(self, text: str) -> list[str]:
        parse, visible_runs = _tagger(self).parse, _visible_runs().findall
        words = []
        for passage in _passages(unicode.without_surrogates(text)):
            # fugashi strips the end of its result, and with it U+001C to U+001F, which are text.
            stripped = passage[len(passage.rstrip()) :]
            words += visible_runs(f"{parse(passage)} {stripped}")
        return words


@functools.cache
def _tagger(mecab: Mecab) -> Any:
    """One for all threads: fugashi never frees a tagger, and `parse` holds the GIL throughout."""
    purpose = "The MeCab pretokenizer"
    fugashi = import_extra("fugashi", "mecab", purpose)
    dictionary = Path(mecab.dictionary or import_extra("ipadic", "mecab", purpose).DICDIR)
    user = [] if mecab.user_dictionary is None else [Path(mecab.user_dictionary)]
    for path in (dictionary / "sys.dic", *user):
        if not path.is_file():
            raise BpetokError(f"There is no MeCab dictionary at {path}. Check the path.")
    # The dictionary's own settings stand in for a mecabrc, so none on the machine is read.
    arguments = ["-Owakati", "-r", str(dictionary / "dicrc"), "-d", str(dictionary)]
    # MeCab reads this option as a line of CSV.
    arguments += ['--userdic="{}"'.format(str(path).replace('"', '""')) for path in user]
    try:
        tagger = fugashi.GenericTagger(shlex.join(arguments))
    except RuntimeError:
        raise BpetokError(
            f"MeCab cannot open the dictionaries of {mecab}. Compile a user dictionary with "
            "mecab-dict-index, against the same system dictionary."
        ) from None
    charset = tagger.dictionary_info[0]["charset"]
    if charset.lower().replace("-", "") != "utf8":
        raise BpetokError(f"The MeCab dictionary is in {charset}. Compile it as UTF-8.")
    return tagger


@functools.cache
def _visible_runs() -> re.Pattern[str]:
    return re.compile(f"[^{unicode.class_body(unicode.ranges_of(unicode.whitespace()))}]+")


def _passages(text: str) -> Iterator[str]:
    """Cut text into what MeCab can take whole: it stops at NUL, and fails on very long input."""
    for stretch in text.split("\0"):
        start = 0
        while len(stretch) - start > PASSAGE_CHARACTERS:
            limit = start + PASSAGE_CHARACTERS
            matches = (end.match(stretch, start, limit) for end in _PASSAGE_ENDS)
            end = next((match.end() for match in matches if match), limit)
            yield stretch[start:end]
            start = end
        yield stretch[start:]
