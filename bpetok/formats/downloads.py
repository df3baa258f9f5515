"""Find a published vocabulary file on this machine, or download it once."""

import codecs
import hashlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from bpetok.errors import BpetokError
from bpetok.storage import atomic_path, cache_folder

OPENAI_FOLDER = "https://openaipublic.blob.core.windows.net/encodings"
GPT2_OWNER = "openai-community"
CHUNK_BYTES = 2**16
SILENT_SECONDS = 30  # before a download is given up


class Published(NamedTuple):
    name: str  # its place in a data folder; "gpt2/..." is also its place under the Hub's owner
    sha256: str

    @property
    def on_hub(self) -> bool:
        return "/" in self.name

    @property
    def url(self) -> str:
        if not self.on_hub:
            return f"{OPENAI_FOLDER}/{self.name}"
        return f"https://huggingface.co/{GPT2_OWNER}/{self.name.replace('/', '/resolve/main/')}"

    def is_in(self, data: bytes) -> bool:
        return self.sha256 in digests(data)


def digests(data: bytes) -> Iterator[str]:
    """The SHA-256 of a file, then those it had without a BOM, CRLF or blank lines."""
    yield hashlib.sha256(data).hexdigest()
    clean = b"\n".join(filter(None, data.removeprefix(codecs.BOM_UTF8).splitlines()))
    yield from (hashlib.sha256(clean + end).hexdigest() for end in (b"", b"\n"))


def obtain(file: Published) -> Path:
    """The path of a checked copy: from BPETOK_DATA_DIR, the cache or the network, in that order."""
    folder = os.environ.get("BPETOK_DATA_DIR")
    if folder and (path := Path(folder, file.name)).exists():
        if not file.is_in(path.read_bytes()):
            raise BpetokError(
                f"{path} is not the published file, whose SHA-256 is {file.sha256}. Fetch it "
                f"again from {file.url}, or, if it is a vocabulary of your own, load it by path."
            )
        return path
    path = cache_folder() / "downloads" / file.name
    if not (path.exists() and file.is_in(path.read_bytes())):
        _download(file, path)
    return path


def _download(file: Published, target: Path) -> None:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with atomic_path(target) as draft:
            _transfer(file, draft)
            if not file.is_in(draft.read_bytes()):
                raise OSError(f"what arrived does not have the SHA-256 checksum {file.sha256}")
    except Exception as error:  # each HTTP client has its own kinds
        raise OSError(
            f"{file.name} could not be downloaded ({reason_of(error)}). Fetch {file.url} another "
            f"way, and save it as {target}, or as {file.name} in a folder that BPETOK_DATA_DIR "
            "names."
        ) from error


def reason_of(error: BaseException) -> str:
    """Why a download failed, in one line. The Hub's client calls most causes a lost connection."""
    return str(error.__cause__ or error).strip().partition("\n")[0]


def _transfer(file: Published, draft: Path) -> None:
    if file.on_hub:
        from huggingface_hub import hf_hub_download

        repository, name = file.name.split("/")
        draft.write_bytes(Path(hf_hub_download(f"{GPT2_OWNER}/{repository}", name)).read_bytes())
    else:
        import pooch

        on_terminal = sys.stderr is not None and sys.stderr.isatty()
        download = pooch.HTTPDownloader(
            progressbar=on_terminal, chunk_size=CHUNK_BYTES, timeout=SILENT_SECONDS
        )
        download(file.url, draft, None)
