import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import fugashi
import ipadic
import pytest
import regex

from bpetok import BpetokError
from bpetok.pretokenizers import Mecab
from tests.engine.support import byte_tokenizer
from tests.patterns.support import splitter
from tests.support import documents

PUBLISHED = [
    "恋 に 悩み 、 苦しむ 。",
    "空 に 星 が 輝き 、 瞬い て いる 。",
    "日本 睡眠 学会 の ガイドライン",
]


@pytest.fixture(scope="module")
def split():
    return splitter("mecab")


def test_mathworks_published_splits_on_many_threads(split):
    words = [line.split() for line in PUBLISHED] * 20
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(split, map("".join, words))) == words


def test_real_text_splits_as_in_fugashi(split):
    tagger = fugashi.GenericTagger(ipadic.MECAB_ARGS)
    texts = [document[:3000] for document in documents("japanese")[:30]]
    expected = [[word for node in tagger(text) for word in node.surface.split()] for text in texts]
    assert split(texts) == expected


def test_whitespace_is_dropped(split):
    assert split([" 猫\u3000犬\r\n", "", " "]) == [["猫", "犬"], [], []]


def test_text_after_a_nul_is_kept(split):
    assert split("猫が寝る\0犬が走る") == ["猫", "が", "寝る", "犬", "が", "走る"]


def test_only_whitespace_is_ever_dropped(split):
    characters = regex.findall(r"[^\s\0\p{Cs}]", "".join(map(chr, range(0x10100))))
    texts = [f"{character}猫{character}" for character in characters]
    assert list(map("".join, split(texts))) == texts


def test_new_threads_open_no_more_taggers(split, monkeypatch):
    split("猫")
    monkeypatch.delattr(fugashi, "GenericTagger")
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(split, "猫が").result() == ["猫", "が"]


def test_long_input_loses_no_word(split):
    assert split("z " * 250_000) == ["z"] * 250_000
    assert split("猫" + " " * 200_000 + "犬") == ["猫", "犬"]
    assert split("猫が寝る。" * 5000) == ["猫", "が", "寝る", "。"] * 5000
    assert "".join(split("猫が寝る" * 5000)) == "猫が寝る" * 5000


def test_a_dictionary_in_an_odd_folder(tmp_path):
    folder = tmp_path / "辞書 it's"
    folder.symlink_to(Path(ipadic.DICDIR), target_is_directory=True)
    tokenizer = pickle.loads(pickle.dumps(byte_tokenizer(pretokenizer=Mecab(dictionary=folder))))
    assert tokenizer.word_tokenize("猫が寝る") == ["猫", "が", "寝る"]


def test_a_user_dictionary_adds_words(tmp_path):
    source, compiled = tmp_path / "user.csv", tmp_path / "my words, new.dic"
    source.write_text("睡眠学会,1288,1288,100,名詞,固有名詞,一般,*,*,*,*,*,*\n", "utf-8")
    # The compiler ends the process when it fails.
    arguments = f'index -f utf8 -t utf8 -d "{ipadic.DICDIR}" -u "{compiled}" "{source}"'
    program = "import sys, fugashi; fugashi.build_dictionary(sys.argv[1])"
    subprocess.run([sys.executable, "-c", program, arguments], check=True)
    assert splitter(Mecab(user_dictionary=compiled))("日本睡眠学会") == ["日本", "睡眠学会"]


def test_a_missing_or_broken_dictionary_is_named(tmp_path):
    with pytest.raises(BpetokError, match="no MeCab dictionary at"):
        splitter(Mecab(dictionary=tmp_path))("猫")
    (tmp_path / "user.dic").write_text("not a dictionary")
    with pytest.raises(BpetokError, match="cannot open"):
        splitter(Mecab(user_dictionary=tmp_path / "user.dic"))("猫")


def test_without_the_extra_the_error_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "fugashi", None)
    with pytest.raises(BpetokError, match=r"bpetok\[mecab\]"):
        Mecab(dictionary="not opened before")("猫")
