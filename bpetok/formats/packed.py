"""Parsed files in the user's cache, so that a later process makes no object for each token."""

import gc
import hashlib
import json
from collections.abc import Callable

import numpy as np

from bpetok import storage
from bpetok.formats import settings
from bpetok.formats.nodes import Node
from bpetok.model.description import Model
from bpetok.model.vocabulary import Vocabulary

# Anything smaller parses in a few milliseconds, and would only fill the cache folder.
LEAST_BYTES = 2**18

_SOURCES = (
    "engine/ranks.py",
    "formats/*.py",
    "formats/huggingface/*.py",
    "model/*.py",
    "patterns/*.py",
    "pretokenizers/*.py",
)


def from_contents(contents: list[bytes], parse: Callable[[], Model]) -> Model:
    """The description that `parse` makes of these files' contents, and of nothing else."""
    if sum(map(len, contents)) < LEAST_BYTES:
        return parse()
    return from_digest("".join(hashlib.sha256(data).hexdigest() for data in contents), parse)


def from_digest(sha256: str, parse: Callable[[], Model]) -> Model:
    def pack() -> storage.Arrays:
        model = _without_collecting(parse)
        return {
            # Every character of the byte spelling is one unit of UTF-16, which decodes as a copy.
            "text": np.frombuffer(model.vocabulary.text.encode("utf-16-le"), np.uint8),
            "bounds": model.vocabulary.bounds,
            "numbers": model.vocabulary.numbers,
            "merges": model.merges,
            "settings": np.frombuffer(json.dumps(settings.to_json(model)).encode(), np.uint8),
        }

    arrays = storage.cached("vocabulary", sha256.encode(), _SOURCES, pack)
    text = str(arrays["text"].data, "utf-16-le")
    return settings.from_json(
        Node(json.loads(arrays["settings"].tobytes())),
        Vocabulary(text, arrays["bounds"], arrays["numbers"]),
        arrays["merges"],
        trusted=True,
    )


def _without_collecting(parse: Callable[[], Model]) -> Model:
    """Parsing makes a list for each merge and no cycles, so the collector only doubles its time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        return parse()
    finally:
        if was_on:
            gc.enable()
