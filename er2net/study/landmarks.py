"""How far glare moves the eye points that the locator finds (Sec. V-H)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from er2net.correction import Corrector
from er2net.data.pack import Pack
from er2net.eyes import POINT_COLUMNS, eye_distance
from er2net.locator import Locator, largest
from er2net.scoring.cases import clean_case
from er2net.scoring.metrics import glare_region
from er2net.study.tables import estimate, verdict


def landmark_errors(pack: Pack, rows: Sequence[int], corrector: Corrector, locator: Locator) -> pd.DataFrame:
    """Three lines for each pair with glare: mean distances in percent of the eye distance, or NaN with no face."""

    def found(picture: np.ndarray) -> np.ndarray:
        return largest(faces).points if (faces := locator.find(picture)) else np.full((22, 2), np.nan)

    lines = []
    for row in rows:
        case, pair = clean_case(pack, row, corrector), pack.table.iloc[row]
        if not glare_region(case.input, case.target, case.eyes).any():
            continue
        points = {"input": found(case.input), "shipped_clean": found(case.result), "target": found(case.target)}
        truths = {"nme": points["target"], "nme_to_listed": pair[POINT_COLUMNS].to_numpy(float).reshape(22, 2)}
        for method, own in points.items():
            scale = 100 / eye_distance(case.eyes)
            errors = {name: np.linalg.norm(own - truth, axis=1).mean() * scale for name, truth in truths.items()}
            lines.append((row, pair.person, pair.origin, method, *errors.values()))
    return pd.DataFrame(lines, columns=["row", "person", "origin", "method", "nme", "nme_to_listed"])


def landmark_table(errors: pd.DataFrame) -> pd.DataFrame:
    """Means are over the pairs whose face is found in all three pictures."""
    before, lines = errors[errors.method == "input"].set_index("row").nme, []
    for (origin, method), every in errors.groupby(["origin", "method"], sort=False):
        own = every[~every.row.isin(errors.row[errors.nme.isna()])]
        line = {"method": method, "origin": origin, "pairs": len(own), "faces_missed": every.nme_to_listed.isna().sum()}
        line |= estimate("nme", own.nme, own.person) | {"nme_to_listed": own.nme_to_listed.mean()}
        if method == "shipped_clean":
            reduction = estimate("reduction", own.row.map(before) - own.nme, own.person)
            line |= reduction | {"verdict": verdict(*reduction.values())}
        lines.append(line)
    return pd.DataFrame(lines)
