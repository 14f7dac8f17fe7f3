"""Scores a model pair by pair, through the same correction that cleans users' photos."""

from collections.abc import Sequence

import cv2
import numpy as np
import pandas as pd
import torch
from tqdm import tqdm

from er2net.correction import Corrector
from er2net.data.pack import Pack
from er2net.eyes import eye_distance
from er2net.losses.pixels import above, glare_strength
from er2net.losses.settings import LossSettings
from er2net.scoring import metrics
from er2net.scoring.cases import clean_case
from er2net.scoring.settings import EvaluateSettings
from er2net.view import EYE_STRIP


def score_pairs(
    pack: Pack, rows: Sequence[int], corrector: Corrector, settings: EvaluateSettings, losses: LossSettings
) -> pd.DataFrame:
    """Two lines for each pair: `method` is `input` for the untouched picture, and `er2net` for the model's."""
    count = len(rows) if settings.lpips_pairs is None else min(len(rows), settings.lpips_pairs)
    with_lpips = {rows[i] for i in np.linspace(0, len(rows) - 1, count).round().astype(int)}
    if with_lpips:
        from er2net.scoring.lpips import Lpips

        lpips = Lpips(settings.vgg)
    lines = []
    for row in tqdm(rows, "Scoring", unit="pair", disable=None):
        case = clean_case(pack, row, corrector)
        region, target_strip = metrics.glare_region(case.input, case.target, case.eyes), case.strip(case.target)
        facts = {
            "row": row,
            **pack.table.iloc[row][["file", "person", "origin", "light"]],
            "glare_area": np.count_nonzero(region) / eye_distance(case.eyes) ** 2,
            "skin_lightness": skin_lightness(target_strip),
        }
        truth = _detection_truth(*pack.pair(row), losses)
        detected = corrector.predict(pack.pair(row)[0]).detection > 0.5
        input_strip = case.strip(case.input)
        for method, picture, strip, found in (
            ("input", case.input, input_strip, np.zeros_like(truth)),
            ("er2net", case.result, case.strip(case.result), detected),
        ):
            scores = {
                "psnr": metrics.psnr(picture, case.target),
                "ssim": metrics.ssim(picture, case.target),
                "strip_psnr": metrics.psnr(strip, target_strip),
                "strip_ssim": metrics.ssim(strip, target_strip),
                "glare_psnr": metrics.psnr(picture, case.target, region),
                "strip_psnr_to_input": metrics.psnr(strip, input_strip),
                "ber": metrics.balanced_error_rate(found, truth),
            }
            scores["lpips"] = lpips(picture, case.target) if row in with_lpips else np.nan
            scores["strip_lpips"] = lpips(strip, target_strip) if row in with_lpips else np.nan
            lines.append({**facts, "method": method, **scores})
    return pd.DataFrame(lines)


def skin_lightness(strip: np.ndarray) -> float:
    """The median CIE L* of the nose and the upper cheeks, as pictured: exposure moves it too."""
    band = strip[EYE_STRIP.height * 3 // 4 :, EYE_STRIP.width // 4 : -EYE_STRIP.width // 4]
    return float(np.median(cv2.cvtColor(band, cv2.COLOR_RGB2Lab)[..., 0]) / 2.55)


def _detection_truth(image: np.ndarray, target: np.ndarray, losses: LossSettings) -> np.ndarray:
    """T of Eq. 13, under the threshold that the model was trained with."""
    first, second = torch.from_numpy(np.stack([image, target])).permute(0, 3, 1, 2).div(255).split(1)
    return above(glare_strength(first, second, losses.difference), losses.detection_threshold)[0, 0].numpy() > 0
