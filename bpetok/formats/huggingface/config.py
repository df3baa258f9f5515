"""The files beside a tokenizer's own, which name its role tokens and its context size."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from bpetok.formats import files
from bpetok.formats.nodes import Node
from bpetok.model.description import Model

CONFIG = "tokenizer_config.json"
SPECIAL_TOKENS = "special_tokens_map.json"
# transformers writes 1e30 for "no limit".
NO_LIMIT = 10**12

Beside = dict[Path, bytes]

_ROLE_KEYS = {
    "padding_token": ("pad_token",),
    "start_token": ("bos_token", "cls_token"),
    "unknown_token": ("unk_token",),
    "separator_token": ("sep_token", "eos_token"),
}


def beside(folder: Path) -> Beside:
    """The contents of the files that a folder has, the most authoritative first."""
    paths = (folder / name for name in (CONFIG, SPECIAL_TOKENS))
    return {path: files.read_bytes(path) for path in paths if path.is_file()}


def with_beside(model: Model, contents: Beside) -> Model:
    for path, data in contents.items():
        with files.blame(path):
            model = with_roles(model, files.parse_json(path, data))
    return model


def with_roles(model: Model, config: Node) -> Model:
    """Fill in the roles and the context size that are still unset. None of them changes codes."""
    changes: dict[str, Any] = {}
    for role, keys in _ROLE_KEYS.items():
        texts = (token_text(config[key]) for key in keys)
        if not getattr(model, role):
            changes[role] = next((t for t in texts if t and model.number(t) is not None), "")
    size = config["model_max_length"]
    if size and type(size.value) not in (int, float):
        raise size.wrong("a number")
    if model.context_size is None and size and 1 <= size.value < NO_LIMIT:
        changes["context_size"] = int(size.value)
    return replace(model, **changes)


def token_text(node: Node) -> str:
    """A token that is given as its text, or as an object with flags."""
    return (node["content"] if isinstance(node.value, dict) else node).get(str, "")
