"""Everything in a description but its vocabulary and merges, as JSON values."""

from dataclasses import asdict, fields
from types import SimpleNamespace
from typing import Any, get_args

from bpetok.errors import BpetokError, quoted
from bpetok.formats.checks import FLAGS, added_token
from bpetok.formats.nodes import Node
from bpetok.model.components import (
    Decoder,
    Isolate,
    Lowercase,
    NormalForm,
    Normalizer,
    Prepend,
    Replace,
    Slot,
    Strip,
    Template,
)
from bpetok.model.description import ROLES, Model, Unit
from bpetok.model.entries import Merges
from bpetok.model.vocabulary import Vocabulary
from bpetok.pretokenizers.kinds import (
    Bigrams,
    Chain,
    Pattern,
    Pretokenizer,
    Split,
    check_pretokenizer,
    restored,
)
from bpetok.pretokenizers.mecab import Mecab

MAX_CONTEXT_SIZE = 2**63 - 1
_NORMAL_FORMS = ("NFC", "NFD", "NFKC", "NFKD")

_STAGES = ("normalizers", "before_split", "after_split")
_TEXTS = (*ROLES, "end_of_word")
_SWITCHES = (
    "ignore_case",
    "strip_accents",
    "ignore_merges",
    "byte_fallback",
    "fuse_unknown",
    "passes_unknown",
)
_NORMALIZERS = {k.__name__: k for k in (NormalForm, Lowercase, Replace, Isolate, Prepend, Strip)}
_TEXTS_OF_PAIR = ("first", "second")


def to_json(model: Model) -> dict[str, Any]:
    settings = {field.name: getattr(model, field.name) for field in fields(model)[2:]}
    settings["pretokenizer"] = pretokenizer_to_json(model.pretokenizer)
    settings["added"] = [
        {"text": token.text, "number": int(token.number)}
        | {flag: True for flag in FLAGS if getattr(token, flag)}
        for token in model.added
    ]
    settings |= {stage: [_tagged(step) for step in settings[stage]] for stage in _STAGES}
    if model.template:
        settings["template"] = {
            name: [slot._asdict() for slot in slots]
            for name, slots in model.template._asdict().items()
        }
    if model.decoder:
        pairs = [{"old": old, "new": new} for old, new in model.decoder.replacements]
        settings["decoder"] = asdict(model.decoder) | {"replacements": pairs}
    return settings


def from_json(
    node: Node, vocabulary: Vocabulary, merges: Merges, *, trusted: bool = False
) -> Model:
    """The description with these settings. Each is checked, but not against the others.

    The patterns of a `trusted` source are taken as they are, which spares importing `regex`.
    """
    _refuse_other_keys(node, [field.name for field in fields(Model)[2:]])
    settings: dict[str, Any] = {name: node[name].get(str, "") for name in _TEXTS}
    settings |= {name: node[name].get(bool, False) for name in _SWITCHES}
    settings |= {stage: tuple(map(_normalizer, node[stage])) for stage in _STAGES}
    size, substitute, template = node["context_size"], node["substitute"], node["template"]
    return Model(
        vocabulary,
        merges,
        pretokenizer=_pretokenizer(node["pretokenizer"], trusted),
        context_size=size.number(1, MAX_CONTEXT_SIZE) if size else None,
        unit=node["unit"].choice(*get_args(Unit)),
        on_unknown=node["on_unknown"].choice("error", "skip"),
        index_base=node["index_base"].number(0, 1),
        added=tuple(
            added_token(n, n["text"].get(str), n["number"].number()) for n in node["added"]
        ),
        substitute=substitute.get(str) if substitute else None,
        template=Template(_slots(template["single"]), _slots(template["pair"]))
        if template
        else None,
        decoder=_decoder(node["decoder"]) if node["decoder"] else None,
        **settings,
    )


def pretokenizer_to_json(pretokenizer: Pretokenizer) -> Any:
    match pretokenizer:
        case str():
            return pretokenizer
        case Pattern() | Split() | Mecab():
            return _tagged(pretokenizer)
        case Chain(steps):
            return {"type": "Chain", "steps": [pretokenizer_to_json(step) for step in steps]}
        case Bigrams():
            return {
                "type": "Bigrams",
                "base": pretokenizer_to_json(pretokenizer.base),
                "mixed": pretokenizer.mixed,
                "cutoff_frequency": int(pretokenizer.cutoff_frequency),
                "bigrams": sorted(pretokenizer.bigrams),
            }
    raise BpetokError(
        f"The pretokenizer {quoted(pretokenizer)} is a function, which cannot be saved. Save with "
        'replace(pretokenizer="none"), and pass the function as pretokenizer= when loading.'
    )


def pretokenizer_from_json(data: Any) -> Pretokenizer:
    return check_pretokenizer(_pretokenizer(Node(data, ("pretokenizer",))))


def _pretokenizer(node: Node, trusted: bool = False) -> Any:
    if isinstance(node.value, str):
        return check_pretokenizer(node.value)
    match node["type"].choice("Pattern", "Split", "Mecab", "Chain", "Bigrams"):
        case "Pattern" | "Split" as name:
            kind = Pattern if name == "Pattern" else Split
            if not trusted:
                return _record(node, kind)
            return restored(kind, **{field.name: node[field.name].value for field in fields(kind)})
        case "Mecab":
            return Mecab(*(node[field.name].get(str, "") or None for field in fields(Mecab)))
        case "Chain":
            return Chain(_pretokenizer(step, trusted) for step in node["steps"])
    selection = SimpleNamespace(
        bigrams=[pair.get(str) for pair in node["bigrams"]],
        cutoff_frequency=node["cutoff_frequency"].get(int),
    )
    return Bigrams(_pretokenizer(node["base"], trusted), selection, node["mixed"].get(str))


def _normalizer(node: Node) -> Normalizer:
    kind = _NORMALIZERS[node["type"].choice(*_NORMALIZERS)]
    if kind is NormalForm:
        node["form"].choice(*_NORMAL_FORMS)
    step: Normalizer = _record(node, kind)
    return step


def _slots(node: Node) -> tuple[Slot, ...]:
    def item(item: Node) -> Any:
        return item.choice(*_TEXTS_OF_PAIR) if isinstance(item.value, str) else item.number()

    return tuple(Slot(item(slot["item"]), slot["segment"].number()) for slot in node)


def _decoder(node: Node) -> Decoder:
    pairs = tuple((pair["old"].get(str), pair["new"].get(str)) for pair in node["replacements"])
    decoder: Decoder = _record(node, Decoder, replacements=pairs)
    return decoder


def _tagged(record: Any) -> dict[str, Any]:
    return {"type": type(record).__name__, **asdict(record)}


def _record(node: Node, kind: Any, **given: Any) -> Any:
    """A dataclass whose other fields are all flags and strings."""
    _refuse_other_keys(node, ["type", *(field.name for field in fields(kind))])
    for field in fields(kind):
        if field.name not in given:
            given[field.name] = node[field.name].get(bool if field.type is bool else str)
    return kind(**given)


def _refuse_other_keys(node: Node, known: list[str]) -> None:
    if other := [key for key in node.get(dict) if key not in known]:
        raise BpetokError(
            f"{node.place} has {quoted(other[0])}, which is no setting. Check the spelling."
        )
