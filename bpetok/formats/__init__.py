"""Read and write tokenizers' files. Each format is a module with `read` and `write`."""

import os
from importlib import import_module
from pathlib import Path
from typing import Any

from bpetok.errors import BpetokError, check_choice, quoted, wrong_type
from bpetok.formats import encodings
from bpetok.model.description import Model

_MODULES = {
    "bpetok": "native",
    "huggingface": "huggingface",
    "gpt2": "gpt2",
    "tiktoken": "ranks",
    "matlab": "matlab",
    "subword-nmt": "subword_nmt",
}
FORMATS = tuple(_MODULES)
BUILT_IN = (*encodings.ENCODINGS, "mini")


def read_model(source: Any, *, merges: Any = None, **options: Any) -> Model:
    """The description of a built-in name, a file, a folder or a Hub repository."""
    if isinstance(source, str) and merges is None and source in BUILT_IN:
        if source != "mini":
            return encodings.read(source, **options)
        source = Path(__file__).with_name("mini.json")

    from bpetok.formats import sources, text_pair

    path = checked_path("The source", source)
    if merges is not None:
        return text_pair.read(path, checked_path("merges", merges), **options)
    if not path.exists():
        path = sources.fetch(source, BUILT_IN)
    format, path = sources.identify(path)
    model: Model = _module(format).read(path, **options)
    return model


def write_model(model: Model, path: Any, format: str | None = None) -> None:
    """Save a description atomically. With no format, the name of the file decides."""
    target = checked_path("path", path)
    if format is None:
        by_name = {".mat": "matlab", ".tiktoken": "tiktoken"}.get(target.suffix.lower(), "bpetok")
        format = "huggingface" if target.name.lower() == "tokenizer.json" else by_name
    _module(check_choice("format", format, FORMATS)).write(model, target)


def _module(format: str) -> Any:
    return import_module(f"{__name__}.{_MODULES[format]}")


def checked_path(name: str, value: Any) -> Path:
    """The argument as a path, with "~" expanded."""
    if not isinstance(value, str | os.PathLike):
        raise wrong_type(name, value, "a str or a path")
    if value == "" or "\0" in str(value):
        raise BpetokError(f"{name} is {quoted(value)}, which names no file. Give a path.")
    return Path(os.path.expanduser(value))  # noqa: PTH111 (Path's own raises for "~nobody")
