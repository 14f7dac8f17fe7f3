"""What each table says of itself. Every figure in a caption comes from the run."""

import pandas as pd

from er2net.study.settings import StudySettings
from er2net.view import View

SLICES = """The rows of `comparison`, by light, glare area, skin tone as pictured, and the colour of rendered glare. Small
slices are noisy, and few of their pairs have LPIPS."""


def caption(name: str, study: StudySettings, view: View, facts: pd.DataFrame, pairs: pd.DataFrame) -> str:
    training, scoring, with_glare = study.training, study.scoring, pairs[pairs.glare_area > 0]
    glare = " and ".join(sorted(set(with_glare.origin)))
    seconds = facts.train_seconds.dropna()
    budget = f" Training took {seconds.min():.0f} to {seconds.max():.0f} CPU seconds a row." if len(seconds) else ""
    shared = f"{training.batch_size} samples a step, {training.optimizer.title()}, a {view.width}x{view.height} view"
    scores = f"""Scores are means over the {scoring.split} pairs that have {glare} glare. Each network runs once, and its
    change is enlarged and added to the photo. `psnr` and `ssim` are of the whole picture, `strip` is the aligned eye strip,
    and `lpips` is VGG-16's on the {"eye strip" if scoring.lpips_on == "strip" else "whole picture"} of
    {with_glare.dropna(subset="lpips").row.nunique()} pairs. `difference` is in `strip_psnr`, pair by pair, from the row under
    `against`. Low and high bound 95% intervals, resampled by person."""
    if name == "comparison":
        rates = " and ".join(f"{rate:g}" for rate in study.rates.learning_rates)
        return f"""**These are re-implementations, at the small budget below, scored on {glare} glare**: they do not show
        what the published models reach. The `equal time` rows share their data and loop ({shared}), and each takes the
        better on validation of the learning rates {rates}, tried for {study.rates.probe_share:.0%} of its steps.{budget}
        That counts ER²Net's pretraining. The `long-trained` rows are the shipped model and are not in the contest:
        `shipped_clean` adds the mirrored pass, the second pass and the gating of `er2net clean`. {scores} There is one seed
        a row, so see `ablation` for the spread between seeds. Latency is the median CPU time of one pass in PyTorch on one
        thread, with the networks taking turns."""
    about = {
        "ablation": """Each `short` row changes one thing in `full`. `memory_updated` is `full` with its memory learning on
        at test time. The `long-trained` rows switch one part of the shipped model, without training.""",
        "sensitivity": """Each row sets one parameter of `full`: `focal` is λ3, `weight` λ4, `flow` λ5, `eye` λ6, and
        `threshold` t of Eq. 5.""",
        "detection": """`full` detects with its own branch. `unet_mask` has a plain U-Net in its place, which learns from the
        focal loss alone. `rber` is the percentage of glare pixels missed, `nber` that of the others marked, and `ber` their
        mean. `shipped` is long-trained.""",
    }
    return f"""{about[name]} **These are short runs** of {facts.steps["full"]} steps ({shared}).{budget} A part that does
    not help here might in a long run. {scores} `full` stands for the mean of its {1 + len(study.seeds)} seeds, whose range
    is `seed_spread`. A difference is inside the noise if its interval holds 0, or if it is within that range."""
