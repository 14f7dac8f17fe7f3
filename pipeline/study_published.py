"""The paper's printed figures. They were measured on ReyeR, so they never stand in one ranking with ours."""

import pandas as pd

from pipeline.stage import Stage
from pipeline.tables import publish

_COLUMNS = ["table", "method", "psnr", "ssim", "lpips", "parameters_m", "gflop", "seconds"]
_ROWS = [
    ("II, XI", "watanabe", 34.40, 0.963, 0.026, 9.15, 147.12, 0.39),
    ("II, XI", "zhang", 36.71, 0.965, 0.015, 3.16, 132.26, 0.12),
    ("II, XI", "ibcln", 35.32, 0.966, 0.015, 21.61, 312.15, 0.90),
    ("II, XI", "specularitynet", 36.10, 0.970, 0.015, 22.84, 322.37, 0.84),
    ("II, XI", "sgr2n", 21.69, 0.878, 0.127, 21.58, 308.79, 0.85),
    ("II, XI", "exgans", 28.43, 0.899, 0.058, 49.26, 343.22, 1.02),
    ("II", "diffusion", 27.35, 0.938, 0.053),
    ("II, XI", "er2net", 37.07, 0.974, 0.012, 14.82, 146.25, 0.39),
    ("III", "large glare", 37.15, 0.970, 0.014),
    ("III", "small glare", 37.04, 0.976, 0.011),
    ("V", "full", 33.94, 0.926, 0.054),
    ("V", "no_detection", 31.96, 0.917, 0.061),
    ("V", "only_elimination", 29.22, 0.895, 0.079),
    ("V", "only_inpainting", 27.24, 0.877, 0.083),
    ("V", "plain_fusion", 30.12, 0.904, 0.064),
    ("V", "no_resblk", 30.09, 0.901, 0.060),
    ("V", "no_memory", 25.12, 0.856, 0.091),
    ("V", "no_eye_loss", 32.13, 0.912, 0.059),
    ("VIII", "memory_items_256", 35.15, 0.970, 0.017),
    ("VIII", "memory_items_400", 35.47, 0.970, 0.016),
    ("VIII", "memory_items_512", 35.62, 0.971, 0.016),
    ("VIII", "memory_items_800", 35.50, 0.971, 0.016),
    ("VIII", "memory_items_1024", 36.37, 0.972, 0.015),
    ("IX", "unet_mask", 35.85, 0.936, 0.049),
    ("X", "adversarial", 31.40, 0.906, 0.026),
]
_CAPTION = """As printed by Zou et al. (doi:10.1109/TCSVT.2024.3405576), on photographed glare from ReyeR and a GeForce
2080 Ti. Nothing here was measured by this project, and none of it can be compared with the other tables. The full model
is printed as 37.07 dB in Table II, 33.94 dB in Table V and 35.62 dB in Table VIII."""


def run(stage: Stage) -> None:
    publish(stage, "published", pd.DataFrame(dict(zip(_COLUMNS, row, strict=False)) for row in _ROWS), _CAPTION)
