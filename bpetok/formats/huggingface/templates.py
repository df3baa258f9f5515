"""The post-processor of a tokenizer.json."""

from collections.abc import Iterator
from typing import Any

from bpetok.formats.huggingface.common import Json, flattened
from bpetok.formats.nodes import Node
from bpetok.model.components import Slot, Template
from bpetok.model.vocabulary import Vocabulary

PLAIN = Template.from_roles(None, None)

_TEXTS: dict[str, Any] = {"A": "first", "B": "second"}
_LETTERS = {text: letter for letter, text in _TEXTS.items()}


def read(node: Node) -> Template:
    # ByteLevel only trims offsets, which bpetok leaves whole.
    parts = [part for part in flattened(node, "processors") if part[0] != "ByteLevel"]
    if not parts:
        return PLAIN
    if len(parts) > 1:
        raise node.unsupported("several post-processors that add tokens")
    kind, node = parts[0]
    match kind:
        case "TemplateProcessing":
            tokens = node["special_tokens"]
            return Template(*(tuple(_slots(node[name], tokens)) for name in Template._fields))
        case "BertProcessing":
            return Template.from_roles(_number(node["cls"]), _number(node["sep"]))
        case "RobertaProcessing":
            return roberta(_number(node["cls"]), _number(node["sep"]))
    raise node.unsupported(f"the post-processor {kind!r}")


def roberta(start: int, separator: int) -> Template:
    single = Template.from_roles(start, separator).single
    return Template(single, (*single, single[-1], Slot("second", 0), single[-1]))


def _number(node: Node) -> int:
    if len(parts := list(node)) != 2:
        raise node.wrong("a token and its number")
    return parts[1].number()


def _slots(pieces: Node, tokens: Node) -> Iterator[Slot]:
    for outer in pieces:
        # Layout 1.0 wraps each piece in its kind, and names tokens where 2.0 gives their numbers.
        piece = outer["Sequence"] or outer["SpecialToken"] or outer
        segment = piece["type_id"].number() if piece["type_id"] else 0
        if text := outer["Sequence"]["id"] or outer["seq"]:
            yield Slot(_TEXTS[text.choice(*_TEXTS)], segment)
            continue
        numbers = (tokens[piece["id"].get(str)] if outer["SpecialToken"] else piece)["ids"]
        numbers.get(list)
        yield from (Slot(number.number(), segment) for number in numbers)


def write(template: Template, vocabulary: Vocabulary) -> Json | None:
    """`vocabulary` is in the order of its numbers, and holds the added tokens."""
    if template == PLAIN:
        return None
    numbers = {slot.item for slots in template for slot in slots if isinstance(slot.item, int)}
    tokens = {n: vocabulary[int(vocabulary.numbers.searchsorted(n))] for n in sorted(numbers)}

    def piece(slot: Slot) -> Json:
        if isinstance(slot.item, str):
            return {"Sequence": {"id": _LETTERS[slot.item], "type_id": slot.segment}}
        return {"SpecialToken": {"id": tokens[slot.item], "type_id": slot.segment}}

    return {
        "type": "TemplateProcessing",
        **{name: [piece(slot) for slot in slots] for name, slots in template._asdict().items()},
        "special_tokens": {t: {"id": t, "ids": [n], "tokens": [t]} for n, t in tokens.items()},
    }
