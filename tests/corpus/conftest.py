import pytest

from bpetok.corpus import encoding, reading


@pytest.fixture
def small_shares(monkeypatch):
    """Make a few kilobytes a job of many shares, each of several blocks."""
    monkeypatch.setattr(reading, "SHARE_BYTES", 1000)
    monkeypatch.setattr(encoding, "BLOCK_BYTES", 300)
    monkeypatch.setattr(encoding, "LARGE_BYTES", 340)
