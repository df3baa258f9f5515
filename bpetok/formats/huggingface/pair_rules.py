"""The rules that transformers gives a vocab.json and merges.txt, from the files beside them."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from bpetok.errors import BpetokError, quoted
from bpetok.formats import checks, files
from bpetok.formats.huggingface import config, templates
from bpetok.formats.huggingface.pretokenizers import PREFIX_SPACE
from bpetok.formats.nodes import Node
from bpetok.model.components import AddedToken, Slot, Template
from bpetok.model.description import Model

ADDED_TOKENS = "added_tokens.json"
MODEL_CONFIG = "config.json"
FILES = (config.CONFIG, config.SPECIAL_TOKENS, ADDED_TOKENS, MODEL_CONFIG)

_TOKEN_KEYS = [f"{role}_token" for role in ("bos", "eos", "cls", "sep", "pad", "unk", "mask")]
# Tokenizer classes without their ending, and model types.
_LIKE_GPT2 = ("", "gpt2", "codegen", "gpt_neo", "gptj", "opt")
_LIKE_ROBERTA = ("roberta", "bart", "longformer", "led", "mvp")
_ROBERTA_TOKENS = {
    **dict.fromkeys(("bos_token", "cls_token"), "<s>"),
    **dict.fromkeys(("eos_token", "sep_token"), "</s>"),
    "pad_token": "<pad>",
    "unk_token": "<unk>",
    "mask_token": {"content": "<mask>", "lstrip": True},  # as in its published tokenizer.json
}


def describe(model: Model, folder: Path, *, any_family: bool) -> Model:
    """Add what a folder says. Unless `any_family` will do, one with rules in code is refused."""
    paths = [folder / name for name in FILES]
    if not any(path.is_file() for path in paths):
        return model
    settings, named, numbers, model_config = (
        files.parse_json(path, files.read_bytes(path)) if path.is_file() else Node({})
        for path in paths
    )
    with files.blame(folder / ADDED_TOKENS):
        listed = [AddedToken(text, numbers[text].number()) for text in numbers.get(dict)]
    with files.blame(folder):
        name = settings["tokenizer_class"] or model_config["tokenizer_class"]
        name = name or model_config["model_type"]
        family = name.get(str, "").removesuffix("Fast").removesuffix("Tokenizer").lower()
        if not (any_family or family in _LIKE_GPT2 + _LIKE_ROBERTA):
            raise BpetokError(
                f"These files belong to {quoted(name.value)}, whose rules are in its code. Load "
                "the model's tokenizer.json, or pass pretokenizer= to open a bare vocabulary."
            )
        # Only a config of the newer kind, which lists the added tokens, wins over the map.
        layers = (named, settings) if settings["added_tokens_decoder"] else (settings, named)
        defaults, own = (_ROBERTA_TOKENS, ()) if family in _LIKE_ROBERTA else ({}, model.added)
        settings = Node(defaults | layers[0].value | layers[1].value)
        model = replace(model, added=_added(replace(model, added=(*listed, *own)), settings))
        return replace(
            config.with_roles(model, settings),
            before_split=(PREFIX_SPACE,) * settings["add_prefix_space"].get(bool, False),
            template=_template(model, settings, family),
            substitute="",
        )


def _added(model: Model, settings: Node) -> tuple[AddedToken, ...]:
    """The added tokens. Each that the settings name, such as the mask token, is special."""
    added = {token.text: token for token in model.added}
    nodes = [settings[key] for key in _TOKEN_KEYS]
    for more in (settings["additional_special_tokens"], settings["extra_special_tokens"]):
        nodes += [more[key] for key in more.value] if isinstance(more.value, dict) else more
    named = {config.token_text(node): node for node in nodes}
    for text, node in named.items():
        if text and (number := model.number(text)) is not None:
            flags = node if isinstance(node.value, dict) else Node({})
            added[text] = checks.added_token(flags, text, number)
    entries = settings["added_tokens_decoder"]
    for key in entries.get(dict, {}):
        is_numeral = key.isdecimal() and len(key) < 20
        number = Node(int(key) if is_numeral else key, entries.steps).number()
        text = entries[key]["content"].get(str)
        added[text] = checks.added_token(entries[key], text, number)
    return tuple(t._replace(special=t.special or t.text in named) for t in added.values())


def _template(model: Model, settings: Node, family: str) -> Template:
    def number(key: str) -> int | None:
        text = config.token_text(settings[key])
        return model.number(text) if text else None

    if family in _LIKE_ROBERTA:
        start, separator = number("cls_token"), number("sep_token")
        if start is not None and separator is not None:
            return templates.roberta(start, separator)
    start, end = (
        number(key) if settings[f"add_{key}"].get(bool, False) else None
        for key in ("bos_token", "eos_token")
    )
    single = Template.from_roles(start, end).single
    second: list[Any] = ["second" if slot.item == "first" else slot.item for slot in single]
    return Template(single, (*single, *(Slot(item, 1) for item in second)))
