"""GPT-2's two files, vocab.json and merges.txt, in one folder."""

from pathlib import Path
from typing import Any

from bpetok.formats import exports, files, listing, sources, text_pair
from bpetok.formats.huggingface import config
from bpetok.model.description import Model

FORMAT = "gpt2"


def read(path: Path, /, **options: Any) -> Model:
    pair = sources.pair_of(path)
    assert pair, "only a file of a pair is identified as this format"
    model = config.describe_pair(text_pair.read_numbered(*pair), path.parent, options)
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
    numbers = files.json_text(listing.vocabulary_object(saved), levels=1)
    folder.mkdir(exist_ok=True)
    paths = (folder / name for name in sources.PAIRS[0])
    files.write_texts(dict(zip(paths, (numbers, merges), strict=True)))
    exports.report(model, Model(saved, model.merges, added=text_pair.end_of_text(saved)), folder)
