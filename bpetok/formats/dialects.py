"""Translate patterns between the `regex` package, Oniguruma (tokenizers) and Rust (tiktoken).

The three agree on most spellings, but not on what `{1,3}+`, `$`, `\\w`, `(?m)` or a bracket inside
a class means. What has no exact translation is refused.
"""

import re
from typing import Literal, TypeAlias

from bpetok.errors import BpetokError, quoted
from bpetok.limits import MAX_NESTING, MAX_PATTERN_CHARACTERS

Dialect: TypeAlias = Literal["regex", "oniguruma", "rust"]

ANY = r"[\s\S]"

_CONTROLS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f", "v": "\v", "a": "\a", "e": "\x1b"}
_SHOWN = {character: f"\\{letter}" for letter, character in _CONTROLS.items() if letter in "tnr"}
_HEX_DIGITS = "0-9A-Fa-f"
# Oniguruma's \w lacks the two joiners and, outside a class, also takes Latin-1's other numbers.
_WORD = (
    r"\p{L}\p{M}\p{Nd}\p{Nl}\p{Pc}"
    "\u24b6-\u24e9\U0001f130-\U0001f149\U0001f150-\U0001f169\U0001f170-\U0001f189"
)
_LATIN_NUMBERS, _JOINERS = "²³¹¼-¾", "\u200c\u200d"
_POSIX = {
    "alnum": r"\p{Alphabetic}\d",
    "alpha": r"\p{Alphabetic}",
    "ascii": r"\x00-\x7F",
    "blank": r"\p{Zs}\t",
    "cntrl": r"\p{Cc}",
    "digit": r"\d",
    "lower": r"\p{Lowercase}",
    "punct": r"\p{P}\p{S}",
    "space": r"\s",
    "upper": r"\p{Uppercase}",
    "word": _WORD,
    "xdigit": _HEX_DIGITS,
}
_REPEAT = r"([*+?]|\{(?:[0-9]{1,6}(,[0-9]{0,6})?|(,)[0-9]{1,6})\})"
# Oniguruma alone lets one character, such as "ß", match these letters when case is ignored.
_LIGATURES = re.compile("ss|st|ff|fi|fl")


def translate(pattern: str, source: Dialect, target: Dialect = "regex") -> str:
    """A pattern that matches in `target`, "regex" or "oniguruma", as this one does in `source`."""
    reader = _Translator(pattern, source, target)
    if len(pattern) > MAX_PATTERN_CHARACTERS:
        raise reader.refuse(f"more than {MAX_PATTERN_CHARACTERS:,} characters")
    translated = reader.alternatives(frozenset(), depth=0)
    if reader.place < len(pattern):
        raise reader.refuse('a ")" that closes nothing')
    return translated


def literal(text: str) -> str:
    """A pattern that matches exactly this text, in every dialect."""
    return "".join("\\" + c if c in r"\.+*?()|[]{}^$" else _SHOWN.get(c, c) for c in text)


class _Translator:
    def __init__(self, pattern: str, source: Dialect, target: Dialect) -> None:
        self.pattern, self.place = pattern, 0
        self.source, self.target = source, target
        self.end = r"\Z" if target == "regex" else r"\z"

    def take(self, expected: str) -> re.Match[str] | None:
        if found := re.compile(expected, re.DOTALL).match(self.pattern, self.place):
            self.place = found.end()
        return found

    def refuse(self, what: str) -> BpetokError:
        return BpetokError(
            f"The pattern {quoted(self.pattern)} has {what}, before character {self.place + 1}. "
            f"bpetok cannot translate that exactly from the {self.source} dialect. "
            "Write the pattern without it."
        )

    def alternatives(self, flags: frozenset[str], depth: int) -> str:
        if depth > MAX_NESTING:
            raise self.refuse(f"more than {MAX_NESTING} levels of nesting")
        parts: list[str] = []
        while not self.take(r"(?=\)|\Z)"):
            if self.take(r"\|"):
                parts.append("|")
            elif switch := self.take(r"\(\?([a-z]*)(?:-([a-z]+))?\)"):
                # Oniguruma opens a group here, which takes in the later alternatives.
                if parts and self.source != "oniguruma":
                    raise self.refuse("flags in the middle of a group")
                parts.append(self.flagged(switch, flags, depth))
            else:
                parts.append(self.repeats(self.item(flags, depth)))
                if "i" in flags and "rust" not in self.source and self.ligature(parts[-2:]):
                    raise self.refuse("letters that one character can stand for, ignoring case")
        return "".join(parts)

    @staticmethod
    def ligature(parts: list[str]) -> bool:
        expands = len(parts[-1]) == 1 and len(parts[-1].casefold()) > 1
        return expands or bool(_LIGATURES.fullmatch("".join(parts).lower()))

    def flagged(self, switch: re.Match[str], flags: frozenset[str], depth: int) -> str:
        """A group under other flags. Only "i" is passed on; the rest are spelled out."""
        on, off = switch[1], switch[2] or ""
        if other := set(on + off) - set("im" if self.source == "oniguruma" else "imsu"):
            raise self.refuse(f"the flag {quoted(min(other))}")
        if self.source == "oniguruma":
            on, off = on.replace("m", "s"), off.replace("m", "s")
        inner = (flags | set(on)) - set(off)
        change = "" if ("i" in inner) == ("i" in flags) else "i" if "i" in inner else "-i"
        return f"(?{change}:{self.alternatives(inner, depth + 1)})"

    def item(self, flags: frozenset[str], depth: int) -> str:
        if self.take(r"(?=\()"):
            return self.group(flags, depth)
        if self.take(r"\["):
            return self.brackets(depth + 1)
        if self.take(r"\."):
            return ANY if "s" in flags else "."
        if anchor := self.take(r"[$^]|\\[AZzbB]"):
            return self.anchor(anchor[0], by_line=self.source == "oniguruma" or "m" in flags)
        if shorthand := self.shorthand(in_class=False):
            # Oniguruma does not fold a property that stands outside brackets.
            unfolded = "i" in flags and self.source == "oniguruma" and shorthand[1] in "pP"
            folded = "i" in flags and self.target == "oniguruma" and shorthand[1] in "pP"
            return f"(?-i:{shorthand})" if unfolded else f"[{shorthand}]" if folded else shorthand
        if self.take(r"[*+?]") or (self.source == "regex" and self.take(r"\{[\w,]")):
            raise self.refuse("a repeat of nothing, or fuzzy matching")
        return self.spelled(self.character())

    def group(self, flags: frozenset[str], depth: int) -> str:
        if switch := self.take(r"\(\?([a-z]*)(?:-([a-z]+))?:"):
            group = self.flagged(switch, flags, depth)
        elif opening := self.take(r"\((?:\?(<?[=!]|>)|\?P?<\w+>|(?![?*]))"):
            group = f"(?{opening[1] or ':'}{self.alternatives(flags, depth + 1)})"
        else:
            raise self.refuse("an unusual kind of group")
        if not self.take(r"\)"):
            raise self.refuse("a group that is never closed")
        return group

    def repeats(self, item: str) -> str:
        for count in range(MAX_NESTING):
            if not (found := self.take(_REPEAT)):
                return item
            repeat = found[1].replace("{,", "{0,")
            counted, exact = len(repeat) > 1, len(repeat) > 1 and not (found[2] or found[3])
            # To Oniguruma, "+" after a count, and "?" after an exact one, repeat once more.
            modes = (
                "[?+]" if self.source != "oniguruma" or not counted else "(?!)" if exact else r"\?"
            )
            mode = taken[0] if (taken := self.take(modes)) else ""
            item = (f"(?:{item})" if count else item) + repeat
            if counted and mode == "+" and self.target == "oniguruma":
                item = f"(?>{item})"
            elif not exact or mode == "+":
                item += mode
        raise self.refuse("too many repeats in a row")

    def anchor(self, anchor: str, by_line: bool) -> str:
        before_last_newline = rf"(?=\n?{self.end})"
        match anchor:
            case "^" if by_line:
                not_last = rf"(?!{self.end})" if self.source == "oniguruma" else ""
                return rf"(?:\A|(?<=\n){not_last})"
            case "^" | r"\A":
                return r"\A"
            case "$" if by_line:
                return rf"(?=\n|{self.end})"
            case "$":
                return self.end if self.source == "rust" else before_last_newline
            case r"\Z" if self.source == "rust":
                return rf"(?=\n*{self.end})"
            case r"\Z" if self.source == "oniguruma":
                return before_last_newline
            case r"\Z" | r"\z":
                return self.end
        word = f"[{self.word(in_class=False)}]"
        same, other = ("!", "=") if anchor == r"\b" else ("=", "!")
        return f"(?:(?<={word})(?{same}{word})|(?<!{word})(?{other}{word}))"

    def word(self, in_class: bool) -> str:
        if self.source == "oniguruma":
            return _WORD + ("" if in_class else _LATIN_NUMBERS)
        return r"\w" + (_JOINERS if self.target == "oniguruma" else "")

    def shorthand(self, in_class: bool) -> str | None:
        """A class written with a backslash, as an escape or in brackets."""
        if found := self.take(r"\\[dDsS]"):
            return found[0]
        if found := self.take(r"\\[wW]" if self.source == "regex" else r"\\[wWhH]"):
            members = self.word(in_class) if found[0][1] in "wW" else _HEX_DIGITS
            return found[0] if members == r"\w" else f"[{'^' * found[0].isupper()}{members}]"
        short = "(?!)" if self.source == "oniguruma" else "[A-Z]"
        prefix = r"(?i:(?:sc|script|gc|general_category)=)?"
        if found := self.take(rf"\\([pP])(?:\{{(\^?){prefix}([\w -]+)\}}|({short}))"):
            letter = found[1].swapcase() if found[2] else found[1]
            return f"\\{letter}{{{found[3] or found[4]}}}"
        return None

    def brackets(self, depth: int) -> str:
        """A class. Inner classes that are negated, and intersections, become look-aheads."""
        if depth > MAX_NESTING:
            raise self.refuse(f"more than {MAX_NESTING} levels of nesting")
        negated, nests = bool(self.take(r"\^")), self.source != "regex"
        operands = [self.union(depth, first=True)]
        while nests and self.take("&&"):
            operands.append(self.union(depth, first=False))
        if not self.take(r"\]"):
            raise self.refuse("a class that is never closed")
        *tests, last = operands
        if not tests and re.match(r"\[(?!\^)", last):
            return f"[^{last[1:]}" if negated else last
        joined = "".join(f"(?={test})" for test in tests) + last
        return f"(?:(?!{joined}){ANY})" if negated else f"(?:{joined})"

    def union(self, depth: int, first: bool) -> str:
        plain, others = "", []
        stop = r"(?=\]|\Z)" if self.source == "regex" else r"(?=\]|&&|\Z)"
        while (first and self.take(r"(?=\])")) or not self.take(stop):
            first = False
            member = self.member(depth)
            if member.startswith(("[^", "(?")):
                others.append(member)
            else:
                plain += member[1:-1] if member.startswith("[") else member
        options = [f"[{plain}]"] * bool(plain) + others
        if not options:
            raise self.refuse("an empty class")
        return options[0] if len(options) == 1 else f"(?:{'|'.join(options)})"

    def member(self, depth: int) -> str:
        if posix := self.take(r"\[:(\^?)(\w+):\]"):
            if self.source != "oniguruma" or posix[2] not in _POSIX:
                raise self.refuse(f"the class {posix[0]}")
            return f"[{posix[1]}{_POSIX[posix[2]]}]"
        if self.source != "regex" and self.take(r"\["):
            return self.brackets(depth + 1)
        if self.source == "rust" and self.take("--|~~"):
            raise self.refuse("a difference of classes")
        if shorthand := self.shorthand(in_class=True):
            return shorthand
        member = self.spelled(self.character(), in_class=True)
        if self.take(
            r"-(?![\]\[-]|\\[dDsSwWhHpP])" if self.source == "rust" else r"-(?!\]|\\[dDsSwWpP])"
        ):
            member += "-" + self.spelled(self.character(), in_class=True)
        return member

    def character(self) -> str:
        # Oniguruma reads "\xE9" as one byte of UTF-8, not as a character.
        pair = "[0-7]" if self.source == "oniguruma" else f"[{_HEX_DIGITS}]"
        digit = f"[{_HEX_DIGITS}]"
        found = self.take(rf"\\(?:x({pair}{digit})|[xu]\{{({digit}{{1,8}})\}}|u({digit}{{4}}))")
        if self.source != "oniguruma":
            found = found or self.take(rf"\\U({digit}{{8}})")
        if found and (point := int(found[found.lastindex or 0], 16)) < 0x110000:
            return chr(point)
        if escape := self.take(r"\\([tnrfvae])"):
            return _CONTROLS[escape[1]]
        if self.take(r"\\0(?![0-7])"):
            return "\0"
        reserved = "0-9A-Za-z<>" if self.source == "rust" else "0-9A-Za-z"
        if not found and (plain := self.take(rf"\\([^{reserved}])|([^\\])")):
            return plain[1] or plain[2]
        raise self.refuse(f"the escape {quoted(self.pattern[self.place : self.place + 2])}")

    def spelled(self, character: str, in_class: bool = False) -> str:
        point = ord(character)
        if character not in _SHOWN and (
            point < 0x20 or 0x7F <= point < 0xA0 or 0xD800 <= point < 0xE000
        ):
            return f"\\u{point:04X}"
        if in_class:
            return "\\" + character if character in r"\[]^-&" else _SHOWN.get(character, character)
        return literal(character)
