"""Plain classes, read from the pinned table, against the same ones as `regex` evaluates them."""

import pytest
import regex

from bpetok.patterns.classes import members


@pytest.mark.parametrize(
    ("body", "flags"),
    [
        *((body, 0) for body in (r"^\r\n\p{L}\p{N}", r"\p{Lu}\p{M}!-/", r"^\W\d", r"\P{C}", r"\S")),
        *((body, 0) for body in (r"a\s-z", r"^\p{P}^", r"]\\s", r"\D", r"\p{S}\p{Z}")),
        *((body, regex.IGNORECASE) for body in ("a-z", "^k", r"\p{Lu}")),
    ],
)
def test_a_plain_class_has_the_members_that_regex_finds(body, flags):
    # An escape by number makes a class no longer plain.
    assert (members(f"[{body}!]", flags) == members(rf"[{body}\x21]", flags)).all()
