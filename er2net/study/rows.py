"""Which rows each table needs."""

from collections import Counter

from er2net.errors import Er2netError
from er2net.study.settings import StudySettings
from er2net.study.variants import Variant, changed, point_name, swept

#: The shipped weights in one pass like any row, and with all that `er2net clean` adds.
SHIPPED_ROWS = ["shipped", "shipped_clean"]
#: The shipped weights with a part switched off or changed, and no training.
SWITCHED_ROWS = ["shipped_no_inpainting", "shipped_no_memory", "shipped_memory_updated"]


def seed_rows(study: StudySettings) -> list[str]:
    return ["full", *(f"seed_{seed}" for seed in study.seeds)]


def sweep_rows(study: StudySettings, full: Variant) -> dict[tuple[str, float], str]:
    """The row of each point of every sweep. Where that is the full model, it is not trained twice."""
    return {
        (sweep, value): "full" if changed(full, swept(sweep, value, full)) == full else point_name(sweep, value)
        for sweep, values in study.sweeps.items()
        for value in values
    }


def own_rows(study: StudySettings, full: Variant) -> list[str]:
    """The rows that train ER²Net."""
    points = [row for row in sweep_rows(study, full).values() if row != "full"]
    return [*study.own, *seed_rows(study), *study.ablations, "unet_mask", *points]


def all_rows(study: StudySettings, full: Variant) -> list[str]:
    rows = ["input", *study.rivals, *study.outputs, *own_rows(study, full), "memory_updated"]
    rows += [*SHIPPED_ROWS, *SWITCHED_ROWS]
    name, count = Counter([*rows, *table_rows(study, full), "all"]).most_common(1)[0]
    if count > 1:
        raise Er2netError(f"the name {name} is taken by another row or table")
    return rows


def table_rows(study: StudySettings, full: Variant) -> dict[str, list[str]]:
    points = [row for (sweep, _), row in sweep_rows(study, full).items() if sweep in study.swept and row != "full"]
    full_row, *seeds = seed_rows(study)
    return {
        "comparison": ["input", *study.rivals, *study.own, *study.outputs, *SHIPPED_ROWS],
        "ablation": ["input", full_row, *study.ablations, "memory_updated", *seeds, "shipped", *SWITCHED_ROWS],
        "sensitivity": ["input", full_row, *seeds, *points],
        "detection": ["input", full_row, "unet_mask", *seeds, "shipped"],
        "landmarks": [],
        "published": [],
    }
