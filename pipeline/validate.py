"""Rendered pairs and captures -> a manifest with splits, and the rejects with reasons."""

import pandas as pd

from er2net.captures.cache import Cache
from er2net.captures.intake import REJECT_COLUMNS, Intake
from er2net.captures.manifest import assign_splits, build_manifest, mark_duplicates
from er2net.data.tables import write_table
from er2net.errors import Er2netError
from pipeline.expectations import duplicate_rules, find_faults, leak_rules, pair_rules
from pipeline.stage import Stage


def run(stage: Stage) -> None:
    settings, report = stage.params.validate, stage.out / "rejects.csv"
    roots = {"rendered": rendered} if (rendered := stage.work / "synthesize").is_dir() else {}
    if captures := stage.given("captures"):
        roots["photographed"] = captures
    cache = Cache(stage.work / "cache" / "validate.sqlite")
    manifest = build_manifest(stage.work, roots, settings, cache)

    intake = Intake(
        manifest, pd.DataFrame(columns=REJECT_COLUMNS), settings.max_rejected_share, settings.min_pairs_per_split
    )
    intake = intake.reject("validate", find_faults(intake.pairs, "pairs", pair_rules(settings)))
    # Only among good pairs, so that a spoilt copy never displaces its original.
    intake = intake.reject("validate", find_faults(mark_duplicates(intake.pairs), "duplicates", duplicate_rules()))
    intake = intake.with_pairs(assign_splits(intake.pairs))
    if leaks := find_faults(intake.pairs, "splits", leak_rules()):
        write_table(intake.reject("validate", leaks).rejects, report)
        examples = intake.pairs.loc[list(leaks)].sort_values("person").drop_duplicates(["person", "split"]).index[:2]
        raise Er2netError(
            f"One person is in two splits, which would inflate the scores: {'; '.join(leaks[i][1] for i in examples)}. "
            f"Keep each person's pairs in one split. {report} lists them all."
        )
    intake.review(report)
    intake.save(stage.out)
    stage.log.metrics({**intake.counts(), "decoded": cache.computed})
    stage.log.artifact(report)
