"""The model and the held-out pairs -> scores for each pair, and their means."""

import json

from er2net.correction import Corrector
from er2net.data.pack import Pack
from er2net.data.tables import save_frame, write_table
from er2net.errors import Er2netError
from er2net.scoring.pairs import held_out, score_pairs
from er2net.scoring.summary import harm, summary
from pipeline.stage import Stage


def run(stage: Stage) -> None:
    settings, pack = stage.params.evaluate, Pack(stage.work / "color_correct")
    corrector = Corrector.load(stage.work / "export" / "er2net.onnx")
    rows = held_out(pack, settings.split)
    pairs = score_pairs(pack, rows, corrector, settings, stage.params.train.losses)
    save_frame(pairs, stage.out / "pairs.json")
    write_table(pairs, stage.out / "pairs.csv")
    if (means := summary(pairs)).empty:
        raise Er2netError(f"None of the {len(rows)} {settings.split} pairs shows glare, so the model cannot be judged.")
    tables = (
        table.set_index(["origin", "method"]).stack().dropna()
        for table in (means, harm(pairs).assign(method="no_glare"))
    )
    metrics = {"_".join(name): round(float(value), 4) for table in tables for name, value in table.items()}
    (stage.out / "metrics.json").write_text(json.dumps(metrics, indent=2) + "\n")
    stage.log.metrics(metrics)
    stage.log.artifact(stage.out / "pairs.csv")
