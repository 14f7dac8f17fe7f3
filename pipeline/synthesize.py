"""Portraits -> rendered glare/clean pairs, in the layout of captured ones."""

from er2net.data.portraits import Library
from er2net.data.synthesis import synthesize
from pipeline.stage import Stage


def run(stage: Stage) -> None:
    pairs = synthesize(Library(stage.work / "portraits"), stage.params.synthesize, stage.params.render, stage.out)
    stage.log.metrics({"pairs": len(pairs), **pairs.light.value_counts().add_prefix("pairs_with_light_")})
