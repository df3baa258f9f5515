"""Check the parts of a description that come from a file rather than through the constructor."""

from typing import Any

import numpy as np

from bpetok.errors import BpetokError, quoted
from bpetok.formats.nodes import Node
from bpetok.model.build import check_numbers
from bpetok.model.components import AddedToken, Isolate, Prepend, Replace
from bpetok.model.description import Model
from bpetok.model.entries import Merges, halves_of, pack_merges, read_vocabulary
from bpetok.model.vocabulary import Vocabulary
from bpetok.patterns import check_pattern

FLAGS = tuple(AddedToken._field_defaults)


def numbered_vocabulary(node: Node) -> Vocabulary:
    """A JSON object from token to number. It may hold the empty token, as Whisper's does."""
    try:
        return read_vocabulary(node.get(dict), allows_empty=True)
    except TypeError as error:
        raise BpetokError(f"{error} Check that this is the right file.") from None


def listed_merges(entries: list[Any], vocabulary: Vocabulary) -> Merges:
    """Merges as Hugging Face reads them: a repeated pair takes its last rank."""
    try:
        return pack_merges(*halves_of(entries), vocabulary, keeps_last=True)
    except TypeError as error:
        raise BpetokError(str(error)) from None


def added_token(node: Node, text: str, number: int) -> AddedToken:
    flags = {flag: node[flag].get(bool, False) for flag in node.get(dict) if flag in FLAGS}
    return AddedToken(text, number, **flags)


def check_model(model: Model) -> Model:
    """Refuse a description whose parts contradict each other."""
    _check_added(model)
    _ = model.literals  # raises for a role token that is not in the vocabulary
    check_numbers(model)
    if model.substitute and model.number(model.substitute) is None:
        raise BpetokError(f"The unknown token {quoted(model.substitute)} has no code. Add it.")
    if model.template:
        _check_template(model)
    if any(isinstance(step, Prepend) and step.first_only for step in model.after_split):
        raise BpetokError("A step of after_split sees all words alike. Turn its first_only off.")
    for step in (*model.normalizers, *model.before_split, *model.after_split):
        if isinstance(step, Replace | Isolate):
            _check_rewrite(step)
    return model


def _check_added(model: Model) -> None:
    texts: set[str] = set()
    outside: dict[int, AddedToken] = {}
    for token in model.added:
        if not token.text or token.text in texts:
            raise BpetokError(
                f"The added token {quoted(token.text)} is empty or listed twice. Remove it."
            )
        texts.add(token.text)
        first = outside.setdefault(token.number, token)
        if first is not token and not (first.special and token.special):
            raise _shared_number(first.text, token)
    vocabulary = model.vocabulary
    for position in np.flatnonzero(np.isin(vocabulary.numbers, list(outside))).tolist():
        entry, token = vocabulary[position], outside[int(vocabulary.numbers[position])]
        # `add_tokens` gives " the" the code of "Ġthe".
        as_text = model.active_decoder.render(entry, literal=False, last=True)
        if entry not in texts and as_text != token.text.encode():
            raise _shared_number(entry, token)


def _shared_number(text: str, token: AddedToken) -> BpetokError:
    return BpetokError(
        f"{quoted(text)} and the added token {quoted(token.text)} both have the number "
        f"{token.number}. Renumber either."
    )


def _check_template(model: Model) -> None:
    added = {token.number for token in model.added}
    for slots, wanted in zip(model.active_template, (["first"], ["first", "second"]), strict=True):
        if sorted(slot.item for slot in slots if isinstance(slot.item, str)) != wanted:
            raise BpetokError("The template leaves out a text, or repeats one. Give each once.")
        for number in {slot.item for slot in slots if isinstance(slot.item, int)} - added:
            if number not in model.vocabulary.numbers:
                raise BpetokError(
                    f"The template adds the number {number}, which no token has. Add the token."
                )


def _check_rewrite(step: Replace | Isolate) -> None:
    from bpetok.patterns.automaton import compiles, single_class

    check_pattern(step.regex)
    if isinstance(step, Isolate):
        is_supported, rule = single_class(step.regex) is not None, "it is not one class"
    else:
        is_supported = compiles(step.regex)
        rule = "it can match nothing, looks behind without a bound, or is too large"
    if not is_supported:
        raise BpetokError(
            f"bpetok does not support the normalizer {type(step).__name__} with the pattern "
            f"{quoted(step.regex)}: {rule}. Write the pattern in another way."
        )
