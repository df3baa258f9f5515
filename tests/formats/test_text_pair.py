import pytest

import bpetok
from bpetok import BpetokError
from tests.formats.support import RESAVED

VOCABULARY = "\n".join([*"abcdefghijklmnopqrstuvwxyz", "aa", "ee", "ii", "oo", "uu", ""])
MERGES = "a a\ne e\ni i\no o\nu u\n"


@pytest.fixture
def load(tmp_path):
    def load(vocabulary=VOCABULARY, merges=MERGES, resave=bytes, **options):
        paths = tmp_path / "tokens.txt", tmp_path / "pairs.txt"
        for path, text in zip(paths, (vocabulary, merges), strict=True):
            path.write_bytes(resave(text.encode()))
        return bpetok.load(paths[0], merges=paths[1], **{"pretokenizer": "whitespace", **options})

    return load


@pytest.mark.parametrize("resave", [bytes, *RESAVED.values()])
def test_lines_from_matlab_take_its_defaults(load, resave):
    tokenizer = load(resave=resave)
    assert tokenizer.encode("A CÓOL breeze").tolist() == [1, 3, 30, 12, 2, 18, 28, 26, 5]
    assert tokenizer.context_size == 512


@pytest.mark.parametrize(
    "merges", ["#version: 0.2\n" + MERGES, MERGES.replace(" ", "\t"), "a  a \n\ne e"]
)
def test_a_header_tabs_and_stray_spaces_change_nothing(load, merges):
    assert load(merges=merges).tokenize("aaee") == ["aa", "ee"]


def test_blanks_after_a_token_are_padding_unless_tokens_are_plain_text(load):
    assert list(load("a \naa\t\n  \n", "a a").vocabulary) == ["a", "aa"]
    assert list(load("a \n \n", "#version", unit="character").vocabulary) == ["a ", " "]


def test_only_a_first_line_is_a_header(load):
    tokenizer = load("#\n##\nversion\n#version\n", "# #\n# version\n")
    assert list(map(tuple, tokenizer.mergelist)) == [("#", "#"), ("#", "version")]


@pytest.mark.parametrize("odd", ["\u2028", "\x85", "\xa0", "\x1c", "\f"])
def test_odd_separators_stay_inside_tokens(load, odd):
    options = {"unit": "character", "pretokenizer": "none"}
    assert load(f"a\n{odd}\na{odd}\n", f"a {odd}\n", **options).encode(f"a{odd}").tolist() == [3]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"vocabulary": "a\n\nb\n"}, "tokens.txt, line 2: .*0 characters"),
        ({"vocabulary": "a\nb\na\n"}, 'tokens.txt, line 3: .*both "a"'),
        ({"vocabulary": "a\n猫\n", "merges": "#version"}, 'tokens.txt, line 2: .*unit="character"'),
        ({"merges": "#version: 0.2\n\na a\na b\n"}, 'pairs.txt, line 4: .*"ab"'),
        ({"merges": "a a\ne"}, "pairs.txt, line 2: .*cut off"),
        ({"merges": "\n"}, "pairs.txt, line 1: .*empty"),
        ({"resave": lambda data: data.decode().encode("utf-16")}, "tokens.txt, line 1: .*UTF-8"),
        ({"vocabulary": '{"a": 0, "a": 1}'}, 'tokens.txt: .*"a" appears twice'),
        ({"vocabulary": '{"a": 0, "b": "1"}'}, 'tokens.txt: .*"b"'),
    ],
)
def test_a_fault_names_its_file_and_line(load, files, message):
    with pytest.raises(BpetokError, match=message):
        load(**files)
