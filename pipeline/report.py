"""Scores -> tables, and sheets of typical and worst cases."""

import re

import pandas as pd

from er2net.correction import Corrector
from er2net.data.pack import Pack
from er2net.data.tables import load_frame, write_table
from er2net.files import atomic, write_rgb
from er2net.scoring.cases import clean_case, sheet
from er2net.scoring.summary import harm, slices, summary, with_gains
from pipeline.stage import Stage

CASES_PER_SHEET = 8
#: These people agreed to research use only, so they are scored but never shown.
NEVER_SHOWN = "london"
NOTE = """
`origin` says whether the glare is rendered or photographed, and `input` is the untouched picture. Scores are means over
the held-out pairs that have glare. `strip` is the aligned eye strip, and `glare` the pixels that glare raised by more
than 10 levels there. Eye points are the listed ones, so the locator plays no part.
PSNR is in dB, and the detection's balanced error rate (BER) in percent. LPIPS uses VGG-16, on
`lpips_pairs` of the pairs, at 256 pixels or fewer. `made_worse` counts pairs that lost more than 0.1 dB on the strip.
"""


def run(stage: Stage) -> None:
    pack, pairs = Pack(stage.work / "color_correct"), load_frame(stage.work / "evaluate" / "pairs.json")
    _write(stage, "summary", summary(pairs), f"{NOTE}\n## Pairs without glare\n\n{_markdown(harm(pairs))}\n")
    _write(
        stage, "slices", slices(pairs), "\nSkin tone is the lightness as pictured. `summary.md` explains the rest.\n"
    )

    ranked = with_gains(pairs).query("method != 'input'").sort_values("strip_gain", kind="stable")
    if "source" in pack.table:
        ranked = ranked[ranked.row.map(pack.table.source) != NEVER_SHOWN]
    middle = max(0, (len(ranked) - CASES_PER_SHEET) // 2)
    corrector = Corrector.load(stage.work / "export" / "er2net.onnx")
    for name, chosen in (("typical", ranked.iloc[middle:]), ("worst", ranked)):
        cases = [
            (f"{case.file}: {case.origin} glare, {case.strip_gain:+.1f} dB", clean_case(pack, case.row, corrector))
            for case in chosen.head(CASES_PER_SHEET).itertuples()
        ]
        write_rgb(
            path := stage.reports / f"{name}.jpg", sheet(f"{name.title()} cases: input, result, target", cases), 90
        )
        stage.log.artifact(path)


def _write(stage: Stage, name: str, table: pd.DataFrame, note: str) -> None:
    write_table(table.round(4), stage.reports / f"{name}.csv")
    with atomic(path := stage.reports / f"{name}.md") as temporary:
        temporary.write_text(f"# {name.title()}: {stage.profile}\n\n{_markdown(table)}\n{note}", encoding="utf-8")
    stage.log.artifact(path)


def _markdown(table: pd.DataFrame) -> str:
    def cell(value: object) -> str:
        if isinstance(value, float):
            return "" if pd.isna(value) else f"{value:.4f}" if 0 < value < 1 else f"{value:.2f}"
        return re.sub(r"[^\w .,-]", lambda match: f"&#{ord(match[0])};", str(value))

    return table.astype(object).map(cell).to_markdown(index=False, disable_numparse=True)
