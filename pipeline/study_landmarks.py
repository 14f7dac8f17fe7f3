"""Held-out pairs, the shipped model and the shipped locator -> the table of landmark errors."""

from er2net.correction import Corrector
from er2net.data.pack import Pack
from er2net.locator import Locator
from er2net.scoring.pairs import evenly, held_out
from er2net.study.landmarks import landmark_errors, landmark_table
from pipeline.stage import Stage
from pipeline.tables import publish

_CAPTION = """The 22 brow and eye points that the shipped locator finds in the `input`, after the shipped model has
cleaned it, and on the glare-free `target`. **This detector was trained on rendered glare**, so glare moves it less than
it would another. `nme` is the mean distance to the points found on the target, and `nme_to_listed` to the pair's listed
points, in percent of the eye distance. `reduction` is how much cleaning lowers `nme`. Low and high bound 95% intervals,
resampled by person. Means are over the {split} pairs with glare whose face is found in all three pictures, and `origin`
says whether that glare is rendered or photographed."""


def run(stage: Stage) -> None:
    scoring, pack = stage.params.study.scoring, Pack(stage.work / "color_correct")
    errors = landmark_errors(
        pack, evenly(held_out(pack, scoring.split), scoring.pairs), Corrector.load(), Locator.load()
    )
    publish(stage, "landmarks", landmark_table(errors), _CAPTION.format(split=scoring.split))
