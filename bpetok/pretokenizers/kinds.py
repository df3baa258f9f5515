"""Descriptions of pretokenizers, and the steps that each stands for."""

from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, TypeAlias, TypeVar, get_args

from bpetok.errors import BpetokError, check_choice, check_flag, check_text, quoted, wrong_type
from bpetok.patterns import check_pattern
from bpetok.pretokenizers.mecab import Mecab
from bpetok.pretokenizers.named import NAMES, PATTERNS

WordFunction: TypeAlias = Callable[[str], Iterable[str]]
Behavior: TypeAlias = Literal[
    "isolated", "removed", "merged_with_previous", "merged_with_next", "contiguous"
]

# The scripts that are written without spaces, and so are open to bigram shaping.
ELIGIBLE = (
    (0x0E00, 0x0EFF),  # Thai and Lao
    (0x1000, 0x109F),  # Myanmar
    (0x1100, 0x11FF),  # Hangul
    (0x1780, 0x17FF),  # Khmer
    (0x3040, 0x30FF),  # kana
    (0x3130, 0x318F),  # Hangul
    (0x3400, 0x4DBF),  # Han
    (0x4E00, 0x9FFF),  # Han
    (0xA960, 0xA97F),  # Hangul
    (0xA9E0, 0xA9FF),  # Myanmar
    (0xAA60, 0xAA7F),  # Myanmar
    (0xAC00, 0xD7FF),  # Hangul
    (0xF900, 0xFAFF),  # Han
    (0x20000, 0x2A6DF),  # Han
    (0x2A700, 0x2EBEF),  # Han
    (0x30000, 0x3134F),  # Han
)


def _check_regex(regex: Any) -> None:
    # The built-in patterns are spared, so that a start with one never imports `regex`.
    if type(regex) is not str or regex not in PATTERNS.values():
        check_pattern(regex)


@dataclass(frozen=True)
class Pattern:
    """Each match of `regex` is a word; so is the text between matches, unless `keep_gaps` is off.

    The syntax is that of the `regex` package, with the character classes of Unicode 16.0.
    """

    regex: str
    keep_gaps: bool = True

    def __post_init__(self) -> None:
        _check_regex(self.regex)
        object.__setattr__(self, "keep_gaps", check_flag("keep_gaps", self.keep_gaps))


@dataclass(frozen=True)
class Split:
    """Cut at the matches of `regex`, as a tokenizer.json's Split does.

    `behavior` says what becomes of a match. With `invert`, the gaps count as the matches.
    """

    regex: str
    _: KW_ONLY
    behavior: Behavior = "isolated"
    invert: bool = False

    def __post_init__(self) -> None:
        _check_regex(self.regex)
        check_choice("behavior", self.behavior, get_args(Behavior))
        object.__setattr__(self, "invert", check_flag("invert", self.invert))


@dataclass(frozen=True, init=False)
class Chain:
    """Pretokenizers in a row: each cuts the words of the one before it."""

    steps: tuple[str | Pattern | Split, ...]

    def __init__(self, steps: Iterable[str | Pattern | Split]) -> None:
        if isinstance(steps, str) or not isinstance(steps, Iterable):
            raise wrong_type("steps", steps, "a list of pretokenizers")
        checked: tuple[Any, ...] = tuple(map(check_pretokenizer, steps))
        for step in checked:
            if step in ("bert", "mecab") or not isinstance(step, str | Pattern | Split):
                raise BpetokError(
                    f"A Chain cannot hold {quoted(step)}. Its steps are Pattern, Split, "
                    '"gpt2", "gpt4", "o200k" and "whitespace".'
                )
        object.__setattr__(self, "steps", checked)


@dataclass(frozen=True, init=False, repr=False)
class Bigrams:
    """Cut the words of `base` again, between two eligible characters that are not in `bigrams`.

    `bigrams` is a selection from `count_bigrams`, or any collection of two-character strings.
    With `mixed="split"`, words are also cut where only one of two neighbours is eligible.
    """

    base: "Pretokenizer"
    bigrams: frozenset[str]
    mixed: Literal["keep", "split"]
    # The count of the rarest selected pair, which `train` takes as its least `min_frequency`.
    cutoff_frequency: int

    def __init__(self, base: "Pretokenizer", bigrams: Any, mixed: str = "keep") -> None:
        pairs = getattr(bigrams, "bigrams", bigrams)
        if isinstance(pairs, str) or not isinstance(pairs, Iterable):
            raise wrong_type("bigrams", pairs, "a selection or a collection of pairs")
        pairs = frozenset(check_text("A bigram", pair) for pair in pairs)
        if odd := sorted(pair for pair in pairs if len(pair) != 2):
            raise BpetokError(f"The bigram {quoted(odd[0])} must have exactly two characters.")
        if isinstance(base, Bigrams):
            raise BpetokError("Bigrams cannot be nested. Give the inner one's base as the base.")
        object.__setattr__(self, "base", check_pretokenizer(base))
        object.__setattr__(self, "bigrams", pairs)
        object.__setattr__(self, "mixed", check_choice("mixed", mixed, ("keep", "split")))
        object.__setattr__(self, "cutoff_frequency", getattr(bigrams, "cutoff_frequency", 0) or 0)

    def __repr__(self) -> str:
        return f"Bigrams({self.base!r}, <{len(self.bigrams)} bigrams>, mixed={self.mixed!r})"


Pretokenizer: TypeAlias = str | Pattern | Split | Chain | Bigrams | Mecab | WordFunction


def check_pretokenizer(value: Any) -> Pretokenizer:
    """The value as a tokenizer keeps it, with a name in lower case."""
    if isinstance(value, str):
        if value.lower() not in NAMES:
            raise BpetokError(
                f"There is no pretokenizer named {quoted(value)}. Choose one of "
                f"{', '.join(map(quoted, NAMES))}, or give a pattern as Pattern(regex)."
            )
        return str(value.lower())
    kinds = Pattern, Split, Chain, Bigrams, Mecab
    # One of these classes, uncalled, is a slip. Another, such as `list`, is a fair function.
    if any(value is kind for kind in kinds) or not (isinstance(value, kinds) or callable(value)):
        raise wrong_type("pretokenizer", value, "a name, a Pattern(...) or a function")
    pretokenizer: Pretokenizer = value
    return pretokenizer


Step = TypeVar("Step", bound=Pattern | Split)


def restored(kind: type[Step], **fields: Any) -> Step:
    """A step from fields that were checked before, as unpickling makes one.

    Checking a pattern imports `regex`, which a start from the cache does not otherwise need.
    """
    step = object.__new__(kind)
    vars(step).update(fields)
    return step


def splits_of(pretokenizer: Pretokenizer) -> tuple[Split, ...] | WordFunction:
    """The splits that a pretokenizer makes in turn, or its function. Shaping is left out."""
    match pretokenizer:
        case "none":
            return ()
        case "mecab":
            return Mecab()
        case str(name):
            return splits_of(Pattern(PATTERNS[name], keep_gaps=name not in ("bert", "whitespace")))
        case Pattern(regex, keep_gaps):
            behavior = "isolated" if keep_gaps else "removed"
            return (restored(Split, regex=regex, behavior=behavior, invert=not keep_gaps),)
        case Split():
            return (pretokenizer,)
        case Chain(steps):
            parts: list[Any] = [splits_of(step) for step in steps]
            return tuple(split for part in parts for split in part)
        case Bigrams(base):
            return splits_of(base)
    return pretokenizer
