"""Who has been in each profile, and who must never be again. Both records hold hashes, and no name or picture."""

import hashlib
import json
import os
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import pandas as pd

from er2net.captures.layout import fold
from er2net.model_address import DEFAULT_TRACKING_URI
from pipeline.records import ERASED, RECORDS, read_record, write_record

HASHES = ["input_sha256", "target_sha256"]
_SHA256 = re.compile("[0-9a-f]{64}")


@cache
def person_key(name: str) -> str:
    return hashlib.sha256(json.dumps(["person", fold(name)]).encode()).hexdigest()


def erased_keys() -> set[str]:
    """The keys of erased people, and the hashes of their files."""
    return set(read_record(ERASED).get("keys", []))


def add_erased(keys: Iterable[str]) -> None:
    write_record(ERASED, {"keys": sorted({*erased_keys(), *keys})})


def matching(pairs: pd.DataFrame, keys: set[str]) -> pd.Series:
    """The pairs with one of these names or files. A renamed copy is still found."""
    return pairs.person.map(person_key).isin(keys) | pairs[HASHES].isin(keys).any(axis=1)


def file_hashes(pairs: pd.DataFrame) -> set[str]:
    return _real(pairs[HASHES].to_numpy().flat)


def _real(hashes: Iterable[str]) -> set[str]:
    """Without the remarks that stand in for a missing file's hash, and without an empty file's, which is nobody's."""
    return set(filter(_SHA256.fullmatch, hashes)) - {hashlib.sha256().hexdigest()}


def seen_files(profile: str) -> dict[str, list[str]]:
    """The hashes of each person's files, by the person's key, over all runs of the profile."""
    return read_record(_seen(profile)).get("people", {})


def seen_stores(profile: str) -> list[str]:
    """The MLflow stores that have had the profile's runs."""
    return read_record(_seen(profile)).get("stores", [])


def current_store() -> str:
    """Without any password."""
    return re.sub(r"//[^/]*@", "//", os.environ.get("MLFLOW_TRACKING_URI") or DEFAULT_TRACKING_URI).rstrip("/")


def note_seen(profile: str, pairs: pd.DataFrame) -> None:
    """So that a person can still be erased after their originals have gone."""
    people = {key: set(files) for key, files in seen_files(profile).items()}
    for name, *hashes in pairs[["person", *HASHES]].to_numpy():
        people.setdefault(person_key(name), set()).update(_real(hashes))
    stores = sorted({*seen_stores(profile), current_store()})
    write_record(_seen(profile), {"people": {key: sorted(files) for key, files in people.items()}, "stores": stores})


def forget_seen(profile: str, keys: set[str]) -> None:
    people = {key: sorted(set(files) - keys) for key, files in seen_files(profile).items() if key not in keys}
    write_record(_seen(profile), {"people": people, "stores": seen_stores(profile)})


def _seen(profile: str) -> Path:
    return RECORDS / profile / "seen.json"
