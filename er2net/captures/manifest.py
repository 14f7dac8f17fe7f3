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
from er2net.errors import Er2netError
from er2net.files import sha256

ROLES = ("input", "target")


def build_manifest(work: Path, roots: dict[str, Path], settings: ValidateSettings, cache: Cache) -> pd.DataFrame:
    """One row per pair in `roots`, which maps each origin to a folder under `work`. Paths are relative to `work`."""
    tables = []
    for origin, root in roots.items():
        if found := find_pairs(root):
            tables.append(_describe(root, root.relative_to(work), found, settings).assign(origin=origin))
        elif origin == "photographed":
            raise Er2netError(f"{root.resolve()} holds no pairs. They go in {LAYOUTS}.")
    if not tables:
        raise Er2netError(f"There are no pairs to learn from. Give CAPTURES=dir, with pairs in {LAYOUTS}.")
    manifest = pd.concat(tables, ignore_index=True)
    with ThreadPoolExecutor(THREADS) as pool:
        for role in ROLES:
            manifest[f"{role}_sha256"] = list(pool.map(partial(_content, work), manifest[role]))
    jobs = [
        Job(
            [row.input_sha256, row.target_sha256, settings.max_megapixels],
            partial(_measure, work, row.input, row.target, settings.max_megapixels),
        )
        for row in manifest[[*ROLES, "input_sha256", "target_sha256"]].itertuples()
    ]
    manifest = manifest.join(pd.DataFrame([result.values for result in cache.run(jobs)]))
    manifest["person_known"] = manifest.person != ""
    # Without a name, inputs that share a target are at least kept together.
    manifest["person"] = manifest.person.where(manifest.person_known, "unknown-" + manifest.target_pixels)
    return manifest


def mark_duplicates(manifest: pd.DataFrame) -> pd.DataFrame:
    """Add `duplicate_of`. Of equal inputs the original is one that `captures.csv` lists, then the first by name."""
    ranked = manifest.assign(stem=[PurePosixPath(file).stem for file in manifest.file])
    ranked = ranked.sort_values(["listed", "stem", "file"], ascending=[False, True, True])
    original = ranked.groupby("input_pixels").file.transform("first")
    return manifest.assign(duplicate_of=original.where(ranked.duplicated("input_pixels"), ""))


def assign_splits(manifest: pd.DataFrame) -> pd.DataFrame:
    """Fill in `split`, and count in how many splits each row's person and target appear.

    A given split wins, and takes that person's other pairs with it. Otherwise the name alone decides.
    """
    people = manifest.person.map(fold)
    given = manifest.split.where(manifest.split != "")
    split = given.fillna(given.groupby(people).transform("first")).fillna(people.map(split_of))
    return manifest.assign(
        split=split,
        person=manifest.person.groupby(people).transform("first"),
        person_splits=split.groupby(people).transform("nunique"),
        target_splits=split.groupby(manifest.target_pixels).transform("nunique"),
    )


def _describe(root: Path, prefix: Path, found: list[Found], settings: ValidateSettings) -> pd.DataFrame:
    pairs = pd.DataFrame(map(asdict, found))
    files = pairs.input.where(pairs.input != "", pairs.target)
    listing = read_listing(root, files.tolist())
    people = [
        person or _person(file, subfolder, settings)
        for person, file, subfolder in zip(listing.person, files, pairs.subfolder, strict=True)
    ]
    paths = {role: [path and (prefix / path).as_posix() for path in pairs[role]] for role in ROLES}
    return listing.assign(file=files, person=people, split=pairs.split.where(pairs.split != "", listing.split), **paths)


def _person(file: str, subfolder: str, settings: ValidateSettings) -> str:
    if settings.person_pattern and (match := re.search(settings.person_pattern, PurePosixPath(file).name)):
        return match[1] or ""
    return subfolder if settings.person_from_subfolder else ""


def _content(work: Path, path: str) -> str:
    """The file's hash, or what stands in its way."""
    try:
        return sha256(work / path) if (work / path).is_file() else f"no file at {path!r}"
    except OSError as error:
        return f"{error.strerror}: {path}"


def _measure(work: Path, glare: str, clean: str, max_megapixels: float) -> Result:
    if not (glare and clean):
        return Result(UNMEASURED)
    paths = {"input": work / glare, "target": work / clean}
    for role, path in paths.items():
        if not path.is_file():
            return Result(UNMEASURED | {"read_error": f"{role}: a broken link, or not an ordinary file"})
    return Result(measure_pair(paths, max_megapixels))
