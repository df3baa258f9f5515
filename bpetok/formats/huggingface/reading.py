"""Read a tokenizer.json."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from bpetok.errors import BpetokError, quoted
from bpetok.formats import checks, files, packed
from bpetok.formats.huggingface import config, decoders, normalizers, templates
from bpetok.formats.huggingface.pretokenizers import Splitting
from bpetok.formats.nodes import Node
from bpetok.formats.settings import MAX_CONTEXT_SIZE
from bpetok.model.build import with_options
from bpetok.model.components import FALLBACK_BYTES, AddedToken, Prepend, Replace, Strip
from bpetok.model.description import Model
from bpetok.model.entries import Merges
from bpetok.model.vocabulary import Vocabulary
from bpetok.patterns import check_pattern
from bpetok.spelling import BYTE_SPELLING


def read(path: Path, /, **options: Any) -> Model:
    data, beside = files.read_bytes(path), config.beside(path.parent)
    contents = [data, *(name.name.encode() + text for name, text in beside.items())]
    with files.blame(path):
        model = packed.from_contents(contents, lambda: _parse(files.parse_json(path, data), beside))
    return with_options(model, **options)


def _parse(root: Node, beside: config.Beside) -> Model:
    if not isinstance(root["model"].value, dict):
        raise BpetokError(
            'This JSON has neither the "model" of a tokenizer.json nor "format": "bpetok". If it '
            "is a vocabulary, give its merges too: load(vocabulary_path, merges=merges_path)."
        )
    if (layout := root["version"].get(str, "1.0")) not in ("1.0", "2.0"):
        raise root["version"].unsupported(f"layout {quoted(layout)}, only 1.0 and 2.0")
    node = root["model"]
    _check_kind(node)
    vocabulary = checks.numbered_vocabulary(node["vocab"])
    entries = node["merges"].get(list)
    has_header = entries and isinstance(entries[0], str) and entries[0].startswith("#version")
    merges = checks.listed_merges(entries[1:] if has_header else entries, vocabulary)
    return describe(root, vocabulary, merges, beside)


def describe(root: Node, vocabulary: Vocabulary, merges: Merges, beside: config.Beside) -> Model:
    """The description that the rest of a file gives to its vocabulary and merges."""
    model = _bpe(root, vocabulary, merges)
    model = replace(
        model,
        added=_added(root["added_tokens"], model.vocabulary),
        normalizers=normalizers.read(root["normalizer"]),
        template=templates.read(root["post_processor"]),
        decoder=decoders.read(root["decoder"]),
    )
    _check_first_mark(model, root["normalizer"])
    if limit := root["truncation"]["max_length"]:
        model = replace(model, context_size=limit.number(1, MAX_CONTEXT_SIZE))
    model = config.with_beside(checks.check_model(model), beside)
    model = config.with_roles(model, root["role_to_token"])
    model = config.with_roles(model, root["padding"])
    model = config.with_roles(model, Node({"unk_token": model.substitute, **_framing(model)}))
    return _without_restating(model)


def _bpe(root: Node, vocabulary: Vocabulary, merges: Merges) -> Model:
    """The model, with the pre-tokenizer, which decides how its tokens are spelled."""
    node = root["model"]
    marker = node["end_of_word_suffix"].get(str, "")
    whole_words = node["ignore_merges"].get(bool, False)
    splitting = Splitting(vocabulary, merges, looks_at_words=bool(marker or whole_words))
    splitting.read(root)
    spelled = splitting.spelled or node["byte_level"].get(bool, False)

    unknown = node["unk_token"].get(str, "")
    byte_fallback = node["byte_fallback"].get(bool, False)
    if byte_fallback:
        units = {unit + end for unit in BYTE_SPELLING for end in ("", marker)}
        never_needed = spelled and len(vocabulary.numbers_among(units)) == len(units)
        byte_fallback = not never_needed and bool(vocabulary.numbers_among(FALLBACK_BYTES))
    if byte_fallback and (spelled or marker):
        raise node.unsupported("byte_fallback together with ByteLevel or end_of_word_suffix")
    if whole_words and marker:
        raise node.unsupported("ignore_merges together with end_of_word_suffix")
    return Model(
        vocabulary,
        splitting.merges,
        pretokenizer=splitting.pretokenizer,
        before_split=splitting.before,
        after_split=splitting.after,
        unit="byte" if spelled else "character",
        end_of_word=marker,
        ignore_merges=whole_words,
        byte_fallback=byte_fallback,
        substitute=unknown if unknown and vocabulary.numbers_among([unknown]) else "",
        fuse_unknown=node["fuse_unk"].get(bool, False),
    )


def _check_kind(node: Node) -> None:
    # Early files do not name their model.
    signs = {
        "BPE": node["merges"],
        "Unigram": isinstance(node["vocab"].value, list),
        "WordPiece": node["max_input_chars_per_word"],
    }
    unnamed = next(filter(signs.get, signs), "WordLevel")
    if (kind := node["type"].get(str, unnamed)) != "BPE":
        raise node.unsupported(f"the model {kind!r}, only BPE")
    for name in ("dropout", "continuing_subword_prefix"):
        if node[name].value:
            raise node.unsupported(f"{name} ({quoted(node[name].value)})")


def _check_first_mark(model: Model, node: Node) -> None:
    """Metaspace's "first" adds no mark where a normalizer took the text's first character away."""
    for mark in (s.prefix for s in model.before_split if isinstance(s, Prepend) and s.first_only):
        for step in model.normalizers:
            takes = isinstance(step, Strip) and step.left
            if isinstance(step, Replace) and not step.content.startswith((" ", mark)):
                from bpetok.patterns.automaton import single_class

                check_pattern(step.regex)
                takes = not step.content or single_class(step.regex) is None
            if takes:
                raise node.unsupported(f'{step} before a Metaspace with prepend_scheme "first"')


def _added(node: Node, vocabulary: Vocabulary) -> tuple[AddedToken, ...]:
    """The added tokens. One that is also in the vocabulary has the number that it has there."""
    entries = {entry["content"].get(str): entry for entry in node}
    known = vocabulary.numbers_among(entries)
    return tuple(
        checks.added_token(entry, text, known[text] if text in known else entry["id"].number())
        for text, entry in entries.items()
        if text
    )


def _framing(model: Model) -> dict[str, str | None]:
    """The special tokens that the template puts at the two ends of a text."""
    special = {token.number: token.text for token in reversed(model.added) if token.special}
    items: list[Any] = [slot.item for slot in model.active_template.single]
    return {"bos_token": special.get(items[0]), "eos_token": special.get(items[-1])}


def _without_restating(model: Model) -> Model:
    """Leave unset the parts that the other settings already imply."""
    implied = replace(model, template=None, decoder=None)
    return replace(
        model,
        template=None if model.template == implied.active_template else model.template,
        decoder=None if model.decoder == implied.active_decoder else model.decoder,
        substitute=None if model.substitute == model.unknown_token else model.substitute,
    )
