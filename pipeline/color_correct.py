"""The manifest with its points -> aligned, colour-matched pairs, packed for training."""

from er2net.captures.cache import Cache
from er2net.captures.correct import correct_and_pack, error_summary, worst_pairs
from er2net.captures.intake import Intake
from er2net.data.pack import Pack
from er2net.data.tables import write_table
from er2net.files import write_rgb
from pipeline.stage import Stage


def run(stage: Stage) -> None:
    cache = Cache(stage.work / "cache" / "color_correct.sqlite")
    intake = Intake.load(stage.work / "landmarks")
    intake = correct_and_pack(intake, stage.work, stage.params.view, stage.params.color_correct, cache, stage.out)
    intake.review(stage.out / "rejects.csv")
    pack = Pack(stage.out)
    errors = error_summary(pack)
    write_table(errors, stage.out / "errors.csv")
    write_rgb(stage.out / "worst.jpg", worst_pairs(pack))
    metrics = {
        f"{name}_{row.origin}": row[name] for _, row in errors.iterrows() for name in errors if name.startswith("mse")
    }
    stage.log.metrics({**intake.counts(), **metrics, "decoded": cache.computed})
    for name in ("rejects.csv", "errors.csv", "worst.jpg"):
        stage.log.artifact(stage.out / name)
