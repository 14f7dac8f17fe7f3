"""Train, validation and test splits."""

import hashlib
from collections import Counter
from collections.abc import Iterable

SPLITS = ("train", "val", "test")


def name_hash(name: str) -> int:
    """64 bits that depend on nothing but the name."""
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:8])


def split_of(group: str) -> str:
    """8:1:1 from the name of a person or scene alone, so that adding data moves nobody."""
    return SPLITS[max(0, name_hash(group) % 10 - 7)]


def split_people(people: Iterable[str]) -> dict[str, str]:
    """`split_of` for each of three or more people. A split that gets nobody takes one from the largest."""
    splits = {person: split_of(person) for person in sorted(set(people), key=name_hash)}
    for split in SPLITS:
        if split not in splits.values():
            largest = Counter(splits.values()).most_common(1)[0][0]
            splits[next(person for person in splits if splits[person] == largest)] = split
    return splits


def split_scenes(names: Iterable[str]) -> dict[str, str]:
    """8:1:1 by rank, for three or more scenes. There are too few for `split_of` to give each split its share."""
    ranked = sorted(names, key=name_hash)
    return {name: {0: "val", 1: "test"}.get(rank % 10, "train") for rank, name in enumerate(ranked)}
