import cv2
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from er2net.support import blown_out, glare_support
from er2net.upsample import upsample_correction
from er2net.view import View, warp

VIEW = View("strip", 224, 96)
EYES = np.array([(63.0, 41.0), (160.0, 41.0)])


def disc(x, y, radius):
    return cv2.circle(np.zeros((96, 224), np.float32), (x, y), radius, 1, -1)


def test_only_changes_that_the_detection_confirms_are_kept():
    change = -0.2 * np.dstack([disc(60, 40, 10) + disc(160, 40, 10)] * 3) + np.float32(0.004)
    support = glare_support(change, 0.9 * disc(60, 40, 5), 97)
    assert (support[disc(60, 40, 10) > 0] == 1).all()
    assert not support[disc(60, 40, 19) == 0].any()
    assert not glare_support(change, 0.3 * disc(60, 40, 10), 97).any()


def test_an_eye_counts_as_guessed_only_when_it_was_blown_out():
    def guessed(patch, level):
        patch = np.dstack([patch] * 3)
        return blown_out(0.3 + patch * (level - 0.3), patch * (0.3 - level), EYES)

    assert guessed(disc(160, 41, 15), 1.0)
    assert guessed(disc(160, 41, 15), np.array([0.0, 0.4, 1.0]))
    assert not guessed(disc(160, 41, 15), 0.7)
    assert not guessed(disc(160, 75, 15), 1.0)


@settings(derandomize=True, deadline=None, max_examples=12)
@given(st.floats(200, 400), st.floats(-0.4, 0.4))
def test_a_sharp_reflection_goes_without_an_outline_and_the_grain_stays(distance, tilt):
    eyes = np.array([(-0.5, -0.5 * tilt), (0.5, 0.5 * tilt)]) * distance + 500
    clean = np.random.default_rng(0).normal(0.4, 0.004, (1000, 1000, 3)).astype(np.float32)
    centre, radius = eyes[0].round().astype(int).tolist(), int(distance / 5)
    glare = cv2.circle(np.zeros_like(clean), centre, radius, (0.1, 0.4, 0.2), -1)
    photo, matrix = clean + glare, VIEW.matrix(eyes, clean.shape)
    delta = upsample_correction(photo, warp(photo, matrix, VIEW.size), -warp(glare, matrix, VIEW.size), matrix)
    assert np.abs(photo + delta - clean).max() < 0.04
    inner = cv2.circle(np.zeros((1000, 1000), np.uint8), centre, radius // 2, 1, -1) > 0
    assert np.abs(photo + delta - clean)[inner].max() < 0.001
    assert not delta[cv2.circle(np.zeros((1000, 1000), np.uint8), centre, radius + 30, 1, -1) == 0].any()
