"""Random patterns, and words as `regex` itself finds them."""

import regex

from tests.engine.support import byte_tokenizer

CHARACTERS = "aabbcAB01 \n\r\t'.-éſK你😀\u0301٣"
ATOMS = [
    *"aab0 'é你😀.",
    *[r"\s", r"\S", r"\d", r"\w", r"\W", r"\n", r"\.", r"\x41", r"\u00e9", r"\p{L}", r"\P{L}"],
    *[r"\p{Lu}", r"\pN", r"\p{Han}", "[ab]", "[^a]", "[a-cA]", r"[^\s\p{L}]", r"[\r\n]", "[]a]"],
    *["[[:alpha:]]", "(?i:a)", "(?i:[sk])", "(?s:.)"],
]
REPEATS = ["?", "*", "+", "{2}", "{1,3}", "{,2}", "{2,}"]


def not_compiled(pattern):
    """The same pattern with a comment, which leaves it to `regex`."""
    return f"{pattern}(?#)"


def random_pattern(rng):
    """Mostly from the subset that compiles. One option may match no text."""
    options = [_choice(rng, 2), *(_item(rng, 1) for _ in range(rng.random() < 0.3))]
    return "|".join(rng.sample(options, len(options)))


def _choice(rng, depth):
    return "|".join(_series(rng, depth) for _ in range(rng.randint(1, 3)))


def _series(rng, depth):
    items = [_item(rng, depth) for _ in range(rng.randint(0, 2))]
    items.insert(rng.randint(0, len(items)), rng.choice(ATOMS) + rng.choice(["", "", "+", "++"]))
    return "".join(items)


def _item(rng, depth):
    kind = rng.random()
    if depth and kind < 0.15:
        return f"(?{rng.choice('=!')}{_choice(rng, depth - 1)})"
    if depth and kind < 0.35:
        # Only bounded repeats, or `regex` would take exponential time.
        opening = rng.choice(["", "?:", "?i:", "?>", "?>"])
        repeat = rng.choice(["", "?", "??", "?+", "{1,2}", "{1,2}+"])
        return f"({opening}{_choice(rng, depth - 1)}){repeat}"
    if kind < 0.44:
        behind = rng.choice(["", "|", "?", "{2}"]).join(rng.choices(ATOMS, k=rng.randint(1, 2)))
        return rng.choice(["^", "(?m:^)", r"\b", r"\B", f"(?<={behind})", f"(?<!{behind})"])
    if kind < 0.5:
        return rng.choice(["$", "(?m:$)", r"\Z", "(?:ab)+", "(?:a|ab)*?", "(?:a ?)*+", "(?x: a +)"])
    return rng.choice(ATOMS) + rng.choice(["", rng.choice(REPEATS) + rng.choice(["", "?", "+"])])


def words_by_regex(pattern, text, keep_gaps=True):
    words, end = [], 0
    for match in sorted(regex.finditer(pattern, text), key=regex.Match.span):
        words += [text[end : match.start()] * keep_gaps, match[0]]
        end = match.end()
    return [word for word in [*words, text[end:] * keep_gaps] if word]


def splitter(pretokenizer):
    return byte_tokenizer(pretokenizer=pretokenizer).word_tokenize
