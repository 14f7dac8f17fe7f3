"""How much of `single`'s change is made, by how sure it is of a reflection."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logit

from er2net import WindowRemover
from er2net.export import export_onnx
from er2net.model_header import model_metadata
from er2net.view import View
from er2net.window.estimate import POSSIBLE, SURE, UNSURE_CHANGE, from_photo
from er2net.window.models import SINGLE, Model, kind_of

VIEW, LIMIT = View("whole", 32, 32), 0.016
PHOTO = np.random.default_rng(0).integers(100, 200, (48, 64, 3), np.uint8)


def dimming(amount, chance):
    return Model(VIEW, lambda planes: [planes - np.float32(amount), np.float32([logit(chance)])], LIMIT, judges=True)


def size(estimate):
    return np.sqrt(np.square(estimate.change).mean())


@settings(derandomize=True, deadline=None)
@given(st.floats(0, 0.3), st.floats(0.001, 0.9999))
def test_the_change_is_none_limited_or_whole(amount, chance):
    found = from_photo(dimming(amount, chance), PHOTO)
    assert size(found) <= amount + 1e-6
    if chance < POSSIBLE - 1e-4 or amount < UNSURE_CHANGE[0] - 1e-4:
        assert not found.change.any() and not found.limited
    elif POSSIBLE + 1e-4 < chance < SURE - 1e-4 and amount > LIMIT + 1e-4:
        assert found.limited and size(found) == pytest.approx(LIMIT, rel=1e-3)
    elif chance > SURE + 1e-4 and amount > UNSURE_CHANGE[1]:
        assert not found.limited and size(found) == pytest.approx(amount, rel=1e-3)


def test_a_limited_change_is_reported():
    remover = WindowRemover.load(threads=1)
    absent, unsure, sure = (
        replace(remover, single=dimming(0.1, chance)).clean(PHOTO).as_json()
        for chance in (POSSIBLE / 2, (POSSIBLE + SURE) / 2, (SURE + 1) / 2)
    )
    assert (absent["status"], absent["review"], sure["status"], sure["review"]) == ("no_reflection", [], "cleaned", [])
    assert unsure["status"] == "cleaned" and "only slightly" in unsure["review"][0]


def test_without_a_judgement_only_what_every_turn_finds_is_removed():
    def upper_half(planes):
        return [planes - np.float32(0.1) * (np.arange(32) < 16)[:, None].astype(np.float32)]

    assert not from_photo(Model(VIEW, upper_half), PHOTO).change.any()
    assert size(from_photo(Model(VIEW, lambda planes: [planes - np.float32(0.1)]), PHOTO)) == pytest.approx(0.1, 1e-3)


class Halving(torch.nn.Module):
    def forward(self, planes):
        return (planes / 2,)


def test_a_stored_model_with_no_presence_output_is_always_limited(tmp_path):
    metadata = model_metadata(VIEW, kind_of(SINGLE), largest_change=LIMIT)
    export_onnx(Halving(), torch.rand(1, 3, 32, 32), tmp_path / "single.onnx", ["transmission"], metadata)
    found = from_photo(Model.load(tmp_path, SINGLE), PHOTO)
    assert size(found) == pytest.approx(LIMIT, rel=1e-3) and found.presence is None
    assert WindowRemover.load(threads=1).single.judges
