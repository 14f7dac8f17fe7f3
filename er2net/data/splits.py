"""Train, validation and test splits."""

import hashlib

SPLITS = ("train", "val", "test")


def split_of(group: str) -> str:
    """8:1:1 from the name of a person or scene alone, so that adding data moves nobody."""
    bucket = int.from_bytes(hashlib.sha256(group.encode()).digest()[:8]) % 10
    return SPLITS[max(0, bucket - 7)]
