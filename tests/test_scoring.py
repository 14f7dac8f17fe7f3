import lpips
import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage import data
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from er2net.scoring import metrics
from er2net.scoring.lpips import Lpips
from er2net.scoring.summary import SCORES, harm, slices, summary
from tests import tiny

TRUTH = np.ascontiguousarray(data.astronaut()[70:134, 180:276])


def noisy(seed, spread):
    return np.clip(TRUTH + np.random.default_rng(seed).normal(3, spread, TRUTH.shape), 0, 255).astype(np.uint8)


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.integers(0, 999), st.floats(1, 60))
def test_psnr_and_ssim_agree_with_scikit_image(seed, spread):
    picture, region = noisy(seed, spread), TRUTH[..., 0] > 150
    assert metrics.psnr(picture, TRUTH) == pytest.approx(peak_signal_noise_ratio(TRUTH, picture))
    assert metrics.psnr(picture, TRUTH, region) == pytest.approx(
        peak_signal_noise_ratio(TRUTH[region], picture[region])
    )
    expected = structural_similarity(picture, TRUTH, channel_axis=2, gaussian_weights=True, use_sample_covariance=False)
    assert metrics.ssim(picture, TRUTH) == pytest.approx(expected, abs=1e-4)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_lpips_agrees_with_its_package_on_the_same_trunk(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", "1")
        reference = lpips.LPIPS(net="vgg", pnet_rand=True, verbose=False)
    trunk = torch.nn.Sequential(*(layer for block in reference.net.children() for layer in block))
    picture = noisy(0, 20)
    tensors = (torch.from_numpy(each).permute(2, 0, 1)[None] / 255 for each in (picture, TRUTH))
    expected = reference(*tensors, normalize=True).item()
    assert Lpips(tiny.save_vgg(tmp_path / "vgg.safetensors", trunk))(picture, TRUTH) == pytest.approx(expected, 1e-3)


def test_balanced_error_rate_by_hand():
    found, truth = np.array([1, 0, 1, 0, 0, 0], bool), np.array([1, 1, 0, 0, 0, 0], bool)
    assert metrics.error_rates(found, truth) == {"ber": 37.5, "rber": 50, "nber": 25}


def test_tables_keep_origins_and_glare_free_pairs_apart():
    cases = [
        ("rendered", 0.1, 20, 26),
        ("rendered", 0.3, 30, 28),
        ("photographed", 0.1, 25, 26),
        ("rendered", 0, 100, 47),
    ]
    pairs = pd.DataFrame(
        dict.fromkeys(SCORES, 1.0)
        | {"row": row, "person": "a", "origin": origin, "light": "ring", "glare_area": area, "skin_lightness": 30}
        | {"method": method, "strip_psnr": score, "strip_psnr_to_input": score}
        for row, (origin, area, *scores) in enumerate(cases)
        for method, score in zip(("input", "er2net"), scores, strict=True)
    )
    ours = summary(pairs).query("method == 'er2net'")[["origin", "pairs", "strip_gain", "made_worse"]]
    assert ours.values.tolist() == [["rendered", 2, 2, 1], ["photographed", 1, 1, 0]]
    assert harm(pairs).values.tolist() == [["rendered", 1, 0, 47]]
    large = slices(pairs).query("value == 'large' and method == 'er2net'")
    assert large[["slice", "pairs", "strip_gain"]].values.tolist() == [["glare area", 1, -2]]


def test_the_glare_region_holds_the_glare_and_not_the_noise_of_two_exposures():
    image, target = np.random.default_rng(0).normal(100, 4, (2, 400, 600, 3)).astype(np.uint8)
    image[190:220, 200:240, 2] += 40
    image[:20] += 40
    region = metrics.glare_region(image, target, np.array([(200.0, 200), (400, 200)]))
    assert region[190:220, 200:240].mean() > 0.99
    assert region.sum() == region[187:223, 197:243].sum()
