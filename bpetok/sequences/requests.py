"""Carry out a call to encode, with all its options."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from bpetok.engine.batch import Batch, as_tuple
from bpetok.engine.encoder import NO_TOKENS, Engine, UnknownSymbolError
from bpetok.engine.workspace import Encoded, Plan
from bpetok.errors import BpetokError, check_choice, check_flag, check_integer, quoted, wrong_type
from bpetok.model.components import Slot
from bpetok.model.description import Model
from bpetok.native import I64
from bpetok.sequences.layout import UNLIMITED, Limit, Rows
from bpetok.sequences.ragged import Ragged, offsets_of

# A text that will be truncated is first cut to this many characters for each code that is kept.
CHARACTERS_PER_KEPT_CODE = 6
# Cutting a text costs about as much as encoding this many more.
WORTH_CUTTING = 2000
# For a shorter text, making its codes is the quickest way to count them.
SHORT_COUNT = 2**16


class Request(NamedTuple):
    """The options that every encoding method shares, checked."""

    framed: bool = True
    allowed: frozenset[str] = NO_TOKENS
    limit: Limit = Limit()

    def slots(self, model: Model, paired: bool) -> tuple[Slot, ...]:
        slots = model.active_template.pair if paired else model.active_template.single
        return slots if self.framed else tuple(s for s in slots if isinstance(s.item, str))


def read_request(
    model: Model, add_special_tokens: Any, allowed_special: Any, truncate: Any, max_length: Any
) -> Request:
    framed = add_special_tokens is True or check_flag("add_special_tokens", add_special_tokens)
    allowed = read_allowed(model, allowed_special)
    side = (
        check_choice("truncate", truncate, ("right", "left")) if isinstance(truncate, str) else ""
    )
    if max_length is not None:
        return Request(
            framed, allowed, Limit(check_integer("max_length", max_length), side == "left")
        )
    if side or (truncate is not False and check_flag("truncate", truncate)):
        return Request(framed, allowed, Limit(context_size(model, "max_length"), side == "left"))
    return Request(framed, allowed)


def read_allowed(model: Model, allowed: Any) -> frozenset[str]:
    if type(allowed) is tuple and not allowed:
        return NO_TOKENS
    if isinstance(allowed, str) and allowed == "all":
        return model.special_texts
    if isinstance(allowed, str) or not isinstance(allowed, Iterable):
        raise wrong_type("allowed_special", allowed, '"all" or a collection of special tokens')
    try:
        tokens = frozenset(allowed)
    except TypeError:
        raise wrong_type("allowed_special", allowed, "a collection of str") from None
    if not tokens <= model.literals.keys():
        stranger = min(map(quoted, tokens - model.literals.keys()))
        raise BpetokError(
            f"allowed_special names {stranger}, which is not a special token of this tokenizer. "
            "See tokenizer.special_tokens."
        )
    return tokens


def context_size(model: Model, argument: str) -> int:
    if model.context_size is None:
        raise BpetokError(
            f"This tokenizer has no context_size. Pass {argument}, or set one: "
            "tokenizer.replace(context_size=1024)"
        )
    return model.context_size


def read_width(model: Model, length: Any) -> int | None:
    """The length to pad to; None for that of the longest row."""
    if not isinstance(length, str):
        return check_integer("length", length)
    is_context = check_choice("length", length, ("longest", "context")) == "context"
    return context_size(model, "a number as length") if is_context else None


def _sides(first: Any, second: Any, is_one: Sequence[bool]) -> list[Any]:
    if second is not None and is_one[0] != is_one[1]:
        raise TypeError("Both sides of a pair must be single, or both be batches of equal length.")
    sides = [first] if second is None else [first, second]
    return [(side,) for side in sides] if is_one[0] else sides


def _results(arrays: Sequence[Any], offsets: I64, is_one: bool) -> Any:
    results = arrays if is_one else [Ragged._unchecked(array, offsets) for array in arrays]
    return results[0] if len(results) == 1 else tuple(results)


def encode_texts(
    engine: Engine,
    text: Any,
    pair: Any,
    request: Request,
    segments: bool = False,
    offsets: bool = False,
) -> Any:
    model, is_one = engine.model, isinstance(text, str)
    if pair is None and request.limit.length == UNLIMITED:
        plan = engine.plan(request.allowed, request.framed, offsets)
        if is_one and not segments:
            return engine.encode_text(text, plan)
        if not (segments and any(slot.segment for slot in model.active_template.single)):
            values, bounds, spans = engine.encode((text,) if is_one else text, plan)
            if not (is_one or segments or offsets):
                return Ragged._unchecked(values, bounds)
            extras = [np.full_like(values, model.index_base)] if segments else []
            return _results([values, *extras, *[spans] * offsets], bounds, is_one)
    plan = engine.plan(request.allowed, traced=offsets)
    slots = request.slots(model, pair is not None)
    sides = _sides(text, pair, (is_one, isinstance(pair, str)))
    if pair is None:
        encoded = [_encode_ends(engine, sides[0], plan, request.limit)]
    else:
        encoded = [engine.encode(sides[0], plan), _encode_second(engine, sides[1], plan)]
    rows = Rows(slots, [side.offsets for side in encoded], request.limit, model.index_base)
    arrays = [rows.arrange([side.values for side in encoded], rows.special_codes)]
    arrays += [rows.segments] if segments else []
    arrays += [rows.arrange([side.spans for side in encoded], 0)] if offsets else []
    return _results(arrays, rows.offsets, is_one)


def encode_prompts(engine: Engine, texts: Any, allowed: frozenset[str], size: int) -> Ragged:
    """The end of each text, after what the template puts before it."""
    slots = engine.model.active_template.single
    opening = slots[: [slot.item for slot in slots].index("first") + 1]
    limit = Limit(size, keeps_ends=True)
    values, offsets, _ = _encode_ends(engine, texts, engine.plan(allowed), limit)
    rows = Rows(opening, [offsets], limit, engine.model.index_base)
    return Ragged._unchecked(rows.arrange([values], rows.special_codes), rows.offsets)


def _encode_second(engine: Engine, texts: Any, plan: Plan) -> Encoded:
    try:
        return engine.encode(texts, plan)
    except UnknownSymbolError as error:
        raise UnknownSymbolError(f"On the second side of the pair: {error}") from None


def _encode_ends(engine: Engine, given: Any, plan: Plan, limit: Limit) -> Encoded:
    """Encode as much of each text as a limit keeps, and little more."""
    rules, size = plan.rules, CHARACTERS_PER_KEPT_CODE * (limit.length + 1)
    # A text that starts later would get a prefix, such as a space, at the wrong place.
    can_cut = limit.length != UNLIMITED and not (limit.keeps_ends and rules.adds_prefix)
    if not can_cut:
        return engine.encode(given, plan)
    items = as_tuple("text", given)
    most = min(len(items) * size + WORTH_CUTTING, SHORT_COUNT)
    if result := engine.encode_short(items, plan, most):
        return result
    batch = Batch(items)
    lengths = np.diff(batch.totals) - 1
    long = np.flatnonzero(lengths > min(size + WORTH_CUTTING, UNLIMITED)).tolist()
    if not long:
        return engine.encode(batch, plan)
    texts, skipped = list(batch.texts), np.zeros_like(lengths)
    while True:
        for row in long:
            text = batch.texts[row]
            if limit.keeps_ends:
                skipped[row] = rules.cut_near(text, len(text) - size, step=-1)
                texts[row] = text[skipped[row] :]
            else:
                texts[row] = text[: rules.cut_near(text, size)]
        try:
            values, offsets, spans = engine.encode(texts, plan)
        except UnknownSymbolError:
            break
        counts = np.diff(offsets)
        long = [
            row for row in long if counts[row] < limit.length and len(texts[row]) < lengths[row]
        ]
        if not long:
            return Encoded(values, offsets, spans + np.repeat(skipped, counts)[: len(spans), None])
        size *= 4
    # The whole texts fail too, with the symbol's place in the caller's own string.
    return engine.encode(batch, plan)


def count_codes(engine: Engine, text: Any, pair: Any, request: Request) -> Any:
    is_one = isinstance(text, str)
    if pair is None and (request.limit.length != UNLIMITED or (is_one and len(text) < SHORT_COUNT)):
        codes = encode_texts(engine, text, None, request)
        return len(codes) if is_one else codes.lengths
    plan = engine.plan(request.allowed)
    sides = _sides(text, pair, (is_one, isinstance(pair, str)))
    offsets = [engine.encode(side, plan, keeps_codes=False).offsets for side in sides]
    slots = request.slots(engine.model, pair is not None)
    rows = Rows(slots, offsets, request.limit, engine.model.index_base, lengths_only=True)
    return int(rows.offsets[1]) if is_one else np.diff(rows.offsets)


def encode_words(
    engine: Engine, words: Any, pair: Any, request: Request, segments: bool, index: bool
) -> Any:
    model, base = engine.model, engine.model.index_base
    given = [_documents(side) for side in ([words] if pair is None else [words, pair])]
    is_one = given[0][1]
    _sides(words, pair, [one for _, one in given])
    plan = engine.plan(request.allowed, purpose="words")
    values, offsets, indices = [], [], []
    for documents, _ in given:
        firsts = offsets_of(map(len, documents))
        encoded = engine.encode(_all_words(documents), plan)
        values.append(encoded.values)
        offsets.append(encoded.offsets[firsts])
        if index:
            places = np.arange(firsts[-1]) - np.repeat(firsts[:-1], np.diff(firsts)) + base
            indices.append(np.repeat(places.astype(np.int32), np.diff(encoded.offsets)))
    slots = request.slots(model, pair is not None)
    if len(slots) == 1 and request.limit.length == UNLIMITED and not segments:
        return _results([*values, *indices], offsets[0], is_one)
    rows = Rows(slots, offsets, request.limit, base)
    arrays = [rows.arrange(values, rows.special_codes)]
    arrays += [rows.segments] if segments else []
    arrays += [rows.arrange(indices, base - 1)] if index else []
    return _results(arrays, rows.offsets, is_one)


def _all_words(documents: list[Any]) -> Batch:
    try:
        return Batch(tuple(chain.from_iterable(documents)), "word")
    except TypeError:
        if len(documents) > 1:
            # Checked one by one, the error counts from the start of the word's own document.
            for position, document in enumerate(documents):
                Batch(document, f"word of document {position}")
        raise


def _documents(words: Any) -> tuple[list[Any], bool]:
    """Lists of words, and whether they were given as just one."""
    wanted = "a list of words, or a list of such lists"
    if isinstance(words, str):
        raise wrong_type("words", words, f"{wanted}; use encode for a text")
    items = (
        words.tolist()
        if getattr(words, "ndim", 1) == 2 and isinstance(words, np.ndarray)
        else words
    )
    items = as_tuple("words", items)
    if not items or isinstance(items[0], str) or not isinstance(items[0], Iterable):
        return [items], True
    for position, item in enumerate(items):
        if isinstance(item, str) or not isinstance(item, Iterable):
            raise wrong_type(f"The document at position {position}", item, "a list of words")
    return [item if isinstance(item, list) else as_tuple("words", item) for item in items], False
