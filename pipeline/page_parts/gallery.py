"""The faces on the page. Rules choose them, and every one passes through `Gallery.showable`."""

import base64
import io
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from er2net.correction import Corrector
from er2net.data.pack import Pack
from er2net.data.sources import read_list
from er2net.eyes import POINT_COLUMNS, eye_centres
from er2net.scoring.cases import Case, clean_case
from er2net.study.files import read_strip
from er2net.view import EYE_STRIP, View, warp
from pipeline.page_parts.words import OWN
from pipeline.page_parts.work import Work
from pipeline.shown import may_show

_SLIDER = View("strip", 2 * EYE_STRIP.width, 2 * EYE_STRIP.height)
_SLIDERS = 3
#: The faces for comparing rows lie this far down the list from the lightest glare to the heaviest.
_HEAVINESS = (0.1, 0.3, 0.5, 0.7, 0.85, 0.97)


def embedded(rgb: np.ndarray) -> str:
    Image.fromarray(rgb).save(buffer := io.BytesIO(), "WEBP", quality=88, method=2)
    return f"data:image/webp;base64,{base64.b64encode(buffer.getvalue()).decode()}"


class Gallery:
    def __init__(self, work: Work, pack: Pack) -> None:
        self.work, self.pack, self.shown = work, pack, set[int]()
        self.listed = read_list(Path("sources"), "portraits")
        rows = (OWN, "shipped_clean", "shipped", "full")
        #: The row that the sliders show.
        self.subject = next((row for row in rows if work.scores(row) is not None), None)

    def showable(self, row: str) -> pd.DataFrame:
        """A row's pairs with glare that may be shown: the photographed ones, if there are any."""
        pairs = self.work.gains(row)
        assert pairs is not None
        pairs = pairs[may_show(self.pack, self.work.profile)[pairs.index]]
        return pairs[pairs.origin == pairs.origin.min()]

    def sliders(self) -> dict[str, list[dict[str, Any]]]:
        if not self.subject:
            return {}
        pairs, groups = self.showable(self.subject), {}
        orders = {
            "Least improved": pairs.strip_gain,
            "Furthest from the target": pairs.strip_psnr,
            "Typical": (pairs.strip_gain - pairs.strip_gain.median()).abs(),
        }
        for title, order in orders.items():  # The worst choose first, so that none is shown as typical.
            chosen = pairs.loc[order.sort_values(kind="stable").index.intersection(pairs.index, sort=False)]
            chosen = chosen.drop_duplicates("person").head(_SLIDERS)
            groups[title], pairs = [self._slider(pair) for pair in chosen.itertuples()], pairs.drop(index=chosen.index)
        return {title: groups[title] for title in ("Typical", *orders) if groups[title]}

    def faces(self, row: str) -> list[Any]:
        """Different people, by the glare alone, so that no row's results sway the choice."""
        pairs, chosen = self.showable(row), []
        rank = (pairs.strip_gain - pairs.strip_psnr).rank(pct=True, method="first")
        for share in _HEAVINESS:
            if len(pairs):
                chosen.append(pair := next(pairs.loc[[(rank[pairs.index] - share).abs().idxmin()]].itertuples()))
                pairs = pairs[pairs.person != pair.person]
        return chosen

    def side_by_side(self, rows: list[str]) -> list[dict[str, Any]]:
        scores = {row: gains for row in rows if (gains := self.work.gains(row)) is not None}
        sheets = []
        for pair in self.faces("input") if "input" in scores else []:
            tiles = [
                {"row": row, "psnr": gains.strip_psnr[pair.Index], "picture": self._stored(row, pair.Index)}
                for row, gains in scores.items()
                if pair.Index in gains.index
            ]
            sheets.append({"pair": pair, "tiles": tiles, "target": self._target(pair.Index)})
        return sheets

    def credits(self) -> tuple[list[dict[str, Any]], bool]:
        """The listed sources of the faces shown, and whether any other is a user's own."""
        shown = self.pack.table.reindex(columns=["person", "source"]).loc[sorted(self.shown)].astype(str)
        listed = self.listed.merge(shown.drop_duplicates(), on=["person", "source"])
        credits = [
            {"repository": "/".join(own.url.iloc[0].split("/")[3:5]), "licence": own.licence.iloc[0]}
            | {"generated": not own.photographed.any(), "people": list(own.person.unique())}
            for _, own in listed.groupby("source")
        ]
        return credits, not (shown.person.isin(listed.person) | shown.source.isin(["drawn", "public-domain"])).all()

    def _slider(self, pair: Any) -> dict[str, Any]:
        self.shown.add(row := pair.Index)
        if self.subject not in (OWN, "shipped_clean"):
            before, after = self._stored("input", row), self._stored(pair.method, row)
            return {"pair": pair, "before": before, "after": after, "target": self._target(row)}
        case = clean_case(self.pack, row, self._corrector)
        matrix = _SLIDER.matrix(case.eyes, case.input.shape)
        before, after = (embedded(warp(picture, matrix, _SLIDER.size)) for picture in (case.input, case.result))
        return {"pair": pair, "before": before, "after": after, "target": embedded(case.strip(case.target))}

    @cached_property
    def _corrector(self) -> Corrector:
        return Corrector.load(self.work.folder / "export" / "er2net.onnx") if self.subject == OWN else Corrector.load()

    def _stored(self, row: str, pair: int) -> str:
        self.shown.add(pair)
        return embedded(read_strip(self.work.folder, row, pair))

    def eyes(self, pair: int) -> np.ndarray:
        return eye_centres(self.pack.table.iloc[pair][POINT_COLUMNS].to_numpy(float).reshape(22, 2))

    def _target(self, pair: int) -> str:
        image, target = self.pack.full_pair(pair)
        return embedded(Case(image, image, target, self.eyes(pair)).strip(target))
