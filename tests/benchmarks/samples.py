"""The inputs of the `methods` table: one text in each form that a method takes."""

import json
import tempfile
from functools import cached_property
from pathlib import Path

import bpetok
from tests.benchmarks.texts import megabytes_of

END = "<|endoftext|>"


class Sample:
    """Each form is made on first use. Codes and tokens are GPT-2's."""

    def __init__(self, documents, folder):
        self.documents, self.folder, self.megabytes = documents, folder, megabytes_of(documents)
        self._gpt2 = bpetok.load("gpt2")
        folder.mkdir()

    def _forms(self):
        return [name for name in vars(self) if hasattr(Sample, name)]

    def forget_forms(self):
        for name in self._forms():
            delattr(self, name)

    def prepare_like(self, other):
        """Make the forms that a call took from another sample, before any clock starts."""
        for name in other._forms():
            getattr(self, name)

    @cached_property
    def text(self):
        return "\n\n".join(self.documents)

    @cached_property
    def lines(self):
        """Cut to a length at which one long line does not decide the cost of padding."""
        lines = filter(str.strip, self.text.split("\n"))
        return [line[at : at + 200] for line in lines for at in range(0, len(line), 200)]

    @cached_property
    def pairs(self):
        return [(line[: len(line) // 2], line[len(line) // 2 :]) for line in self.lines]

    @cached_property
    def halves(self):
        return tuple(zip(*self.pairs, strict=True))

    @cached_property
    def marked(self):
        return END.join(self.lines) + END

    @cached_property
    def words(self):
        return self._gpt2.word_tokenize(self.text)

    @cached_property
    def tokens(self):
        return self._gpt2.tokenize(self.text)

    @cached_property
    def codes(self):
        return self._gpt2.encode(self.text)

    @cached_property
    def code_list(self):
        return self.codes.tolist()

    @cached_property
    def token_bytes(self):
        return bpetok.tiktoken.get_encoding("gpt2").decode_tokens_bytes(self.code_list)

    @cached_property
    def rows(self):
        return self._gpt2.encode(self.lines)

    @cached_property
    def row_lists(self):
        return self.rows.tolist()

    @cached_property
    def file(self):
        return self._written("text.txt", self.text)

    @cached_property
    def json_lines(self):
        lines = (json.dumps({"text": text}, ensure_ascii=False) for text in self.documents)
        return self._written("documents.jsonl", "\n".join(lines))

    @cached_property
    def codes_file(self):
        return self._written("codes.txt", " ".join(map(str, self.code_list)))

    @cached_property
    def corpus(self):
        path = self.new_path("corpus.bin")
        bpetok.encode_files(self._gpt2, self.json_lines, path)
        return path

    def new_path(self, name):
        """A place where no earlier pass has left work that could be resumed."""
        return Path(tempfile.mkdtemp(dir=self.folder), name)

    def _written(self, name, text):
        (self.folder / name).write_bytes(text.encode())
        return self.folder / name
