import io
import re
from html.parser import HTMLParser

import numpy as np
import pytest
from hypothesis import given
from rich.cells import cell_len
from rich.console import Console

from bpetok.display import TokenView
from tests.support import awkward_text

HOSTILE = (
    "<script>alert(\"x\")</script><img src=x onerror='y'>&amp; [bold]$a$ \x1b[2J\x9b\u202e {0}"
)


def view_of(text, *tokens):
    """Each token is (code, start, end, label)."""
    codes, starts, ends, labels = zip(*tokens, strict=True) if tokens else ([],) * 4
    return TokenView(text, np.array(codes), np.array([starts, ends], int).T, labels)


def one_token_each(text):
    return view_of(text, *((ord(c), i, i + 1, c) for i, c in enumerate(text)))


def rendered(view, **options):
    console = Console(file=io.StringIO(), **{"width": 80, "color_system": None, **options})
    console.print(view)
    return console.file.getvalue()


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.attributes, self.tokens, self.inside = set(), set(), [], False
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)
        if tag == "bdi":
            self.tokens.append("")
            self.inside = True

    def handle_endtag(self, tag):
        self.inside = self.inside and tag != "bdi"

    def handle_data(self, data):
        if self.inside:
            self.tokens[-1] += data


def test_each_token_stands_above_its_code_with_whitespace_made_visible():
    view = view_of(
        "a tea\n\tb", (64, 0, 1, "a"), (7, 1, 5, " tea"), (198, 5, 6, "\n"), (9, 6, 8, "")
    )
    assert rendered(view).splitlines() == [
        "a  ·tea ↵",
        "64 7    198",
        "→b",
        "9",
        "4 tokens, 8 characters",
    ]


def test_tokens_that_share_a_character_show_it_once_above_all_their_codes():
    view = view_of(
        "a🫖龍b", (1, 0, 1, ""), (2, 1, 2, ""), (3, 1, 3, ""), (4, 2, 3, ""), (5, 3, 4, "")
    )
    assert rendered(view).splitlines()[:2] == ["a 🫖龍  b", "1 2 3 4 5"]


def test_added_tokens_show_their_label_and_dropped_text_has_no_code():
    view = view_of("a  b ", (1, 0, 0, "<s>"), (2, 0, 1, "a"), (3, 3, 4, "b"), (4, 0, 0, "</s>"))
    assert rendered(view).splitlines()[:2] == ["<s> a ·· b </s> ·", "1   2    3 4"]


def test_an_empty_text_shows_only_its_summary():
    assert str(view_of("")) == "0 tokens, 0 characters"


def test_a_combining_mark_by_itself_gets_a_base():
    assert Page(one_token_each("e\u0301").page()).tokens == ["e", "◌\u0301"]


def test_right_to_left_cells_are_held_in_place():
    assert rendered(one_token_each("של")).splitlines()[0] == "ש\u200e    ל\u200e"


@given(awkward_text)
def test_rows_fit_the_terminal_and_lose_no_code(text):
    lines = rendered(one_token_each(text), width=30).split("\n")[:-2]
    assert all(cell_len(line) <= 30 for line in lines)
    assert " ".join(lines[1::2]).split() == [str(ord(character)) for character in text]


def test_a_token_wider_than_the_terminal_is_folded_whole():
    view = view_of("abcdefghijk", (7, 0, 10, ""), (8, 10, 11, ""))
    assert rendered(view, width=4).splitlines()[:6] == ["abcd", "efgh", "ij", "7", "k", "8"]


def test_neighbours_differ_in_colour_on_a_terminal():
    output = rendered(one_token_each("ab"), force_terminal=True, color_system="256")
    assert len(set(re.findall(r"48;5;\d+", output))) == 2


@pytest.mark.parametrize("span", [(0, len(HOSTILE)), (0, 0)])
class TestTextStaysText:
    def test_in_a_terminal(self, span):
        view = view_of(HOSTILE, (1, *span, HOSTILE))
        output = rendered(view, width=300, force_terminal=True, color_system="256")
        plain = re.sub(r"\x1b\[[\d;]*m", "", output)
        assert plain.replace("\n", "").isprintable()
        assert r"[bold]$a$·\x1b[2J\x9b\u202e" in plain

    def test_in_a_notebook_and_a_page(self, span):
        view = view_of(HOSTILE, (1, *span, HOSTILE))
        page = Page(view._repr_html_())
        assert page.tags == {"style", "div", "span", "bdi", "i", "small", "p"}
        assert page.attributes == {"class", "title"}
        assert page.tokens[0].startswith(HOSTILE[:36].replace(" ", "·"))
        assert page.tokens[0].endswith(r"&amp;·[bold]$a$·\x1b[2J\x9b\u202e·{0}")
        assert view._repr_html_() in view.page()


def test_show_gives_the_view_of_a_tokenizers_own_codes(gpt2):
    assert str(gpt2.show("tea 🫖")).splitlines()[:2] == [
        "te  a  ·🫖",
        "660 64 12520 104 244",
    ]
