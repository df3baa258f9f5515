"""What a foreign format cannot hold: refuse what changes the tokens, and report the rest."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np

from bpetok.errors import BpetokError, quoted, warn
from bpetok.formats import listing
from bpetok.formats.settings import pretokenizer_to_json
from bpetok.model.build import OPTIONS
from bpetok.model.components import Template
from bpetok.model.description import Model
from bpetok.model.vocabulary import Vocabulary

LONGEST_ARGUMENT = 500


def refusal(format: str, reason: str) -> BpetokError:
    return BpetokError(
        f'This tokenizer cannot be saved with format="{format}", whose reader would give other '
        f'tokens: {reason}. Save it with format="bpetok", which holds everything.'
    )


def require_bare(model: Model, format: str) -> None:
    """Refuse what neither a bare vocabulary and merges, nor any option of `load`, can express."""
    pretokenizer_to_json(model.pretokenizer)  # refuses a function
    if lost := beyond_options(model):
        raise refusal(format, f"it has no place for {lost}")


def beyond_options(model: Model) -> str:
    """The first part that acts on ordinary text and that the constructor cannot set, if any."""
    if steps := (*model.normalizers, *model.before_split, *model.after_split):
        return f"the normalizer {steps[0]}"
    if added := [token.text for token in model.added if not token.special]:
        return f"the added token {quoted(added[0])}"
    if model.byte_fallback or (model.fuse_unknown and model.substitute_token):
        return "byte fallback or fused unknown tokens"
    return ""


def require_bytes(model: Model, format: str) -> None:
    for name, plain in (("unit", "byte"), ("end_of_word", "")):
        if (value := getattr(model, name)) != plain:
            raise refusal(format, f"it merges plain bytes, and {name} is {quoted(value)}")


def needs_whole_words(model: Model) -> str:
    """A token that only `ignore_merges` can give, if there is one."""
    if not model.ignore_merges:
        return ""
    from bpetok.engine.ranks import unreachable

    return next((model.vocabulary[position] for position in unreachable(model)), "")


def with_added(model: Model, format: str) -> Vocabulary:
    """The vocabulary with the added tokens, in order. Of tokens that share a code, the first."""
    vocabulary = model.vocabulary
    inside = vocabulary.numbers_among([token.text for token in model.added])
    taken = np.flatnonzero(np.isin(vocabulary.numbers, [token.number for token in model.added]))
    owners = {int(vocabulary.numbers[position]): vocabulary[position] for position in taken[::-1]}
    for token in model.added:
        owner = owners.setdefault(token.number, token.text)
        if inside.get(token.text, token.number) != token.number or not (
            token.special or owner == token.text
        ):
            raise refusal(
                format, f"the added token {quoted(token.text)} and its byte spelling would differ"
            )
    if outside := [token for token in model.added if token.text not in inside]:
        vocabulary = vocabulary.extended({token.text: token.number for token in outside})
    kept = np.unique(vocabulary.numbers, return_index=True)[1]
    if len(kept) < len(vocabulary) and len(lost := np.setdiff1d(model.merges, kept)):
        raise refusal(format, f"a merge needs {quoted(vocabulary[lost[0]])}, whose code is shared")
    return vocabulary.take(kept)


def merges_text(model: Model, format: str) -> list[bytes]:
    """The merges as lines under a header, for a reader that knows nothing else."""
    if token := needs_whole_words(model):
        raise refusal(
            format, f"its merges never make {quoted(token)}, which a whole word gives now"
        )
    lines, count = listing.merge_lines(model), len(model.merges)
    if sum(map(lines.count, b" \r\n")) > 2 * count - bool(count):
        token = next(t for pair in model.mergelist for t in pair if set(t) & set(" \r\n"))
        raise refusal(format, f"the merged token {quoted(token)} holds a space or a line end")
    return [b"#version: 0.2\n", lines, b"\n" * bool(count)]


def report(
    model: Model, reread: Model, path: Path, *, always: Collection[str] = (), numbered: bool = True
) -> None:
    """Warn of the settings in which `reread`, the saved file as `load` opens it, differs.

    A file that is not `numbered` gives its tokens new codes.
    """
    wanted, found = _options(model, numbered), _options(reread, numbered)
    names = [name for name in wanted if name in always or wanted[name] != found[name]]
    template = reread.active_template
    # Passing either of these two brings their template with it, which must not add new tokens.
    framing = {"start_token", "separator_token"}
    from_roles = replace(model, template=None).active_template
    if from_roles == model.active_template or (
        _items(from_roles)[0] == _items(model.active_template)[0] != _items(template)[0]
    ):
        template = from_roles if framing & set(names) else template
    else:
        names = [name for name in names if name not in framing]
    if not model.substitute_token and model.unknown_token:
        names = [name for name in names if name != "unknown_token"]

    sentences = []
    if names:
        arguments = ", ".join(f"{name}={_shown(name, model, wanted[name])}" for name in names)
        sentences.append(f"does not hold every setting. To load it as it is now, pass {arguments}")
    flagged = {t for t in model.added if t.lstrip or t.rstrip or t.single_word}
    lost = {
        "the tokens that its template adds": template != model.active_template,
        "the whitespace rules of its special tokens": bool(flagged - set(reread.added)),
    }
    if any(lost.values()):
        sentences.append("has no place for " + ", or ".join(filter(lost.get, lost)))
    if sentences:
        warn(" ".join(f"{path} {sentence}." for sentence in sentences))


def _items(template: Template) -> list[list[str | int]]:
    return [[slot.item for slot in slots] for slots in template]


def _options(model: Model, numbered: bool) -> dict[str, object]:
    numbers = {text: token.number for text, token in model.literals.items() if token.special}
    special = numbers if numbered else list(numbers)
    return {name: special if name == "special_tokens" else getattr(model, name) for name in OPTIONS}


def _shown(name: str, model: Model, value: object) -> str:
    if isinstance(value, dict):
        value = {text: number + model.index_base for text, number in value.items()}
    shown = repr(value)
    pastes = len(shown) <= LONGEST_ARGUMENT and not shown.startswith("Bigrams")
    return shown if pastes else f"tokenizer.{name}"
