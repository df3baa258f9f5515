"""Write a tokenizer.json, in layout 1.0."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from bpetok.errors import quoted
from bpetok.formats import checks, exports, files, listing, settings
from bpetok.formats.huggingface import config, decoders, normalizers, pretokenizers, templates
from bpetok.formats.huggingface.common import FORMAT, Json
from bpetok.formats.huggingface.reading import describe
from bpetok.formats.nodes import Node
from bpetok.formats.sources import TOKENIZER_JSON
from bpetok.model.components import Normalizer, Replace
from bpetok.model.description import Model
from bpetok.model.vocabulary import Vocabulary
from bpetok.pretokenizers.named import BERT_DELETED


def write(model: Model, path: Path) -> None:
    path = path / TOKENIZER_JSON if path.is_dir() else path
    settings.pretokenizer_to_json(model.pretokenizer)  # refuses a function
    if model.unit == "unicode":
        raise exports.refusal(FORMAT, 'it cannot start words as unit="unicode" does')
    saved = exports.with_added(model, FORMAT)
    # The later of two tokens that share a code has no place in the file.
    added = [model.literals[text] for text in saved.numbers_among(model.literals)]
    root = {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [
            {"id": token.number, "content": token.text}
            | {flag: getattr(token, flag) for flag in checks.FLAGS}
            for token in sorted(added, key=lambda token: token.number)
        ],
        "normalizer": normalizers.write(model.normalizers + _moved_before_split(model)),
        "pre_tokenizer": pretokenizers.write(model),
        "post_processor": templates.write(model.active_template, saved),
        "decoder": decoders.write(model.active_decoder),
        "model": _bpe(model, saved),
    }
    # The entries are written as they stand, so only the rest is read back, to see what it says.
    reread = describe(Node(root), saved, model.merges[:0], config.beside(path.parent))
    files.write_texts({path: files.json_text(root, levels=3)})
    # The file holds these in its own terms.
    held = {name: getattr(model, name) for name in ("pretokenizer", "ignore_case", "strip_accents")}
    exports.report(model, replace(reread, **held), path)


def _moved_before_split(model: Model) -> tuple[Normalizer, ...]:
    """What is done to each word here, and to the whole text in a tokenizer.json."""
    folds = model.word_steps[len(model.after_split) :]
    cleaning = (Replace(BERT_DELETED, ""),) * (model.pretokenizer == "bert")
    # Folding first moves no cut of these. It would make "'S" a contraction, or "≠" punctuation.
    unmoved = ("whitespace", "none") if model.strip_accents else ("whitespace", "none", "bert")
    if folds and (model.pretokenizer not in unmoved or model.before_split or model.after_split):
        raise exports.refusal(
            FORMAT,
            f"it folds text before splitting it, which changes the words of "
            f"{quoted(model.pretokenizer)} (replace(ignore_case=False, strip_accents=False) turns "
            "folding off)",
        )
    if (folds or cleaning) and (model.before_split or any(t.normalized for t in model.added)):
        raise exports.refusal(FORMAT, "it would fold or clean the text before finding added tokens")
    return cleaning + folds


def _bpe(model: Model, saved: Vocabulary) -> Json:
    # The reader numbers added tokens itself, right after the vocabulary, unless they are in it.
    numbers, kept = np.unique(model.vocabulary.numbers, return_index=True)
    outside = np.setdiff1d(saved.numbers, numbers, assume_unique=True)
    follow = np.array_equal(outside, np.arange(len(kept), len(saved)))
    if unknown := model.substitute_token:
        follow &= bool(model.vocabulary.numbers_among([unknown]))
    return {
        "type": "BPE",
        "dropout": None,
        "unk_token": model.substitute_token or None,
        "continuing_subword_prefix": None,
        "end_of_word_suffix": model.end_of_word or None,
        "fuse_unk": model.fuse_unknown,
        "byte_fallback": model.byte_fallback,
        "ignore_merges": model.ignore_merges,
        "vocab": listing.vocabulary_object(model.vocabulary.take(kept) if follow else saved),
        "merges": listing.merge_list(model),
    }
