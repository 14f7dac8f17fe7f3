"""The rows' scores -> the tables."""

import json

import pandas as pd

from er2net.study.files import read_facts, read_pairs
from er2net.window.models import GUIDED, SINGLE
from er2net.window.scoring import UNHARMED_DB, harm, quality
from pipeline.params import WindowProfile
from pipeline.stage import Stage
from pipeline.tables import publish
from pipeline.window import published
from pipeline.window.rows import table_rows

_SCORES = """Scores are means over the held-out pairs, whose reflections are synthetic or photographed as `origin` says.
`input` is the untouched photo, in both layers. `lpips` is VGG-16's, on {lpips} pairs of each origin at most. `gain` is
in dB over the input, and `difference` over `{against}`, pair by pair. Low and high bound 95% intervals, resampled by
scene. `made_worse` counts pairs that lost more than 0.1 dB."""
_CAPTIONS = {
    "summary": """What `er2net window` gives: `single` from the photo alone, `guided` with the reflected scene, and
`wrong_scene` with another pair's. `scene_used` counts the scenes that it took for a match. """,
    "ablation": """Short runs of the guided networks, one seed each, which always use the scene. `no_attention` joins
the reflection's features to the photo's without the attention map (the supplement's Table 4). `no_alignment` has
neither the tone curve nor the search. """,
    "comparison": """**Re-implementations at a small budget**, from one photo, with one seed and one learning rate. They
share the data, the loop, the rule that leaves small changes out, and four turned passes in place of the judgement
by which `single` finds that there is no reflection. """,
}
_HARM = f"""What each method does to the targets, which have no reflection. A photo is `harmed` if its PSNR against
itself falls below {UNHARMED_DB} dB. An `export.largest_change` below 0.017 keeps `single` above that unless it is sure
of a reflection."""


def run(stage: Stage[WindowProfile]) -> None:
    tables, made = table_rows(stage.params), {}
    lines = {row: read_pairs(stage.work, row) for rows in tables.values() for row in rows}
    for name, rows in tables.items():
        part = pd.concat([lines[row] for row in rows], ignore_index=True)
        facts = pd.DataFrame({"method": row, **read_facts(stage.work, row)} for row in rows).convert_dtypes()
        made[name] = quality(part, rows[1])
        lpips = part[part.method == "input"].groupby(["origin", "layer"]).lpips.count().max()
        shown = made[name] if name == "summary" else made[name].drop(columns="scene_used").merge(facts, how="left")
        publish(stage, name, shown, _CAPTIONS[name] + _SCORES.format(lpips=lpips, against=rows[1]))
    publish(stage, "harm", harm(pd.concat(lines.values(), ignore_index=True)), _HARM)
    publish(stage, "published", published.TABLE, published.CAPTION)
    own = made["summary"][made["summary"].method.isin([SINGLE, GUIDED])].set_index(["origin", "layer", "method"])
    metrics = {"_".join(key): round(value, 4) for key, value in own[["psnr", "ssim", "gain"]].stack().items()}
    (stage.out / "metrics.json").write_text(json.dumps(metrics, indent=2) + "\n")
    stage.log.metrics(metrics)
