import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from er2net.data.samples import draw_batch
from er2net.errors import Er2netError
from er2net.eyes import typical_points
from er2net.losses import pixels, symmetry
from er2net.losses.objective import Objective
from er2net.losses.perception import Perception
from er2net.losses.settings import Threshold
from er2net.network.eyeflow import EyeFlowNet
from tests import tiny

NO_FLOW = torch.zeros(1, 2, 48, 128)


def row(*values):
    return torch.tensor(values, dtype=torch.float32).view(1, 1, 1, -1)


def face(*eyes):
    return torch.tensor(typical_points(np.array(eyes, float)), dtype=torch.float32)[None]


def test_thresholds_are_per_picture_and_have_a_floor():
    strength = torch.cat([row(0.1, 0.6, 1.0), row(0.0, 0.1, 0.15), row(0.0, 0.01, 0.02)])
    assert pixels.above(strength, Threshold(0.7, 0.04)).flatten(1).tolist() == [[0, 0, 1], [0, 0, 1], [0, 0, 0]]


def test_blue_glare_counts_in_full_only_under_the_largest_channel():
    blue = torch.tensor([0.0, 0.0, 1.0]).view(1, 3, 1, 1)
    assert pixels.glare_strength(blue, 0 * blue, "grey").item() == pytest.approx(0.114)
    assert pixels.glare_strength(blue, 0 * blue, "largest").item() == 1


def test_weight_loss_wants_zero_under_strong_glare_and_one_elsewhere():
    assert pixels.weight_loss(row(0.2, 0.7), row(1, 0)).item() == pytest.approx((0.2**2 + 0.3**2) / 2)


def test_focal_loss_by_hand():
    expected = (-0.25 * 0.2**2 * math.log(0.8) - 0.75 * 0.4**2 * math.log(0.6)) / 2
    assert pixels.focal_loss(row(0.8, 0.4).logit(), row(1, 0), 0.25, 2).item() == pytest.approx(expected)


def test_reconstruction_loss_by_hand():
    assert pixels.reconstruction_loss(row(0.3, -0.4), row(0, 0), "squared").item() == pytest.approx(0.125)
    assert pixels.reconstruction_loss(row(0.3, -0.4), row(0, 0), "robust").item() == pytest.approx(
        0.35 + 0.125**0.5, 1e-4
    )


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.floats(0, 99), st.floats(0, 99), st.floats(15, 90), st.floats(-40, 40))
def test_a_symmetric_face_needs_no_flow_wherever_it_lies(x, y, dx, dy):
    eye_image = symmetry.EyeImage(face((x, y), (x + dx, y + dy)), (1, 3, 100, 200))
    assert symmetry.flow_loss(NO_FLOW, eye_image.points).item() < 1e-8


def test_the_eye_image_and_its_points_agree():
    points = face((30, 40), (70, 55))
    y, x = torch.meshgrid(torch.arange(90.0), torch.arange(120.0), indexing="ij")
    eye_image = symmetry.EyeImage(points, (1, 2, 90, 120))
    seen = torch.nn.functional.grid_sample(
        eye_image.cut(torch.stack([x, y])[None]), eye_image.points[:, None], align_corners=False
    )
    torch.testing.assert_close(seen[0, :, 0].T, points[0], atol=0.01, rtol=0)


def test_a_shifted_face_has_a_known_flow_under_which_both_losses_vanish():
    # Moved right by 4 of 128 pixels, the face lies 8 pixels to the right of its mirror image.
    points = symmetry.EyeImage(face((30, 40), (70, 40)), (1, 3, 90, 120)).points + torch.tensor([4 / 64, 0])
    half = torch.rand(1, 3, 48, 64, generator=torch.Generator().manual_seed(0))
    eyes, flow = torch.cat([half, half.flip(3)], 3).roll(4, 3), NO_FLOW + torch.tensor([-8 / 64, 0]).view(2, 1, 1)
    assert symmetry.landmark_loss(NO_FLOW, points).item() == pytest.approx((8 / 64) ** 2)
    assert symmetry.landmark_loss(flow, points).item() < 1e-10
    assert symmetry.symmetry_loss(eyes, eyes, flow).item() < 1e-10 < 1e-3 < symmetry.symmetry_loss(eyes, eyes, NO_FLOW)


def test_smoothness_by_hand():
    ramp = torch.arange(128.0).expand(1, 2, 48, 128) * torch.tensor([0.1, 0.2]).view(2, 1, 1)
    assert symmetry.smoothness_loss(ramp).item() == pytest.approx(0.05)


@pytest.mark.parametrize(("config", "last_layer"), [("D", 15), ("E", 17)])
def test_perception_compares_the_end_of_each_block(config, last_layer, tmp_path):
    perception = Perception(tiny.save_vgg(tmp_path / "vgg.safetensors", config=config), [0, 0, 2])
    first, second = torch.rand(2, 1, 3, 16, 16)
    spread = torch.tensor([0.229, 0.224, 0.225]).view(3, 1, 1)
    mean = torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1)
    seen = [perception.trunk[: last_layer + 1]((each - mean) / spread) for each in (first, second)]
    torch.testing.assert_close(
        perception.distance(first, perception.features(second)), 2 * (seen[0] - seen[1]).abs().mean()
    )


def test_missing_or_foreign_trunk_is_an_error(tmp_path):
    with pytest.raises(Er2netError, match="no such weight file"):
        Perception(str(tmp_path / "gone.safetensors"), [1])
    EyeFlowNet().save(tmp_path / "flow.safetensors")
    with pytest.raises(Er2netError, match="not the weights of VGG"):
        Perception(str(tmp_path / "flow.safetensors"), [1])


def test_total_has_six_weighted_terms_and_only_its_own_trains_the_flow(tmp_path):
    losses = replace(tiny.LOSSES, perception=0.01, eye_start=0.5, vgg=tiny.save_vgg(tmp_path / "vgg.safetensors"))
    batch, flow = draw_batch(np.random.default_rng(0), tiny.fresh_glare(), tiny.VIEW, 2), EyeFlowNet()
    outputs = tiny.network()(batch["input"])
    terms = Objective(losses)(outputs, batch, flow, 0.5)
    assert set(terms) == {"reconstruction", "perception", "focal", "weight", "flow", "eye"}
    pictures = outputs.result, outputs.eliminated, outputs.inpainted
    torch.testing.assert_close(
        terms["reconstruction"], sum((each - batch["target"]).square().mean() for each in pictures)
    )
    assert Objective(replace(losses, weight=1))(outputs, batch, flow, 0.5)["weight"] * 10 == terms["weight"]
    assert "eye" not in Objective(losses)(outputs, batch, flow, 0.49)
    sum(value for name, value in terms.items() if name != "flow").backward(retain_graph=True)
    assert all(value.grad is None for value in flow.parameters())
    terms["flow"].backward()
    assert all(value.grad.any() for value in flow.parameters())
