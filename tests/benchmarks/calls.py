"""Each library's quickest calls.

Starting is timed too, so nothing heavy is imported here. A `path` is what `libraries.export` gave.
"""

from binascii import a2b_base64
from collections import namedtuple

Calls = namedtuple(
    "Calls",
    [
        "batch",  # many texts to codes, in any container
        "rows",  # that container to lists or arrays of codes, after the clock stops
        "one",  # a text to a list or an array
        "listed",  # a text to a list
        "decode",  # what `one` gives to a str
        "offsets",  # a text to its codes and their spans in characters
    ],
    defaults=[None],
)


def open_tiktoken(path, **changes):
    """tiktoken's own definition of an exported encoding."""
    import tiktoken
    from tiktoken_ext import openai_public

    fields = path.with_suffix(".tiktoken").read_bytes().split()
    ranks = dict(zip(map(a2b_base64, fields[::2]), map(int, fields[1::2]), strict=True))
    openai_public.load_tiktoken_bpe = lambda *_, **__: ranks
    return tiktoken.Encoding(**getattr(openai_public, path.stem)() | changes)


def _bpetok(path, threads):
    import bpetok

    tokenizer = bpetok.load(path.stem)
    return Calls(
        tokenizer.encode,
        lambda ragged: [ragged.values],
        tokenizer.encode,
        lambda text: tokenizer.encode(text).tolist(),
        tokenizer.decode,
        lambda text: tokenizer.encode(text, return_offsets=True),
    )


def _tiktoken(path, threads):
    encoder = open_tiktoken(path)
    encode = encoder.encode_ordinary

    def batch(texts):
        # Its batch call costs a future for each text, which threads win back only on long ones.
        if threads == 1 or sum(map(len, texts)) < 1000 * len(texts):
            return list(map(encode, texts))
        return encoder.encode_ordinary_batch(texts, num_threads=threads)

    return Calls(batch, list, encode, encode, encoder.decode)


def _tokenizers(path, threads):
    from tokenizers import Tokenizer

    encoder = Tokenizer.from_file(str(path))
    is_compiled = hasattr(encoder, "compile")  # from version 1.0
    encoder = encoder.compile() if is_compiled else encoder

    def encode(text):
        return encoder.encode(text).ids

    batch = encoder.encode_batch if is_compiled else encoder.encode_batch_fast
    return Calls(batch, lambda results: (r.ids for r in results), encode, encode, encoder.decode)


def _gigatoken(path, threads):
    from gigatoken import Tokenizer

    encoder = Tokenizer.from_tiktoken(path.with_suffix(".tiktoken"))
    backend = encoder.backend

    def rows(result):
        import awkward

        return [awkward.flatten(result).to_numpy()]

    return Calls(
        lambda texts: encoder.encode_batch(texts, parallel=threads > 1),
        rows,
        backend.encode,
        lambda text: backend.encode(text).tolist(),
        lambda codes: backend.decode(codes).decode(),
    )


def _fastokens(path, threads):
    from fastokens import Tokenizer

    encoder = Tokenizer.from_file(str(path))

    def encode(text):
        return encoder.encode(text).ids

    def rows(result):
        return [memoryview(result[0]).cast("I")]

    return Calls(encoder.encode_batch_flat, rows, encode, encode, encoder.decode)


def _toktok(path, threads):
    import toktok

    encoder = toktok._Tokenizer(path.stem, "")
    return Calls(
        lambda texts: encoder.encode_batch_to_numpy(texts, threads),
        lambda result: result[:1],
        encoder.encode_ordinary,
        encoder.encode_ordinary,
        encoder.decode,
        lambda text: encoder.encode_with_offsets(text, "char"),
    )


# The first that is installed, and has the job, judges the others.
ENCODERS = {
    "tiktoken": _tiktoken,
    "tokenizers": _tokenizers,
    "gigatoken": _gigatoken,
    "fastokens": _fastokens,
    "toktok": _toktok,
    "bpetok": _bpetok,
}
WITH_OFFSETS = "toktok", "bpetok"
LACKING = [("toktok", "r50k_base")]

BETWEEN_DOCUMENTS = "\n\f\n"
# As GPT-2 published it. rustbpe has no name for it.
GPT2_SPLIT = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"


def _documents(file):
    return file.read_bytes().decode().split(BETWEEN_DOCUMENTS)


# Each takes its module, a text file and a size, and learns byte-level merges in GPT-2's words.
TRAINERS = {
    "gigatoken": lambda module, file, size: module.train_bpe(file, size, []),
    "gigabpe": lambda module, file, size: module.train_bpe(
        [str(file)], size, pretokenizer="bytelevel"
    ),
    "ffbpe": lambda module, file, size: module.train_bpe(_documents(file), vocab_size=size),
    "rustbpe": lambda module, file, size: module.Tokenizer().train_from_iterator(
        iter(_documents(file)), size, pattern=GPT2_SPLIT
    ),
    # A tokenizer is lazy, so its merges are asked for.
    "bpetok": lambda module, file, size: (
        module.train(files=[file], vocab_size=size, pretokenizer="gpt2").mergelist
    ),
}
