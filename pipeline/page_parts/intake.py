"""How many pairs were accepted, and why the others were not."""

from typing import Any

import pandas as pd

from er2net.data.pack import Pack
from er2net.data.splits import SPLITS
from pipeline.page_parts.tables import read_report

_LISTED = 100


def intake(pack: Pack) -> dict[str, Any]:
    rejects = read_report(pack.folder / "rejects.csv", str).fillna("")
    splits = pack.table.groupby(["origin", pd.Categorical(pack.table.split, SPLITS)], observed=True).person
    # Each reason takes its turn, so that a common one does not crowd the others out.
    turns = rejects.groupby("reason").cumcount().sort_values(kind="stable")
    return {
        "accepted": len(pack),
        "splits": [(*key, len(people), people.nunique()) for key, people in splits],
        "rejected": len(rejects),
        "reasons": list(rejects.reason.value_counts().items()),
        "rejects": list(rejects.loc[turns.index[:_LISTED]].sort_values(["reason", "file"]).itertuples()),
    }
