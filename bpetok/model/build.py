"""Make checked descriptions from what users give, and change them."""

from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import replace
from typing import Any, get_args

import numpy as np

from bpetok import unicode
from bpetok.errors import (
    BpetokError,
    check_choice,
    check_flag,
    check_integer,
    check_text,
    quoted,
    warn,
    wrong_type,
)
from bpetok.limits import MAX_CODE
from bpetok.model.components import AddedToken
from bpetok.model.description import ROLES, Model, Unit
from bpetok.model.entries import EntryError, check_token, read_merges, read_vocabulary
from bpetok.pretokenizers.kinds import check_pretokenizer
from bpetok.spelling import SPELLED_BYTES, spell, unspell

MATLAB_CONTEXT_SIZE = 512
FOLDS = ("ignore_case", "strip_accents")

_CHECKS: dict[str, Callable[[str, Any], Any]] = {
    "pretokenizer": lambda _, value: check_pretokenizer(value),
    **dict.fromkeys(FOLDS, check_flag),
    "context_size": lambda name, value: None if value is None else check_integer(name, value, 1),
    **dict.fromkeys(ROLES, check_text),
    "unit": lambda name, value: check_choice(name, value, get_args(Unit)),
    "end_of_word": check_text,
    "on_unknown": lambda name, value: check_choice(name, value, ("error", "skip")),
    "index_base": lambda name, value: check_integer(name, value, 0, 1),
}
OPTIONS = (*_CHECKS, "special_tokens")


def build_model(vocabulary: Any, mergelist: Any, **options: Any) -> Model:
    """What `BpeTokenizer(vocabulary, mergelist, **options)` describes."""
    from_matlab = not isinstance(vocabulary, Mapping)
    tokens = read_vocabulary(vocabulary)
    model = Model(
        tokens,
        read_merges(mergelist, tokens),
        ignore_case=from_matlab,
        strip_accents=from_matlab,
        context_size=MATLAB_CONTEXT_SIZE,
        index_base=int(from_matlab),
    )
    model = with_options(model, **options)
    check_spelling(model)
    check_numbers(model)
    if from_matlab:
        _warn_of_default_folding(model, [fold for fold in FOLDS if options.get(fold) is None])
    return model


def with_options(model: Model, **options: Any) -> Model:
    """A description with some of the constructor's options changed."""
    changes, was_special = {}, model.special_texts
    for name, value in options.items():
        if name not in OPTIONS:
            raise TypeError(f"There is no option {name!r}. The options are {', '.join(OPTIONS)}.")
        if name in _CHECKS and not (value is None and name in (*FOLDS, "index_base")):
            changes[name] = _CHECKS[name](name, value)
    if "start_token" in changes or "separator_token" in changes:
        changes["template"] = None
    if "unknown_token" in changes:
        changes["substitute"] = None
    respelled = any(changes.get(n, old) != old for n, old in _spelling_options(model).items())
    if respelled:
        changes["decoder"] = None
    if "special_tokens" in options:
        base = changes.get("index_base", model.index_base)
        model = _with_special_tokens(model, options["special_tokens"], base)
    # Users' text must not spell a token that has been given a role.
    roles = {changes.get(role) for role in ROLES}
    added = tuple(t._replace(special=True) if t.text in roles else t for t in model.added)
    model = replace(model, added=added, **changes)
    # Reading the special tokens also raises for a role token that is not in the vocabulary.
    if was_special - model.special_texts:
        check_numbers(model)
    if respelled:
        check_spelling(model)
    return model


def _spelling_options(model: Model) -> dict[str, str]:
    return {"unit": model.unit, "end_of_word": model.end_of_word}


def token_list(name: str, tokens: Any) -> list[str]:
    """A collection of literal tokens, checked, in order and without repeats."""
    if isinstance(tokens, str | bytes) or not isinstance(tokens, Iterable):
        raise wrong_type(name, tokens, "a list of str")
    checked = [check_token(f"An entry of {name}", token) for token in tokens]
    # A set's order changes from one process to the next, and would change the codes.
    return list(dict.fromkeys(sorted(checked) if isinstance(tokens, Set) else checked))


def _with_special_tokens(model: Model, given: Any, index_base: int) -> Model:
    """Make exactly these tokens special. A mapping from token to code may bring new ones."""
    old = {token.text: token for token in model.added}
    special = {}
    for text in token_list("special_tokens", given):
        number = model.number(text)
        if isinstance(given, Mapping):
            highest = MAX_CODE - 1 + index_base
            code = check_integer(f"The code of {quoted(text)}", given[text], index_base, highest)
            if number not in (None, code - index_base):
                raise BpetokError(
                    f"special_tokens gives {quoted(text)} the code {code}, but it already has "
                    "another. Give that code, or list the tokens without codes."
                )
            if number is None and code - index_base in model.vocabulary.numbers:
                raise BpetokError(
                    f"special_tokens gives {quoted(text)} the code {code}, which an entry of the "
                    "vocabulary has. Choose a free code."
                )
            number = code - index_base
        if number is None:
            raise BpetokError(
                f"The special token {quoted(text)} is not in the vocabulary. "
                f"Add it: tokenizer.add_tokens([{quoted(text)}], special=True)"
            )
        special[text] = old.get(text, AddedToken(text, number))._replace(special=True)
    others = [token for token in model.added if token.text not in special]
    vocabulary = model.vocabulary
    # A token that stops being special keeps its code, as an entry of the vocabulary.
    if homeless := [t for t in others if t.special and t.text not in vocabulary.positions]:
        vocabulary = vocabulary.extended({token.text: token.number for token in homeless})
    added = (*(token for token in others if not token.special), *special.values())
    return replace(model, vocabulary=vocabulary, added=added)


def with_added_tokens(model: Model, tokens: Any, special: bool) -> Model:
    """A description in which these texts are tokens.

    Text that has a code already keeps it, unless it is to be special and ordinary text gives it.
    """
    added = {token.text: token for token in model.added}
    free_number = model.max_number + 1
    for text in token_list("tokens", tokens):
        token = model.literals.get(text)
        if token is None:
            spelling = spell(text.encode()) if model.spelled else text
            number = model.vocabulary.number(spelling)
            if number is None or (special and _is_made_from_text(model, spelling)):
                number, free_number = free_number, free_number + 1
            token = AddedToken(text, number)
        # A special token stays so: adding it again must not let users' text spell it.
        added[text] = token._replace(special=special or token.special)
    if free_number > MAX_CODE:
        raise BpetokError(f"The new tokens would need codes above the limit of {MAX_CODE:,}.")
    return replace(model, added=tuple(added.values()))


def _is_made_from_text(model: Model, token: str) -> bool:
    is_unit = len(token.removesuffix(model.end_of_word)) == 1
    return is_unit or model.vocabulary.positions[token] in model.merges[:, 2]


def check_spelling(model: Model) -> None:
    """Refuse an ordinary entry that text could never reach because it is not spelled in bytes."""
    if not model.spelled:
        return
    vocabulary = model.vocabulary
    outside = np.flatnonzero(
        SPELLED_BYTES.take(unicode.code_points(vocabulary.text), mode="clip") < 0
    )
    for position in np.unique(np.searchsorted(vocabulary.bounds, outside, "right") - 1).tolist():
        token = vocabulary[position]
        if token not in model.literals and unspell(token.removesuffix(model.end_of_word)) is None:
            raise EntryError(
                f"Vocabulary entry {position + 1}, {quoted(token)}, is not in the byte spelling, "
                'where a space is "Ġ". If the tokens are plain text, pass unit="character"; '
                "if this one is a control token, list it in special_tokens.",
                "vocabulary",
                position,
            )


def check_numbers(model: Model) -> None:
    """Refuse two entries with one number, unless both are special."""
    vocabulary = model.vocabulary
    order = np.argsort(vocabulary.numbers, kind="stable")
    for place in np.flatnonzero(np.diff(vocabulary.numbers[order]) == 0).tolist():
        first, second = order[place : place + 2].tolist()
        tokens = vocabulary[first], vocabulary[second]
        if not all(t in model.literals and model.literals[t].special for t in tokens):
            raise EntryError(
                f"{quoted(tokens[0])} and {quoted(tokens[1])} both have the number "
                f"{vocabulary.numbers[first]}. Only special tokens may share one; renumber either.",
                "vocabulary",
                second,
            )


def _warn_of_default_folding(model: Model, defaults: list[str]) -> None:
    if not defaults:
        return
    from bpetok.unicode.normal_forms import has_accents

    tokens = model.vocabulary.tokens
    made = [tokens[position].removesuffix(model.end_of_word) for position in model.merges[:, 2]]
    if model.spelled:
        text = b" ".join(unspell(token) or b"" for token in made).decode(errors="ignore")
    else:
        text = "".join(made)
    characters = "".join(set(text))
    changed = {
        "ignore_case": characters.translate(unicode.lowercase()) != characters,
        "strip_accents": has_accents(characters),
    }
    if any(changed[fold] for fold in defaults):
        on, off = (", ".join(f"{fold}={value}" for fold in defaults) for value in (True, False))
        warn(
            "This vocabulary has tokens with capitals or accents, which MATLAB's default folding "
            f"keeps text from reaching. Pass {on} to get MATLAB's default codes, or {off} to use "
            "the whole vocabulary."
        )
