"""Rendered pairs and captures -> a manifest with splits, and the rejects with reasons."""

from pathlib import Path

import pandas as pd

from er2net.captures.cache import Cache
from er2net.captures.intake import REJECT_COLUMNS, Intake
from er2net.captures.listing import listed_cells
from er2net.captures.manifest import (
    PHOTOGRAPHED,
    RENDERED,
    ROLES,
    assign_splits,
    build_manifest,
    count_splits,
    find_origin,
    mark_duplicates,
    with_hashes,
)
from er2net.data.tables import save_frame, write_table
from er2net.errors import RefusedCaptures
from pipeline.erased import HASHES, erased_keys, matching, note_seen
from pipeline.expectations import duplicate_rules, find_faults, leak_rules, pair_rules
from pipeline.given import listed_captures, name_key
from pipeline.stage import Stage

_PREFIX = "given/captures/"


def run(stage: Stage) -> None:
    settings, report = stage.params.validate, stage.out / "rejects.csv"
    rendered = stage.work / "synthesize"
    origins = [find_origin(stage.work, rendered, RENDERED, settings, required=False)] if rendered.is_dir() else []
    origins = [with_hashes(stage.work, pairs) for pairs in origins if not pairs.empty]
    if captures := stage.given("captures"):
        origins.append(_photographed(stage, captures))
    cache = Cache(stage.work / "cache" / "validate.sqlite")
    manifest = assign_splits(build_manifest(stage.work, origins, settings, cache))
    if captures:
        note_seen(stage.profile, manifest[manifest.origin == PHOTOGRAPHED])

    rejects = pd.DataFrame(columns=REJECT_COLUMNS)
    limits = settings.max_darkening, settings.max_rejected_share, settings.min_pairs_per_split
    intake = Intake(manifest, rejects, *limits)
    _stop_leaks(intake, manifest[manifest.person_known], "person", "{person} is in {split} with {file}", report)
    intake = intake.reject("validate", find_faults(intake.pairs, "pairs", pair_rules(settings)))
    # Only among good pairs, so that a spoilt copy never displaces its original.
    intake = intake.reject("validate", find_faults(mark_duplicates(intake.pairs), "duplicates", duplicate_rules()))
    _stop_leaks(intake, intake.pairs, "target_pixels", "{file} in {split} shares its target with another split", report)
    intake.review(report)
    intake.save(stage.out)
    save_frame(_sources(intake.pairs, captures), stage.out / "sources.json")
    stage.log.metrics({**intake.counts(), "decoded": cache.computed})
    stage.log.artifact(report)


def _photographed(stage: Stage, root: Path) -> pd.DataFrame:
    """The pairs that the run was started on, without those of erased people."""
    pairs = find_origin(stage.work, root, PHOTOGRAPHED, stage.params.validate, required=True)
    if (listed := listed_captures(stage.profile)) is not None:
        names = pairs[list(ROLES)].map(lambda path: path.removeprefix(_PREFIX))
        pairs = pairs[(names.eq("") | names.map(name_key).isin(listed)).all(axis=1)]
    pairs = with_hashes(stage.work, pairs)
    erased = matching(pairs, erased_keys())
    stage.log.metrics({"excluded_as_erased": int(erased.sum())})
    return pairs[~erased]


def _sources(pairs: pd.DataFrame, root: Path | None) -> pd.DataFrame:
    """All that is needed to lay the accepted captures out again."""
    pairs = pairs[pairs.origin == PHOTOGRAPHED]
    names = {role: [path.removeprefix(_PREFIX) for path in pairs[role]] for role in ROLES}
    cells = listed_cells(root, pairs.file.tolist()) if root else []
    return pairs[["person", "person_known", "split", *HASHES]].assign(**names, listed=cells)


def _stop_leaks(intake: Intake, pairs: pd.DataFrame, column: str, detail: str, report: Path) -> None:
    """Stop if `pairs` with one value of `column` are in several splits."""
    if leaks := find_faults(count_splits(pairs, column), column, leak_rules(detail)):
        write_table(intake.reject("validate", leaks).rejects, report)
        examples = pairs.loc[list(leaks)].drop_duplicates([column, "split"]).sort_values([column, "file"]).index[:2]
        raise RefusedCaptures(
            f"One person is in two splits, which would inflate the scores: {'; '.join(leaks[i][1] for i in examples)}. "
            f"Keep each person's pairs in one split. {report} lists them all."
        )
