"""The `methods` table: the rows for text, then files, drop-in modules, corpora and commands."""

import importlib.util
import pickle
from functools import partial

import bpetok
from bpetok import matlab
from tests.benchmarks import starts
from tests.benchmarks.measuring import each
from tests.benchmarks.row import (
    BOTH,
    CONTEXT,
    NO_TEXT,
    Row,
    encode,
    encode_fast,
    encode_ordinary,
)
from tests.benchmarks.subjects import NOTHING, TRAINED_SIZE, Subject
from tests.benchmarks.text_rows import decoding, encoding, splitting


def tokenizer_files(shelf, can_train):
    for name, (find, they_open) in shelf.tokenizer_files(can_train).items():
        subject = shelf.file(find)
        theirs = encode_fast if they_open else None
        yield Row(f"json {name}", encode, None, theirs, subject, against="encode", least=0.7)
        for is_cold in (True, False):
            yield Row(
                f"json {name}, load {'cold' if is_cold else 'cached'}",
                lambda t, s, find=find, is_cold=is_cold: starts.first_load(find(), is_cold),
                tokenizers=theirs and (lambda t, s, subject=subject: subject.tokenizers()),
                subject=NOTHING,
                sizes=NO_TEXT,
                most_seconds=0.5,
                warms_up=not is_cold,
            )


def drop_ins(shelf):
    gpt2 = shelf.gpt2()

    def new_encoding():
        published = bpetok.tiktoken.get_encoding("r50k_base")
        return bpetok.tiktoken.Encoding(
            published.name,
            pat_str=published._pat_str,
            mergeable_ranks=published._mergeable_ranks,
            special_tokens=published._special_tokens,
        )

    calls = {
        "encode": lambda t, s: t.encode(s.text, allowed_special="all"),
        "encode_ordinary": encode_ordinary,
        "encode, checked": lambda t, s: t.encode(s.text.replace("<|", "< ")),
        "encode_to_numpy": lambda t, s: t.encode_to_numpy(s.text, allowed_special="all"),
        "encode_batch": lambda t, s: t.encode_batch(s.lines, num_threads=1, allowed_special="all"),
        "encode_single_token": lambda t, s: each(t.encode_single_token, s.token_bytes),
        "encode_ordinary_batch": lambda t, s: t.encode_ordinary_batch(s.lines, num_threads=1),
        "decode": lambda t, s: t.decode(s.code_list),
        "decode_batch": lambda t, s: t.decode_batch(s.row_lists, num_threads=1),
        "decode_bytes": lambda t, s: t.decode_bytes(s.code_list),
        "decode_bytes_batch": lambda t, s: t.decode_bytes_batch(s.row_lists, num_threads=1),
        "decode_single_token_bytes": lambda t, s: each(t.decode_single_token_bytes, s.code_list),
        "decode_tokens_bytes": lambda t, s: t.decode_tokens_bytes(s.code_list),
        "decode_with_offsets": lambda t, s: t.decode_with_offsets(s.code_list),
        "is_special_token": lambda t, s: each(t.is_special_token, s.code_list),
        "token_byte_values": lambda t, s: t.token_byte_values(),
    }
    for name, call in calls.items():
        yield Row(f"tiktoken.{name}", call, call, subject=Subject(new_encoding, gpt2.tiktoken))

    subject = Subject(lambda: matlab.bpeTokenizer(gpt2.bpetok()))
    calls = {
        "encode": ("encode, lines", lambda t, s: matlab.encode(t, s.lines)),
        "encodeTokens": ("encode_tokens", lambda t, s: matlab.encodeTokens(t, s.words)),
        "wordTokenize": ("word_tokenize", lambda t, s: matlab.wordTokenize(t, s.text)),
        "decode": ("decode", lambda t, s: matlab.decode(t, s.codes + 1)),
        "padsequences": ("pad_sequences", lambda t, s: matlab.padsequences(s.rows, 2)),
    }
    for name, (against, call) in calls.items():
        yield Row(f"matlab.{name}", call, subject=subject, against=against)


def keeping(shelf):
    def row(name, *calls, **options):
        return Row(name, *calls, sizes=NO_TEXT, **options)

    def pickled(t, s):
        return encode(pickle.loads(pickle.dumps(t)), s)

    def construct(t, s):
        return encode(bpetok.BpeTokenizer(t.vocabulary, t.mergelist), s)

    yield row("construct, first codes", construct)
    yield row("replace, first codes", lambda t, s: encode(t.replace(context_size=CONTEXT), s))
    yield row("add_tokens, first codes", lambda t, s: encode(t.add_tokens(["<new>"]), s))
    yield row("pickle, first codes", pickled, pickled, pickled)
    yield row("load gpt2, first codes", lambda t, s: encode(bpetok.load("gpt2"), s))
    names = {"bpetok": "gpt2.json", "huggingface": "tokenizer.json", "tiktoken": "gpt2.tiktoken"}
    if importlib.util.find_spec("matio"):
        names["matlab"] = "gpt2.mat"
    for format, name in names.items():

        def save(t, s, name=name):
            t.save(str(s.folder / name))

        def load(t, s, name=name):
            return starts.first_load(shelf.saved(name), is_cold=True)

        yield row(f"save {format}", save, None, save if format == "huggingface" else None)
        yield row(f"load {format}, cold", load, subject=NOTHING, warms_up=False)
    yield row("save gpt2", lambda t, s: t.save(s.folder / "pair", format="gpt2"))


def corpora(shelf):
    def their_training(t, s):
        from tokenizers import ByteLevelBPETokenizer

        ByteLevelBPETokenizer().train_from_iterator(s.documents, TRAINED_SIZE, 1, False)

    def training(**options):
        return lambda t, s: bpetok.train(s.documents, vocab_size=TRAINED_SIZE, **options)

    yield Row("train", training(), None, their_training, NOTHING)
    yield Row("train, unicode unit", training(unit="unicode"), subject=NOTHING, against="train")
    yield Row("count_words", lambda t, s: bpetok.count_words(s.documents), against="encode")
    yield Row("count_bigrams", lambda t, s: bpetok.count_bigrams(s.documents), against="encode")
    yield Row(
        "encode_files",
        lambda t, s: bpetok.encode_files(t, s.json_lines, s.new_path("packed.bin")),
        against="encode, documents",
    )
    yield Row("open_corpus", lambda t, s: bpetok.open_corpus(s.corpus), sizes=NO_TEXT)


def processes(shelf):
    def row(name, *calls, **options):
        return Row(name, *calls, subject=NOTHING, **{"sizes": NO_TEXT} | options)

    def importing(module):
        return lambda t, s: starts.python("-c", f"import {module}")

    def starting(function):
        return lambda t, s: function(shelf.gpt2_json)

    rivals = (starting(partial(starts.first_codes, name)) for name in ("tiktoken", "tokenizers"))
    yield row("start, import", *map(importing, Subject._fields), most_seconds=0.2)
    yield row("start, first codes", starting(starts.first_encode), *rivals)
    ever = starting(starts.first_encode_ever)
    yield row("start, empty cache folder", ever, most_seconds=12, warms_up=False)
    commands = {
        "--help": lambda s: [],
        "info": lambda s: ["gpt2"],
        "show": lambda s: ["gpt2", "--", s.text],
        "convert": lambda s: ["gpt2", s.folder / "converted.json", "--to", "huggingface"],
        "encode": lambda s: ["gpt2", s.file],
        "decode": lambda s: ["gpt2", s.codes_file],
        "words": lambda s: ["gpt2", s.file],
        "chunk": lambda s: ["gpt2", s.file, "--max-tokens", CONTEXT],
        "count": lambda s: ["gpt2", s.file],
        "compare": lambda s: [s.file, "-t", "gpt2", "-t", "mini"],
        "pack": lambda s: ["gpt2", s.json_lines, "-o", s.new_path("packed.bin")],
        "train": lambda s: [s.file, "--vocab-size", TRAINED_SIZE, "-o", s.folder / "trained.json"],
    }
    for name, arguments in commands.items():
        yield row(
            f"command {name}",
            lambda t, s, name=name, arguments=arguments: starts.command(name, *arguments(s)),
            sizes=NO_TEXT if name in ("--help", "info", "show", "convert") else BOTH,
        )


def rows(shelf, can_train):
    return [
        *encoding(shelf),
        *decoding(shelf),
        *splitting(shelf),
        *tokenizer_files(shelf, can_train),
        *drop_ins(shelf),
        *keeping(shelf),
        *corpora(shelf),
        *processes(shelf),
    ]
