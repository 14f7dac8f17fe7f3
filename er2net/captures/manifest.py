"""The table of every pair found, with its person, its split and what was measured on it."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import partial
from pathlib import Path, PurePosixPath

import pandas as pd

from er2net.captures.cache import THREADS, Cache, Job, Result
from er2net.captures.layout import LAYOUTS, Found, find_pairs, fold
from er2net.captures.listing import read_listing
from er2net.captures.measure import UNMEASURED, measure_pair
from er2net.captures.settings import ValidateSettings
from er2net.data.splits import split_of
from er2net.errors import RefusedCaptures
from er2net.files import sha256

ROLES = ("input", "target")
#: The origins. The renderer changes nothing but the glare, so its pairs need no alignment and hold no blink.
RENDERED, PHOTOGRAPHED = "rendered", "photographed"


def find_origin(work: Path, root: Path, origin: str, settings: ValidateSettings, required: bool) -> pd.DataFrame:
    """One row per pair in `root`, a folder under `work`. Paths are relative to `work`, and no picture is opened."""
    if not (found := find_pairs(root, required)):
        return pd.DataFrame()
    return _describe(root, root.relative_to(work), found, settings).assign(origin=origin)


def with_hashes(work: Path, pairs: pd.DataFrame) -> pd.DataFrame:
    with ThreadPoolExecutor(THREADS) as pool:
        hashes = {f"{role}_sha256": list(pool.map(partial(_content, work), pairs[role])) for role in ROLES}
    return pairs.assign(**hashes)


def build_manifest(work: Path, origins: list[pd.DataFrame], settings: ValidateSettings, cache: Cache) -> pd.DataFrame:
    """Measure the pairs, which have their hashes."""
    if not (tables := [table for table in origins if not table.empty]):
        raise RefusedCaptures(f"There are no pairs to learn from. Give CAPTURES=dir, with pairs in {LAYOUTS}.")
    manifest = pd.concat(tables, ignore_index=True)
    jobs = []
    for row in manifest[[*ROLES, "input_sha256", "target_sha256", "origin"]].itertuples():
        options = settings.max_megapixels, row.origin == RENDERED
        compute = partial(_measure, work, row.input, row.target, *options)
        jobs.append(Job([row.input_sha256, row.target_sha256, *options], compute))
    return manifest.join(pd.DataFrame([result.values for result in cache.run(jobs)]))


def mark_duplicates(manifest: pd.DataFrame) -> pd.DataFrame:
    """Add `duplicate_of`. The original is one that `captures.csv` lists, then one in train, then the shortest name."""
    ranked = manifest.assign(held_out=manifest.split != "train", length=manifest.file.map(len))
    ranked = ranked.sort_values(["listed", "held_out", "length", "file"], ascending=[False, True, True, True])
    original = ranked.groupby("input_pixels").file.transform("first")
    return manifest.assign(duplicate_of=original.where(ranked.duplicated("input_pixels"), ""))


def assign_splits(manifest: pd.DataFrame) -> pd.DataFrame:
    """Fill in `person` and `split`.

    A given split wins, and takes that person's other pairs with it. Otherwise the name alone decides.
    A pair without a name takes that of another pair with its target, or else is named after the target.
    """
    targets = manifest.target_pixels.where(manifest.target_pixels != "", manifest.file)
    names = manifest.person.where(manifest.person != "")
    names = names.fillna(names.groupby(targets).transform("first"))
    known, names = names.notna(), names.fillna("unknown-" + targets)
    people = names.map(fold)
    given = manifest.split.where(manifest.split != "")
    split = given.fillna(given.groupby(people).transform("first")).fillna(people.map(split_of))
    return manifest.assign(split=split, person=names.groupby(people).transform("first"), person_known=known)


def count_splits(manifest: pd.DataFrame, column: str) -> pd.DataFrame:
    """Add `splits`: in how many of them each row's value of `column` appears."""
    return manifest.assign(splits=manifest.groupby(column).split.transform("nunique"))


def _describe(root: Path, prefix: Path, found: list[Found], settings: ValidateSettings) -> pd.DataFrame:
    pairs = pd.DataFrame(map(asdict, found))
    files = [pair.file for pair in found]
    listing = read_listing(root, files)
    people = [
        person or _person(file, subfolder, settings)
        for person, file, subfolder in zip(listing.person, files, pairs.subfolder, strict=True)
    ]
    paths = {role: [path and (prefix / path).as_posix() for path in pairs[role]] for role in ROLES}
    return listing.assign(file=files, person=people, split=pairs.split.where(pairs.split != "", listing.split), **paths)


def _person(file: str, subfolder: str, settings: ValidateSettings) -> str:
    if pattern := settings.person_pattern:
        match = re.search(pattern, file if "/" in pattern else PurePosixPath(file).name)
        return (match and match[1]) or ""
    return subfolder if settings.person_from_subfolder else ""


def _content(work: Path, path: str) -> str:
    """The file's hash, or what stands in its way."""
    try:
        return sha256(work / path) if (work / path).is_file() else f"no file at {path!r}"
    except OSError as error:
        return f"{error.strerror}: {path}"


def _measure(work: Path, glare: str, clean: str, max_megapixels: float, exact: bool) -> Result:
    if not (glare and clean):
        return Result(UNMEASURED)
    return Result(measure_pair({"input": work / glare, "target": work / clean}, max_megapixels, exact))
