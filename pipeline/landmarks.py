"""The manifest -> 22 eye points per pair, with blinks rejected."""

from er2net.captures.cache import Cache
from er2net.captures.intake import Intake
from er2net.captures.landmarks import add_landmarks
from pipeline.stage import Stage


def run(stage: Stage) -> None:
    cache, report = Cache(stage.work / "cache" / "landmarks.sqlite"), stage.out / "rejects.csv"
    intake = Intake.load(stage.work / "validate")
    intake = add_landmarks(intake, stage.work, stage.params.landmarks, stage.work / "train_locator", cache)
    intake.review(report)
    intake.save(stage.out)
    detected = int((~intake.pairs.points_known).sum())
    stage.log.metrics({**intake.counts(), "pairs_detected": detected, "decoded": cache.computed})
    stage.log.artifact(report)
