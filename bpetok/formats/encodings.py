"""OpenAI's named encodings."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from bpetok.formats import packed
from bpetok.formats.downloads import Published, digests, obtain
from bpetok.model.build import with_options
from bpetok.model.components import AddedToken
from bpetok.model.description import Model
from bpetok.pretokenizers.kinds import Pretokenizer

END_OF_TEXT = "<|endoftext|>"
END_OF_PROMPT = "<|endofprompt|>"


class Encoding(NamedTuple):
    files: tuple[Published, ...]
    pretokenizer: Pretokenizer
    special_tokens: dict[str, int]


_GPT2 = (
    Published(
        "gpt2/vocab.json", "196139668be63f3b5d6574427317ae82f612a97c5d1cdaf36ed2256dbf636783"
    ),
    Published(
        "gpt2/merges.txt", "1ce1664773c50f3e0cc8842619a93edc4624525b728b188a9e0be33b7726adc5"
    ),
)
_R50K = Published(
    "r50k_base.tiktoken", "306cd27f03c1a714eca7108e03d66b7dc042abe8c258b44c199a7ed9838dd930"
)
_P50K = Published(
    "p50k_base.tiktoken", "94b5ca7dff4d00767bc256fdd1b27e5b17361d7b8a5f968547f9f23eb70d2069"
)
_CL100K = Published(
    "cl100k_base.tiktoken", "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7"
)
_O200K = Published(
    "o200k_base.tiktoken", "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d"
)


def _fill_in_the_middle(first: int) -> dict[str, int]:
    parts = ("prefix", "middle", "suffix")
    return {f"<|fim_{part}|>": code for code, part in enumerate(parts, first)}


_O200K_SPECIAL = {END_OF_TEXT: 199999, END_OF_PROMPT: 200018}
_HARMONY_NAMES = {
    199998: "startoftext",
    199999: "endoftext",
    200002: "return",
    200003: "constrain",
    200005: "channel",
    200006: "start",
    200007: "end",
    200008: "message",
    200012: "call",
}
_HARMONY_SPECIAL = _O200K_SPECIAL | {
    f"<|{_HARMONY_NAMES.get(code) or f'reserved_{code}'}|>": code for code in range(199998, 201088)
}

ENCODINGS = {
    "gpt2": Encoding(_GPT2, "gpt2", {END_OF_TEXT: 50256}),
    "r50k_base": Encoding((_R50K,), "gpt2", {END_OF_TEXT: 50256}),
    "p50k_base": Encoding((_P50K,), "gpt2", {END_OF_TEXT: 50256}),
    "p50k_edit": Encoding((_P50K,), "gpt2", {END_OF_TEXT: 50256, **_fill_in_the_middle(50281)}),
    "cl100k_base": Encoding(
        (_CL100K,),
        "gpt4",
        {END_OF_TEXT: 100257, **_fill_in_the_middle(100258), END_OF_PROMPT: 100276},
    ),
    "o200k_base": Encoding((_O200K,), "o200k", _O200K_SPECIAL),
    "o200k_harmony": Encoding((_O200K,), "o200k", _HARMONY_SPECIAL),
}


def read(name: str, /, **options: Any) -> Model:
    encoding = ENCODINGS[name]
    paths = [obtain(file) for file in encoding.files]
    model = packed.from_digest(encoding.files[0].sha256, lambda: _parse(paths))
    return with_options(with_settings(model, encoding), **options)


def _parse(paths: list[Path]) -> Model:
    from bpetok.formats import files, ranks, text_pair

    parse: Any = text_pair.parse_numbered if len(paths) == 2 else ranks.parse
    model: Model = parse(*paths, *map(files.read_bytes, paths))
    return model


def of_ranks(data: bytes) -> Encoding | None:
    """The first encoding whose rank file has these contents."""
    for digest in digests(data):
        for encoding in ENCODINGS.values():
            if encoding.files[0].sha256 == digest:
                return encoding
    return None


def with_settings(model: Model, encoding: Encoding) -> Model:
    """Give bare ranks what their file cannot hold."""
    added = [AddedToken(text, code, special=True) for text, code in encoding.special_tokens.items()]
    return replace(model, pretokenizer=encoding.pretokenizer, added=tuple(added))
