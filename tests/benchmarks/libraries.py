"""The rival tokenizers: which are installed, and the vocabulary files that they open."""

import json
from importlib import metadata

import bpetok
from bpetok.pretokenizers import O200K_PATTERN

ENCODINGS = ["r50k_base", "cl100k_base", "o200k_base"]
DISTRIBUTIONS = {"toktok": "toktok-rs"}

# Rivals have fast splitters for patterns that they know by their spelling, so they get the
# spellings of published tokenizer.json files. GPT-2's pattern is built into ByteLevel.
PUBLISHED_PATTERNS = {
    "cl100k_base": (
        r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
        r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
    ),
    "o200k_base": O200K_PATTERN,
}


def versions(names):
    """The version of each of these libraries that is installed. It prints both kinds."""
    found = {"bpetok": bpetok.__version__}
    for name in names:
        try:
            found[name] = metadata.version(DISTRIBUTIONS.get(name, name))
        except metadata.PackageNotFoundError:
            print(f"{name} is not installed, and is left out.")
    print(", ".join(f"{name} {version}" for name, version in found.items()))
    return found


def export(encoding, folder):
    """Write NAME.tiktoken and NAME.json, so that no rival downloads anything."""
    tokenizer, path = bpetok.load(encoding), folder / f"{encoding}.json"
    tokenizer.save(path.with_suffix(".tiktoken"))
    tokenizer.save(path, format="huggingface")
    settings = json.loads(path.read_bytes())
    if pattern := PUBLISHED_PATTERNS.get(encoding):
        settings["pre_tokenizer"]["pretokenizers"][0].update(
            pattern={"Regex": pattern}, behavior="Isolated", invert=False
        )
        # These encodings leave a gap before their special tokens, which fastokens refuses.
        while settings["added_tokens"]:
            del settings["model"]["vocab"][settings["added_tokens"].pop()["content"]]
    path.write_text(json.dumps(settings), encoding="utf-8")
    return path
