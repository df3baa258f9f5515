"""Download a tokenizer's files from the Hugging Face Hub, or find them in its cache."""

from pathlib import Path

from huggingface_hub import hf_hub_download, try_to_load_from_cache
from huggingface_hub.errors import (
    HfHubHTTPError,
    LocalEntryNotFoundError,
    OfflineModeIsEnabled,
    RemoteEntryNotFoundError,
)

from bpetok.formats.downloads import reason_of
from bpetok.formats.huggingface import config, pair_rules
from bpetok.formats.sources import PAIRS, TOKENIZER_JSON


def download(repository: str) -> Path:
    """The folder that holds the repository's tokenizer. No model weights are fetched."""
    try:
        # The folder is named after its commit, which keeps the files of one revision together.
        if path := _fetch_if_present(repository, TOKENIZER_JSON):
            folder, optional = path.parent, [config.CONFIG, config.SPECIAL_TOKENS]
        else:
            vocabulary, merges = PAIRS[0]
            folder, optional = (
                Path(hf_hub_download(repository, vocabulary)).parent,
                [*pair_rules.FILES],
            )
            hf_hub_download(repository, merges, revision=folder.name)
        for name in optional:
            _fetch_if_present(repository, name, folder.name)
    except Exception as error:  # each HTTP client has its own kinds
        raise OSError(
            f"{repository} is not a file or folder here, and no tokenizer could be fetched from "
            f"the Hugging Face Hub under that name ({reason_of(error)}). Check the name, log in "
            "with `hf auth login` if the model is gated, set HF_HUB_OFFLINE=1 to use only what is "
            f"downloaded already, or load a copy of its {TOKENIZER_JSON}."
        ) from error
    return folder


def _fetch_if_present(repository: str, name: str, revision: str | None = None) -> Path | None:
    """None if the repository has no such file. Going on without one that it has changes codes."""
    try:
        return Path(hf_hub_download(repository, name, revision=revision))
    except RemoteEntryNotFoundError:
        return None
    except LocalEntryNotFoundError as error:
        cause = error.__cause__
        # A mirror may answer 404 without the Hub's header that says what is missing.
        is_missing = isinstance(cause, HfHubHTTPError) and cause.response.status_code == 404
        # The cache gives None, unless it has noted that the repository lacks the file.
        was_missing = try_to_load_from_cache(repository, name, revision=revision) is not None
        if is_missing or was_missing or isinstance(cause, OfflineModeIsEnabled):
            return None
        raise
