"""Boxes, balls and cylinders, and which of them each ray of a camera meets first."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

BOX, BALL, CYLINDER = range(3)
UP = np.array([0, 1, 0])
#: Of each shape's three axes, those in which it is round. In the others it ends flat.
_ROUND = np.array([[0, 0, 0], [1, 1, 1], [1, 0, 1]], bool)
_CORNERS = np.array(list(itertools.product((-1, 1), repeat=3)))


@dataclass(frozen=True)
class Solid:
    shape: int
    centre: np.ndarray
    #: Half its sides.
    size: np.ndarray
    #: Its own axes as rows.
    axes: np.ndarray
    #: An index into the scene's surfaces.
    surface: int


@dataclass(frozen=True)
class Camera:
    place: np.ndarray
    #: Right, down and ahead, as rows.
    axes: np.ndarray
    #: In pixels.
    focal: float
    size: tuple[int, int]

    @classmethod
    def aimed(cls, place: np.ndarray, at: np.ndarray, reach: float, size: tuple[int, int], roll: float = 0) -> Camera:
        """It sees `reach` to each side of `at`."""
        ahead = (at - place) / (distance := float(np.linalg.norm(at - place)))
        right = np.cross(ahead, (roll, 1, 1e-3))
        right /= np.linalg.norm(right)
        return cls(place, np.stack([right, np.cross(ahead, right), ahead]), size[0] / 2 * distance / reach, size)

    @cached_property
    def rays(self) -> np.ndarray:
        """(3, H, W), each one unit long in the direction ahead."""
        x, y = np.meshgrid(*((np.arange(side, dtype=np.float32) - (side - 1) / 2) / self.focal for side in self.size))
        return np.tensordot(self.axes.T.astype(np.float32), np.stack([x, y, np.ones_like(x)]), 1)

    def project(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The column, row and depth of (3, ...) points."""
        x, y, depth = np.tensordot(self.axes.astype(np.float32), (points.T - self.place.astype(np.float32)).T, 1)
        scale = self.focal / np.maximum(depth, 1e-4)
        return x * scale + (self.size[0] - 1) / 2, y * scale + (self.size[1] - 1) / 2, depth


def trace(camera: Camera, solids: Sequence[Solid]) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's depth, and its solid's index. Where there is none they are infinite and -1."""
    depth, index = np.full(camera.size[::-1], np.inf, np.float32), np.full(camera.size[::-1], -1)
    for number, solid in enumerate(solids):
        x, y, ahead = camera.project((solid.centre + _CORNERS * solid.size @ solid.axes).T)
        part = tuple(slice(int(max(each.min(), 0)), int(max(each.max() + 2, 0))) for each in (y, x))
        if ahead.max() > 0 and depth[part].size:
            inward = (solid.axes / solid.size[:, None]).astype(np.float32)
            start = inward @ (camera.place - solid.centre).astype(np.float32)
            entry = _entry(start, np.tensordot(inward, camera.rays[:, *part], 1), _ROUND[solid.shape])
            nearer = entry < depth[part]
            np.copyto(depth[part], entry, where=nearer)
            np.copyto(index[part], number, where=nearer)
    return depth, index


@np.errstate(divide="ignore", invalid="ignore")
def _entry(start: np.ndarray, rays: np.ndarray, is_round: np.ndarray) -> np.ndarray:
    """How far along each ray it enters the unit shape, or infinity."""
    spans = [(-start[axis] / rays[axis], np.abs(1 / rays[axis])) for axis in np.flatnonzero(~is_round)]
    if is_round.any():
        start, rays = start[is_round], rays[is_round]
        length = np.square(rays).sum(0)
        middle = -np.tensordot(start, rays, 1) / length
        spans.append((middle, np.sqrt(middle * middle - (start @ start - 1) / length)))
    enters = np.maximum.reduce([middle - half for middle, half in spans])
    leaves = np.minimum.reduce([middle + half for middle, half in spans])
    return np.where((enters < leaves) & (enters > 0), enters, np.float32(np.inf))


def facets(points: np.ndarray, index: np.ndarray, solids: Sequence[Solid]) -> tuple[np.ndarray, np.ndarray]:
    """For (3, H, W) points on the solids of `index`: their normals, and their (2, H, W) places on the surface."""
    centre, size, axes = (
        np.take(np.stack([getattr(solid, name) for solid in solids], -1).astype(np.float32), index, -1)
        for name in ("centre", "size", "axes")
    )
    is_round = np.take(_ROUND[[solid.shape for solid in solids]].T, index, -1)
    own = np.einsum("ijhw,jhw->ihw", axes, points - centre)
    unit = own / size
    outward = np.where(is_round, np.sqrt(np.square(unit * is_round).sum(0)), np.abs(unit))
    slope = unit / size * (outward == outward.max(0))
    normals = np.einsum("jihw,jhw->ihw", axes, slope)
    normals /= np.sqrt(np.square(normals).sum(0)) + 1e-9
    x, y, z = np.abs(slope)
    level = y > 2 * (x + z)
    return normals, np.stack([np.where(level, own[0], own[0] + own[2]), np.where(level, own[2], -own[1])])
