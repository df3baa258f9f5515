import io

import pytest

from bpetok import BpetokError, BpetokWarning
from bpetok.corpus.finding import find_files
from tests.corpus.support import read_documents


@pytest.fixture
def tree(tmp_path):
    """A folder with an awkward name, where each file holds its own name."""
    root = tmp_path / "données [1] #x"
    for name in ["b.txt", "a/z.txt", "a/deep/y.md", "a.txt", "Z.txt", ".git/x.txt", ".hidden.txt"]:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(name)
    return root


IN_ORDER = ["Z.txt", "a/deep/y.md", "a/z.txt", "a.txt", "b.txt"]


def test_a_folder_is_read_in_code_point_order_without_hidden_entries(tree):
    assert read_documents(tree) == IN_ORDER
    assert read_documents(f"file://{tree}") == IN_ORDER


def test_a_glob_works_under_a_folder_whose_name_looks_like_one(tree):
    assert read_documents(f"{tree}/*.txt") == ["Z.txt", "a.txt", "b.txt"]
    assert read_documents(f"{tree}/**/*.txt") == ["Z.txt", "a/z.txt", "a.txt", "b.txt"]


def test_a_glob_that_matches_a_folder_and_its_files_gives_each_file_once(tree):
    assert read_documents(f"{tree}/**") == IN_ORDER


def test_named_files_keep_their_order_and_may_be_hidden_or_repeated(tree):
    names = ["b.txt", ".hidden.txt", "b.txt"]
    assert read_documents(tree / name for name in names) == names


def test_links_are_followed_but_not_in_a_circle(tree, tmp_path):
    (tmp_path / "links").mkdir()
    (tmp_path / "links" / "deep").symlink_to(tree / "a" / "deep")
    (tmp_path / "links" / "self").symlink_to(tmp_path / "links")
    assert read_documents(tmp_path / "links") == ["a/deep/y.md"]


@pytest.mark.parametrize("name", ["missing.txt", "*.nothing", "empty"])
def test_a_path_that_gives_no_file_is_an_error_that_names_it(tmp_path, name):
    (tmp_path / "empty").mkdir()
    with pytest.raises(FileNotFoundError) as caught:
        find_files(tmp_path / name)
    assert caught.value.filename == str(tmp_path / name)


@pytest.mark.parametrize("paths", [None, 3, b"a.txt", [None], {"a.txt", "b.txt"}, io.StringIO("a")])
def test_what_is_not_an_ordered_list_of_paths_is_refused(paths):
    with pytest.raises(TypeError, match="path"):
        find_files(paths)


def test_binary_files_in_a_folder_are_skipped_with_a_warning_unless_named(tmp_path):
    (tmp_path / "a.dat").write_bytes(b"ab\0cd")
    (tmp_path / "b.txt").write_text("text")
    with pytest.warns(BpetokWarning, match=r"binary: .*a\.dat"):
        assert read_documents(tmp_path) == ["text"]
    assert read_documents(tmp_path / "a.dat") == ["ab\0cd"]


def test_a_folder_of_nothing_but_binary_files_is_an_error(tmp_path):
    (tmp_path / "a.dat").write_bytes(b"ab\0cd")
    with pytest.raises(BpetokError, match=r"Every input file is binary: .*a\.dat"):
        read_documents(tmp_path)


def test_a_broken_link_is_named_as_one(tmp_path):
    (tmp_path / "a.txt").symlink_to(tmp_path / "gone")
    with pytest.raises(FileNotFoundError, match=r"link is broken.*a\.txt"):
        find_files(tmp_path)


def test_an_unknown_protocol_is_an_error_that_names_it():
    with pytest.raises(BpetokError, match="nosuch"):
        find_files("nosuch://bucket/a.txt")
