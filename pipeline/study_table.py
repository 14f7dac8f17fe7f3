"""The rows' scores -> the comparison, ablation, sensitivity or detection table."""

import pandas as pd

from er2net.errors import Er2netError
from er2net.network.model import ER2Net
from er2net.runtime import SHIPPED
from er2net.scoring.summary import slices
from er2net.study import captions
from er2net.study.cost import costs
from er2net.study.files import read_facts, read_pairs
from er2net.study.models import load_model
from er2net.study.rows import SHIPPED_ROWS, SWITCHED_ROWS, seed_rows, sweep_rows, table_rows
from er2net.study.tables import error_rates, quality
from er2net.study.variants import variant
from pipeline.stage import Stage
from pipeline.tables import publish

_TRAINING = {"learning_rate": float, "steps": "Int64", "train_seconds": float, "val_gain_db": float}


def run(stage: Stage) -> None:
    params, study, name = stage.params, stage.params.study, stage.name.removeprefix("table_")
    full = variant("full", study, params.network, params.train.losses)
    rows, seeds = table_rows(study, full)[name], seed_rows(study)
    pairs = pd.concat([read_pairs(stage.work, row) for row in rows], ignore_index=True)
    if not (pairs.glare_area > 0).any():
        raise Er2netError(f"None of the {study.scoring.split} pairs shows glare, so no method can be judged.")
    facts = pd.DataFrame(
        [{"method": row, **read_facts(stage.work, row)} for row in rows], columns=["method", *_TRAINING]
    )
    facts = facts.astype(_TRAINING)

    if name == "comparison":
        table = quality(pairs, {row: "er2net" for row in rows if row != "er2net"})
        networks = {row: load_model(stage.work / f"fit_{row}") for row in (*study.rivals, *study.own)}
        networks["shipped"] = ER2Net.load(SHIPPED / "er2net.safetensors")
        table = table.merge(costs(networks, params.view), how="left").merge(facts, how="left")
        groups = (
            {"input": "untouched"}
            | dict.fromkeys(study.outputs, "other tool")
            | dict.fromkeys(SHIPPED_ROWS, "long-trained")
        )
        table.insert(1, "group", table.method.map(groups).fillna(captions.contest(facts)))
        by_slice = slices(pairs.assign(strip_lpips=pairs.lpips)).drop(columns=["strip_lpips", "ber"])
        publish(stage, "comparison_slices", by_slice, captions.SLICES)
    else:
        against = {row: "full" for row in rows if row not in ("input", "shipped", *seeds)}
        table = quality(pairs, against | dict.fromkeys(SWITCHED_ROWS, "shipped"), seeds)
        if "memory_updated" in rows:  # It shares its weights with one seed, so the others' luck plays no part.
            alone = quality(pairs.query("method in ('input', 'full', 'memory_updated')"), {"memory_updated": "full"})
            for column in ("difference", "difference_low", "difference_high", "verdict"):
                table.loc[table.method == "memory_updated", column] = alone[alone.against.notna()][column].to_numpy()
    if name == "ablation":
        table = table.merge(facts[["method", "train_seconds"]], how="left")
        table.insert(
            1, "group", table.method.isin(["shipped", *SWITCHED_ROWS]).map({True: "long-trained", False: "short"})
        )
        table.loc[table.method == "input", "group"] = "untouched"
    if name == "sensitivity":
        points = [(*point, row) for point, row in sweep_rows(study, full).items() if point[0] in study.swept]
        table = pd.DataFrame(points, columns=["parameter", "value", "method"]).merge(table)
    if name == "detection":
        table = error_rates(pairs[pairs.method != "input"]).merge(table)
    table = table.assign(note=table.method.map(study.notes)).dropna(axis=1, how="all")
    publish(stage, name, table, captions.caption(name, study, params.view, facts.set_index("method"), pairs))
