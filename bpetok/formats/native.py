"""bpetok's own file: versioned JSON that holds every setting, with one entry on each line."""

from pathlib import Path
from typing import Any

from bpetok.errors import BpetokError
from bpetok.formats import checks, files, listing, packed, settings
from bpetok.formats.nodes import Node
from bpetok.model.build import with_options
from bpetok.model.description import Model

VERSION = 1


def read(path: Path, /, **options: Any) -> Model:
    data = files.read_bytes(path)
    with files.blame(path):
        model = packed.from_contents([data], lambda: _parse(files.parse_json(path, data)))
    return with_options(model, **options)


def _parse(root: Node) -> Model:
    check_version(root)
    vocabulary = checks.numbered_vocabulary(root["vocabulary"])
    merges = checks.listed_merges(root["merges"].get(list), vocabulary)
    return checks.check_model(settings.from_json(root["settings"], vocabulary, merges))


def check_version(root: Node) -> None:
    if (version := root["version"].number(1)) > VERSION:
        raise BpetokError(
            f"This is version {version} of bpetok's format, and this release reads up to version "
            f"{VERSION}. Upgrade: pip install --upgrade bpetok"
        )


def header(model: Model) -> dict[str, Any]:
    return {"format": "bpetok", "version": VERSION, "settings": settings.to_json(model)}


def write(model: Model, path: Path) -> None:
    entries = {
        "vocabulary": listing.vocabulary_object(model.vocabulary),
        "merges": listing.merge_list(model),
    }
    files.write_texts({path: files.json_text(header(model) | entries, levels=2)})
