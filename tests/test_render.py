from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from er2net.data.samples import Sample
from er2net.eyes import eye_centres
from er2net.render.canvas import Canvas
from er2net.render.lenses import fit_lenses, grown, invent_lenses
from er2net.render.lights import HELD_OUT
from er2net.render.pair import LIGHTS, render_pair
from er2net.render.reflection import reflect
from tests import tiny

SUBJECT, SCENERY = tiny.subject(), tiny.scenery()
CANVAS = Canvas(SUBJECT.rgb.shape[:2], SUBJECT.irises)
seeded = settings(derandomize=True, deadline=None, max_examples=40)
seeds = st.integers(0, 2**32)


@seeded
@given(seeds, st.sampled_from(LIGHTS))
def test_reflections_are_finite_and_stop_at_the_lens(seed, light):
    rng = np.random.default_rng(seed)
    lenses = invent_lenses(rng)
    glare = reflect(rng, CANVAS, lenses, light, "green", SCENERY)
    assert np.isfinite(glare).all()
    assert not glare[CANVAS.mask(list(grown(lenses, 0.06))) == 0].any()


@seeded
@given(seeds, st.integers(8, 150))
def test_a_seed_fixes_the_pair_and_the_face_is_left_alone(seed, distance):
    subject = tiny.subject(distance)
    first, second = (render_pair(np.random.default_rng(seed), subject, SCENERY, tiny.RENDER) for _ in range(2))
    assert first.input.shape == first.target.shape == subject.rgb.shape
    assert np.array_equal(first.input, second.input) and np.array_equal(first.target, second.target)
    assert np.array_equal(subject.rgb, tiny.subject(distance).rgb)


@pytest.mark.parametrize("light", LIGHTS)
def test_each_light_brightens_the_picture_and_is_recorded(light):
    render = replace(tiny.RENDER, lights={"ring": 1e-9, light: 1})
    pairs = [render_pair(np.random.default_rng(seed), SUBJECT, SCENERY, render) for seed in range(6)]
    assert {pair.light for pair in pairs} == {light}
    assert max(pair.area for pair in pairs) > 0
    assert sum(pair.input.mean() - pair.target.mean() for pair in pairs) > 0


def test_glare_free_pairs_are_identical_and_training_never_sees_held_out_lights():
    pair = render_pair(np.random.default_rng(0), SUBJECT, SCENERY, replace(tiny.RENDER, clean_share=1))
    assert pair.light == "none" and pair.glasses and np.array_equal(pair.input, pair.target)
    assert set(tiny.RENDER.for_split("test").lights) - set(tiny.fresh_glare().settings.lights) == set(HELD_OUT)


def test_lens_outlines_are_found_from_a_frame():
    lenses = invent_lenses(np.random.default_rng(3))
    rim = CANVAS.mask([], [(np.vstack([lens, lens[:1]]), 0.025) for lens in lenses])
    found = fit_lenses((SUBJECT.rgb * (1 - rim[..., None])).astype(np.uint8), SUBJECT.irises)
    true, fitted = CANVAS.mask(list(lenses)), CANVAS.mask(list(found))
    assert np.minimum(true, fitted).sum() / np.maximum(true, fitted).sum() > 0.8


def test_mirroring_keeps_points_on_their_pixels_and_the_left_eye_first():
    picture = cv2.circle(np.zeros((120, 200, 3), np.uint8), (60, 60), 0, (255, 255, 255))
    mirrored = Sample(picture, picture, SUBJECT.points).mirrored()
    x, y = eye_centres(mirrored.points)[1].round().astype(int)
    assert mirrored.input[y, x, 0] == 255
