import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from er2net.window.rendered.picture import SIZE, rendered_scenes
from er2net.window.rendered.solids import BALL, BOX, CYLINDER, Camera, Solid, facets, trace

CAMERA = Camera.aimed(np.array([1.0, 2, 6]), np.zeros(3), 3, (48, 36))
#: Each is 1 on the surface of its unit shape, for (3, N) points.
GAUGES = {
    BOX: lambda points: np.abs(points).max(0),
    BALL: lambda points: np.linalg.norm(points, axis=0),
    CYLINDER: lambda points: np.maximum(np.hypot(points[0], points[2]), np.abs(points[1])),
}


def random_solid(rng, shape):
    return Solid(shape, rng.uniform(-0.7, 0.7, 3), rng.uniform(0.5, 1.2, 3), Rotation.random(rng=rng).as_matrix(), 0)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(seed=st.integers(0, 10_000), shape=st.sampled_from(list(GAUGES)))
def test_rays_end_on_the_near_surface_of_a_solid(seed, shape):
    solid = random_solid(np.random.default_rng(seed), shape)
    depth, index = trace(CAMERA, [solid])
    hit = index == 0
    assert hit.any() and np.array_equal(hit, np.isfinite(depth))
    points = CAMERA.rays * np.minimum(depth, 100) + CAMERA.place[:, None, None]
    own = solid.axes @ (points[:, hit] - solid.centre[:, None]) / solid.size[:, None]
    assert GAUGES[shape](own) == pytest.approx(1, abs=1e-3)
    normals = facets(points, index, [solid])[0]
    assert ((normals * CAMERA.rays).sum(0)[hit] < 1e-2).all()


@settings(derandomize=True, deadline=None, max_examples=20)
@given(seed=st.integers(0, 10_000))
def test_the_nearest_solid_hides_the_others(seed):
    rng = np.random.default_rng(seed)
    solids = [random_solid(rng, shape) for shape in GAUGES]
    alone, (depth, index) = np.stack([trace(CAMERA, [solid])[0] for solid in solids]), trace(CAMERA, solids)
    assert np.array_equal(depth, alone.min(0))
    assert np.array_equal(index, np.where(np.isfinite(depth), alone.argmin(0), -1))


def test_renders_are_exposed_distinct_and_repeatable():
    pictures = [each.rgb for each in rendered_scenes(6)]
    assert all(each.shape == (*SIZE[::-1], 3) and 40 < each.mean() < 215 and each.std() > 10 for each in pictures)
    assert len({each.tobytes() for each in pictures}) == 6
    assert np.array_equal(next(rendered_scenes(1)).rgb, pictures[0])
