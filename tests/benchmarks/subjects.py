"""The tokenizers of the `methods` table, each as bpetok, tiktoken and tokenizers 0.23 hold it."""

import json
import os
from collections.abc import Callable
from functools import cache, cached_property, partial
from pathlib import Path
from typing import NamedTuple

import bpetok
from tests.benchmarks import calls, libraries

TRAINED_SIZE = 16_000


class Subject(NamedTuple):
    """Each function gives a new instance, with empty caches."""

    bpetok: Callable
    tiktoken: Callable | None = None
    tokenizers: Callable | None = None


NOTHING = Subject(*[lambda: None] * 3)


class Shelf:
    """Makes subjects, and keeps the files that they need in a temporary folder."""

    def __init__(self, folder, training_texts):
        self.folder, self._training_texts = folder, training_texts
        self._load = cache(bpetok.load)
        self.saved, self.family = cache(self._saved), cache(self._family)

    @cached_property
    def gpt2_json(self):
        return libraries.export("r50k_base", self.folder)

    def gpt2(self, pattern=None, parts=lambda hf: {}, **options):
        """GPT-2's vocabulary, with bpetok's options, tiktoken's pattern and tokenizers' parts."""

        def tiktoken():
            changes = {"pat_str": pattern} if pattern else {}
            return calls.open_tiktoken(self.gpt2_json, **changes)

        def tokenizers():
            import tokenizers

            tokenizer = tokenizers.Tokenizer.from_file(str(self.gpt2_json))
            for name, part in parts(tokenizers).items():
                setattr(tokenizer, name, part)
            return tokenizer

        return Subject(lambda: self._load("gpt2").replace(**options), tiktoken, tokenizers)

    def file(self, find):
        """The tokenizer.json whose path `find` gives."""

        def tokenizers():
            from tokenizers import Tokenizer

            tokenizer = Tokenizer.from_file(str(find()))
            tokenizer.no_truncation()
            return tokenizer

        return Subject(lambda: self._load(find()).replace(on_unknown="skip"), None, tokenizers)

    def _saved(self, name):
        """GPT-2 in the format that the name implies."""
        self._load("gpt2").save(self.folder / name)
        return self.folder / name

    def _family(self, name):
        """A tokenizer.json in a published family's configuration, learned from the text."""
        from tokenizers import Tokenizer, models, pre_tokenizers, trainers

        from tests.formats.huggingface.families import FAMILIES, SPECIAL

        parts = dict(FAMILIES[name])
        options = parts.pop("model", {})
        parts.pop("added", None)
        tokenizer = Tokenizer(models.BPE(**options))
        settings = {"vocab_size": TRAINED_SIZE, "special_tokens": SPECIAL, "show_progress": False}
        if options.get("byte_fallback"):
            # SentencePiece learns inside words, though its tokenizer.json does not split them.
            tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
            settings["special_tokens"] = SPECIAL + [f"<0x{byte:02X}>" for byte in range(256)]
        else:
            tokenizer.normalizer = parts["normalizer"]
            tokenizer.pre_tokenizer = parts["pre_tokenizer"]
            settings["initial_alphabet"] = pre_tokenizers.ByteLevel.alphabet()
        if marker := options.get("end_of_word_suffix"):
            settings["end_of_word_suffix"] = marker
        tokenizer.train_from_iterator(self._training_texts, trainers.BpeTrainer(**settings))
        for part, value in ({"pre_tokenizer": None} | parts).items():
            setattr(tokenizer, part, value)
        data = json.loads(tokenizer.to_str())
        del data["added_tokens"][len(SPECIAL) :]  # fallback bytes are ordinary entries
        path = self.folder / name / "tokenizer.json"
        path.parent.mkdir()
        path.write_text(json.dumps(data), encoding="ascii")
        return path

    def tokenizer_files(self, can_train):
        """Each kind of tokenizer.json: a way to find it, and whether tokenizers 0.23 opens it."""
        folder = os.environ.get("BPETOK_DATA_DIR")
        published = sorted(Path(folder).glob("*/tokenizer.json")) if folder else []
        files = {
            path.parent.name: (
                lambda path=path: path,
                json.loads(path.read_bytes())["version"] == "1.0",
            )
            for path in published
        }
        if can_train:
            styles = {"SentencePiece-style": "llama2", "NFC": "qwen", "CLIP-style": "clip"}
            files |= {style: (partial(self.family, name), True) for style, name in styles.items()}
        return files
