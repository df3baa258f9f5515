"""The library's advice, put as it is typed on a command line."""

import re
import shlex
from collections.abc import Collection

_RENAMED = {"format": "--to"}
_SWITCHES = {
    "ignore_case=True": "--ignore-case",
    "ignore_case=False": "--keep-case",
    "strip_accents=True": "--strip-accents",
    "strip_accents=False": "--keep-accents",
    "add_special_tokens=False": "--no-special-tokens",
}
_ADVICE = re.compile(
    r"""
    "[^"]*" | \w\([^()]*\)  # quoted text and the arguments of a call stay as they are
    | (?<!\S) (?:
        (?P<keyword> [a-z_]+ ) =
            (?: "(?P<double> [^"\\]* )" | '(?P<single> [^'\\]* )' | (?P<bare> \w* (?:,\d{3})* ) )
        | (?P<name> [a-z]+ (?:_[a-z]+)+ )
    ) (?= [.,;:]? (?:\s|$) )
    """,
    re.VERBOSE,
)


def in_flags(message: str, flags: Collection[str]) -> str:
    """Turn `errors="replace"` into `--errors replace`, wherever the flag is one of `flags`."""

    def typed(match: re.Match[str]) -> str:
        if _SWITCHES.get(match[0]) in flags:
            return _SWITCHES[match[0]]
        name = match["keyword"] or match["name"] or ""
        flag = _RENAMED.get(name, "--" + name.replace("_", "-"))
        if flag not in flags or match["bare"] == "None":
            return match[0]
        if (text := match["double"] or match["single"]) or match[0].endswith(("'", '"')):
            return f"{flag} {shlex.quote(text or '')}"
        return f"{flag} {(match['bare'] or '').replace(',', '')}".rstrip()

    return _ADVICE.sub(typed, message)
