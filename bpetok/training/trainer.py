"""`train`: check the settings, count, and hand the words to the learner of the chosen unit."""

import numbers
import sys
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from typing import Any, get_args

from bpetok.corpus.files import Paths
from bpetok.corpus.reading import Reader
from bpetok.errors import (
    BpetokError,
    check_choice,
    check_integer,
    check_text,
    quoted,
    warn,
    wrong_type,
)
from bpetok.limits import MAX_CODE, MAX_MERGES, MAX_TOKENS
from bpetok.model.build import token_list, with_added_tokens, with_options
from bpetok.model.description import ROLES, Model, Unit
from bpetok.model.entries import check_token
from bpetok.pretokenizers.kinds import Bigrams, Pretokenizer, check_pretokenizer
from bpetok.progress import progress_bar
from bpetok.tokenizer import BpeTokenizer
from bpetok.training import units
from bpetok.training.alphabet import BYTE_ORDERS, special_model, with_byte_alphabet
from bpetok.training.counting import Counting, check_one_source
from bpetok.training.counts import WordCounts
from bpetok.training.learner import MergeRules
from bpetok.training.unicode_unit import learn_from_unicode


def train(
    texts: Iterable[str] | None = None,
    *,
    files: Paths | None = None,
    counts: Mapping[str, int] | None = None,
    vocab_size: int | None = None,
    num_merges: int | None = None,
    pretokenizer: Pretokenizer | None = None,
    unit: Unit | None = None,
    special_tokens: Iterable[str] = (),
    min_frequency: int = 1,
    max_token_length: int | None = None,
    end_of_word: str | None = None,
    ties: str = "codes",
    byte_order: str = "gpt2",
    primary_vocab_ratio: float = 1.0,
    start_from: BpeTokenizer | None = None,
    executor: Executor | None = None,
    progress: bool | None = None,
    field: str = "text",
    encoding: str = "utf-8",
    errors: str = "strict",
    file_format: str | None = None,
    **tokenizer_options: Any,
) -> BpeTokenizer:
    """Learn a tokenizer from `texts`, from `files`, or from the `counts` of words.

    Training stops at `vocab_size` tokens or `num_merges` new merges, whichever comes first.
    `pretokenizer`, `unit` and `end_of_word` are those of `start_from` or of the counts, and
    otherwise "gpt2", "byte" and "". Other options of `BpeTokenizer` go to the result.

    >>> train(["low lower lowest"], num_merges=2).mergelist
    [('l', 'o'), ('lo', 'w')]
    """
    check_one_source(texts=texts, files=files, counts=counts)
    reader = Reader(field, encoding, errors, file_format)
    if vocab_size is None and num_merges is None:
        raise BpetokError("Training needs a limit. Give vocab_size, num_merges or both.")
    vocab_size = _optional("vocab_size", vocab_size, 1, MAX_TOKENS)
    num_merges = _optional("num_merges", num_merges, 0, MAX_TOKENS)
    min_frequency = check_integer("min_frequency", min_frequency)
    max_token_length = _optional("max_token_length", max_token_length, 1, sys.maxsize)
    check_choice("ties", ties, ("codes", "text"))
    check_choice("byte_order", byte_order, BYTE_ORDERS)

    special = _special_tokens(special_tokens, tokenizer_options)
    settings = _settings(pretokenizer, unit, end_of_word, counts)
    if start_from is None:
        model = with_options(special_model(special), **settings, **tokenizer_options)
        model = with_byte_alphabet(model, byte_order) if model.spelled else model
    else:
        model = with_options(_continued(start_from, settings, special), **tokenizer_options)
    by_unicode = model.unit == "unicode" and start_from is None
    ratio = _check_ratio(primary_vocab_ratio, by_unicode, vocab_size)
    _free_codes(model, vocab_size)
    if isinstance(model.pretokenizer, Bigrams):
        min_frequency = max(min_frequency, model.pretokenizer.cutoff_frequency)

    if counts is None:
        words = Counting(model, reader).run(texts, files, executor, progress)
    else:
        words = (counts if isinstance(counts, WordCounts) else WordCounts(counts)).packed
    folded_words = units.folded(model, words)
    if start_from is not None or not model.spelled:
        model = units.with_seen_units(model, folded_words)

    max_tokens = _free_codes(model, vocab_size)
    max_merges = min(
        MAX_MERGES - len(model.merges), MAX_MERGES if num_merges is None else num_merges
    )
    steps = min(max_tokens, max_merges)
    with progress_bar("Learning merges", steps, enabled=progress, in_bytes=False) as advance:
        max_length = max_token_length or sys.maxsize
        rules = MergeRules(max_tokens, max_merges, max(min_frequency, 1), max_length, ties, advance)
        if start_from is not None:
            trained = units.learn_from_tokens(model, words, rules)
        elif by_unicode:
            trained = learn_from_unicode(model, folded_words, rules, ratio)
        elif model.spelled:
            trained = units.learn_from_bytes(model, folded_words, rules)
        else:
            trained = units.learn_from_characters(model, folded_words, rules)
    _warn_if_short(model, trained, rules, vocab_size)
    return BpeTokenizer._from_model(trained)


def _optional(name: str, value: Any, minimum: int, maximum: int) -> int | None:
    return None if value is None else check_integer(name, value, minimum, maximum)


def _special_tokens(given: Any, options: dict[str, Any]) -> list[str]:
    """The listed tokens, and then the role tokens that are not among them."""
    roles = [check_token(r, options[r]) for r in ROLES if check_text(r, options.get(r, ""))]
    return list(dict.fromkeys(token_list("special_tokens", given) + roles))


def _settings(pretokenizer: Any, unit: Any, end_of_word: Any, counts: Any) -> dict[str, Any]:
    """Those that the call states, or that its counts do."""
    settings: dict[str, Any] = {}
    if pretokenizer is not None:
        settings["pretokenizer"] = check_pretokenizer(pretokenizer)
    if unit is not None:
        settings["unit"] = check_choice("unit", unit, get_args(Unit))
    if end_of_word is not None and check_text("end_of_word", end_of_word):
        settings["end_of_word"] = check_token("end_of_word", end_of_word)
    if isinstance(counts, WordCounts):
        stated = settings.setdefault("pretokenizer", counts.pretokenizer)
        if stated != counts.pretokenizer:
            raise BpetokError(
                f"pretokenizer is {quoted(stated)}, but the counts are of the words that "
                f"{quoted(counts.pretokenizer)} cuts. Leave it out, or count again with it."
            )
    return settings


def _continued(start_from: Any, settings: dict[str, Any], special: list[str]) -> Model:
    if not isinstance(start_from, BpeTokenizer):
        raise wrong_type("start_from", start_from, "a BpeTokenizer, such as bpetok.load gives")
    model = start_from._model
    for name, value in settings.items():
        if value != (old := getattr(model, name)):
            raise BpetokError(
                f"The {name} is {quoted(value)}, but start_from has {quoted(old)}, "
                f"and keeps its settings. Use the same {name} for both."
            )
    return with_added_tokens(model, special, special=True)


def _check_ratio(ratio: Any, by_unicode: bool, vocab_size: int | None) -> float:
    if isinstance(ratio, bool) or not isinstance(ratio, numbers.Real):
        raise wrong_type("primary_vocab_ratio", ratio, "a number")
    if not 0 <= float(ratio) <= 1:
        raise BpetokError(f"primary_vocab_ratio is {ratio}. Give a number from 0 to 1.")
    if float(ratio) < 1 and not (by_unicode and vocab_size):
        raise BpetokError(
            f"primary_vocab_ratio is {ratio}, which divides a new vocabulary between characters "
            'and byte fallback. Give it with unit="unicode" and vocab_size, and without start_from.'
        )
    return float(ratio)


def _free_codes(model: Model, vocab_size: int | None) -> int:
    """How many tokens may be added."""
    used = model.max_number + 1
    if vocab_size is not None and vocab_size < used:
        raise BpetokError(
            f"vocab_size is {vocab_size:,}, but there are {used:,} tokens before the first new "
            f"merge, and vocab_size counts them too. Give at least {used:,}."
        )
    return min((vocab_size or MAX_CODE) - used, MAX_TOKENS - len(model.vocabulary))


def _warn_if_short(start: Model, trained: Model, rules: MergeRules, vocab_size: int | None) -> None:
    size, merges = trained.max_number + 1, len(trained.merges) - len(start.merges)
    if vocab_size is None or size == vocab_size or merges == rules.max_merges:
        return
    rare = f" that occurs at least {rules.min_frequency:,} times" * (rules.min_frequency > 1)
    warn(
        f"Training ended at {size:,} tokens, short of vocab_size={vocab_size:,}: no pair{rare} is "
        "left to merge. Give more text, or a smaller vocab_size."
    )
