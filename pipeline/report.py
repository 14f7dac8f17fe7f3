"""Scores -> tables, and sheets of typical and worst cases."""

from er2net.correction import Corrector
from er2net.data.pack import Pack
from er2net.data.tables import load_frame
from er2net.files import write_rgb
from er2net.scoring.cases import clean_case, sheet
from er2net.scoring.summary import harm, slices, summary, with_gains
from pipeline.shown import may_show
from pipeline.stage import Stage
from pipeline.tables import markdown, publish

CASES_PER_SHEET = 8
NOTE = """
`origin` says whether the glare is rendered or photographed, and `input` is the untouched picture. Scores are means over
the held-out pairs that have glare. `strip` is the aligned eye strip, and `glare` the pixels that glare raised by more
than 10 levels there. Eye points are the listed ones, so the locator plays no part.
PSNR is in dB, and the detection's balanced error rate (BER) in percent. LPIPS uses VGG-16, on
`lpips_pairs` of the pairs, at 256 pixels or fewer. `made_worse` counts pairs that lost more than 0.1 dB on the strip.
Low and high bound the 95% interval of the gain there, resampled by person.
"""
LEAK = """
**Some pairs name no person, so a leak between splits cannot be ruled out**, and the challenger waits to be promoted by
hand. Name the people in `captures.csv`, by subfolder or by `validate.person_pattern`.
"""


def run(stage: Stage) -> None:
    pack, pairs = Pack(stage.work / "color_correct"), load_frame(stage.work / "evaluate" / "pairs.json")
    harmed = f"\n## Pairs without glare\n\n{markdown(harm(pairs))}\n"
    publish(stage, "summary", summary(pairs), NOTE + leak_warning(pack), harmed)
    publish(stage, "slices", slices(pairs), "Skin tone is the lightness as pictured. `summary` explains the rest.")

    ranked = with_gains(pairs).query("method != 'input'").sort_values("strip_gain", kind="stable")
    ranked = ranked[ranked.row.map(may_show(pack, stage.profile))]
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


def leak_warning(pack: Pack) -> str:
    return LEAK if ((pack.table.origin == "photographed") & ~pack.table.person_known).any() else ""
