"""Rendered pairs and captures -> a manifest with splits, and the rejects with reasons."""

from pathlib import Path

import pandas as pd

from er2net.captures.cache import Cache
from er2net.captures.intake import REJECT_COLUMNS, Intake
from er2net.captures.manifest import (
    PHOTOGRAPHED,
    RENDERED,
    assign_splits,
    build_manifest,
    count_splits,
    mark_duplicates,
)
from er2net.data.tables import write_table
from er2net.errors import Er2netError
from pipeline.expectations import duplicate_rules, find_faults, leak_rules, pair_rules
from pipeline.stage import Stage


def run(stage: Stage) -> None:
    settings, report = stage.params.validate, stage.out / "rejects.csv"
    roots = {RENDERED: rendered} if (rendered := stage.work / "synthesize").is_dir() else {}
    if captures := stage.given("captures"):
        roots[PHOTOGRAPHED] = captures
    cache = Cache(stage.work / "cache" / "validate.sqlite")
    manifest = assign_splits(build_manifest(stage.work, roots, settings, cache))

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
    stage.log.metrics({**intake.counts(), "decoded": cache.computed})
    stage.log.artifact(report)


def _stop_leaks(intake: Intake, pairs: pd.DataFrame, column: str, detail: str, report: Path) -> None:
    """Stop if `pairs` with one value of `column` are in several splits."""
    if leaks := find_faults(count_splits(pairs, column), column, leak_rules(detail)):
        write_table(intake.reject("validate", leaks).rejects, report)
        examples = pairs.loc[list(leaks)].drop_duplicates([column, "split"]).sort_values([column, "file"]).index[:2]
        raise Er2netError(
            f"One person is in two splits, which would inflate the scores: {'; '.join(leaks[i][1] for i in examples)}. "
            f"Keep each person's pairs in one split. {report} lists them all."
        )
