"""GPT-2's two files, vocab.json and merges.txt, in one folder."""

from pathlib import Path
from typing import Any

from bpetok.formats import exports, files, listing, sources, text_pair
from bpetok.formats.huggingface import pair_rules
from bpetok.model.description import Model

FORMAT = "gpt2"


def read(path: Path, /, **options: Any) -> Model:
    pair = sources.pair_of(path)
    assert pair, "only a file of a pair is identified as this format"
    model = text_pair.read_numbered(*pair)
    model = pair_rules.describe(model, path.parent, any_family="pretokenizer" in options)
    return text_pair.with_checked_options(model, pair[0], options)


def write(model: Model, folder: Path) -> None:
    exports.require_bare(model, FORMAT)
    exports.require_bytes(model, FORMAT)
    merges = exports.merges_text(model, FORMAT)
    saved = exports.with_added(model, FORMAT)
    if (folder / sources.TOKENIZER_JSON).exists():
        raise FileExistsError(
            f"{folder} holds a {sources.TOKENIZER_JSON}, which readers would open instead of the "
            "new files. Choose another folder."
        )
    bare = Model(saved, model.merges[:0], added=text_pair.end_of_text(saved))
    reread = pair_rules.describe(bare, folder, any_family=True)
    if extra := exports.beyond_options(reread):
        raise FileExistsError(
            f"{folder} holds another tokenizer's config, from which readers would take {extra}. "
            "Choose another folder."
        )
    numbers = files.json_text(listing.vocabulary_object(saved), levels=1)
    folder.mkdir(exist_ok=True)
    paths = (folder / name for name in sources.PAIRS[0])
    files.write_texts(dict(zip(paths, (numbers, merges), strict=True)))
    exports.report(model, reread, folder)
