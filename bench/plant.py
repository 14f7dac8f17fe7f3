"""Makes a folder of captures in ReyeR's layout with bad pairs planted in it, or checks what a run rejected.

python -m bench.plant PORTRAITS OUT                    # PORTRAITS.csv lists the portraits' points
python -m bench.plant PORTRAITS OUT --check REJECTS    # compares a rejects.csv with OUT.planted.csv
"""

import argparse
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from bench.rig import LIGHTS, Sitter, shoot, turn_head
from er2net.data.splits import split_of
from er2net.data.tables import numbers, read_table, write_table
from er2net.errors import Er2netError
from er2net.eyes import POINT_COLUMNS
from er2net.files import read_rgb, write_rgb
from er2net.render.canvas import Rng

#: Each kind of bad pair, and the reason for which it should be rejected.
FAULTS = {
    "no_target": "missing_partner",
    "no_input": "missing_partner",
    "truncated": "unreadable",
    "empty": "unreadable",
    "resized": "unequal_sizes",
    "copied": "duplicate",
    "swapped": "swapped",
    "bumped": "jitter",
    "turned": "jitter",
    "blink_in_input": "blink",
    "blink_in_target": "blink",
}
#: Sound pairs that a careless check would reject.
DECOYS = ("shared_target", "no_glare")
MAX_SHAKE, DRIFT, QUALITY = 0.006, 0.08, 92

#: A pair's name, its person, a bare face and the face's 22 points.
Portrait = tuple[str, str, np.ndarray, np.ndarray]


def plant(portraits: Iterable[Portrait], kinds: list[str], out: Path, rng: Rng, side: int) -> pd.DataFrame:
    """Shoot each portrait as a pair of its kind (empty for a plain one). Returns the files, kinds and reasons."""
    listing, planted = [], []
    for (name, person, rgb, points), kind in zip(portraits, kinds, strict=True):
        sitter, light = Sitter.seat(rng, rgb, points, side), str(rng.choice(LIGHTS))
        paths = [out / split_of(person) / role / f"{name}.jpg" for role in ("specular", "gt")]
        for path, picture in zip(paths, _shots(rng, sitter, light, kind), strict=True):
            write_rgb(path, picture, QUALITY)
        files = [paths[0]]
        if kind in ("copied", "shared_target"):
            files.append(shutil.copyfile(paths[0], paths[0].with_stem(f"{name}-2")))
            shutil.copyfile(paths[1], paths[1].with_stem(f"{name}-2"))
        if kind == "shared_target":
            write_rgb(files[1], shoot(rng, sitter.scene(sitter.glare(rng, light))), QUALITY)
        elif kind == "truncated":
            paths[0].write_bytes(paths[0].read_bytes()[: paths[0].stat().st_size * 2 // 3])
        elif kind == "empty":
            paths[1].write_bytes(b"")
        elif kind == "no_target":
            paths[1].unlink()
        elif kind == "no_input":
            files.pop().unlink()
            files.append(paths[1])
        names = [file.relative_to(out).as_posix() for file in files]
        light = "none" if kind == "no_glare" else light
        listing += [[file, person, light, 1, *sitter.points.round(1).flat] for file in names]
        if kind:
            planted.append([names[-1], kind, FAULTS.get(kind, "")])
    columns = ["file", "person", "light", "glasses", *POINT_COLUMNS]
    write_table(pd.DataFrame(listing, columns=columns), out / "captures.csv")
    return pd.DataFrame(planted, columns=["file", "kind", "reason"])


def compare(planted: pd.DataFrame, rejects: pd.DataFrame) -> pd.DataFrame:
    """Per kind of bad pair, how many were planted and rejected. The row `good` counts the false rejects."""
    both = planted[planted.reason != ""].merge(rejects[["file", "reason"]], "outer", "file", suffixes=("", "_given"))
    both = both.assign(
        kind=both.kind.fillna("good"),
        planted=both.kind.notna(),
        rejected=both.reason_given.notna(),
        with_its_reason=both.reason == both.reason_given,
    )
    counts = both.groupby("kind")[["planted", "rejected", "with_its_reason"]].sum()
    return counts.reindex([*FAULTS, "good"], fill_value=0)


def _shots(rng: Rng, sitter: Sitter, light: str, kind: str) -> list[np.ndarray]:
    glare = sitter.scene(None if kind == "no_glare" else sitter.glare(rng, light), blink=kind == "blink_in_input")
    clean = sitter.scene(blink=kind == "blink_in_target")
    if kind == "turned":
        clean = turn_head(clean, sitter.points)
    shake = rng.uniform(0.04, 0.08) if kind == "bumped" else rng.uniform(0, MAX_SHAKE)
    shots = [shoot(rng, glare), shoot(rng, clean, shake, DRIFT)]
    if kind == "resized":
        shots[1] = cv2.resize(shots[1], None, fx=0.75, fy=0.75, interpolation=cv2.INTER_AREA)
    return shots[::-1] if kind == "swapped" else shots


def _make(folder: Path, out: Path, seed: int, each: int, limit: int | None, side: int) -> pd.DataFrame:
    if out.exists() and any(out.iterdir()):
        raise Er2netError(f"{out} is not empty")
    source_list = folder.with_name(f"{folder.name}.csv")
    table = read_table(source_list, ["file", "person", "photographed", "glasses", *POINT_COLUMNS])
    rng = np.random.default_rng(seed)
    table = table[(table.photographed == "1") & (table.glasses == "0")].sample(frac=1, random_state=rng)[:limit]
    kinds = [*FAULTS, *DECOYS] * each
    if len(table) < len(kinds):
        raise Er2netError(f"{len(kinds)} photographed portraits without glasses are needed, and there are {len(table)}")
    points = numbers(table, POINT_COLUMNS, source_list).to_numpy().reshape(-1, 22, 2)
    portraits = (
        (Path(file).stem, person, read_rgb(folder / file), own)
        for file, person, own in zip(table.file, table.person, points, strict=True)
    )
    return plant(portraits, kinds + [""] * (len(table) - len(kinds)), out, rng, side)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("portraits", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--check", type=Path, metavar="REJECTS")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--each", type=int, default=2, help="pairs of each planted kind")
    parser.add_argument("--limit", type=int, help="use only this many portraits")
    parser.add_argument("--side", type=int, default=1024, help="the pictures' size in pixels")
    args = parser.parse_args()
    record = args.out.resolve().with_name(f"{args.out.resolve().name}.planted.csv")
    if not args.check:
        planted = _make(args.portraits.resolve(), args.out, args.seed, args.each, args.limit, args.side)
        write_table(planted, record)
        print(f"{(planted.reason != '').sum()} bad pairs are planted in {args.out}. {record} lists them.")
        return 0
    counts = compare(read_table(record, ["file", "kind", "reason"]), read_table(args.check, ["file", "reason"]))
    print(counts.to_markdown())
    return int((counts.planted != counts.rejected).any())


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Er2netError as error:
        sys.exit(str(error))
