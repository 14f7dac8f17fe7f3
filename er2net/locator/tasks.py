"""What each network learns from, and its losses."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch.nn import functional

from er2net.eyes import LEFT_EYE, MIRROR, RIGHT_EYE, eye_distance, face_to_photo, transform
from er2net.locator.looks import SCOUT_EYE_DISTANCE, SCOUT_STRIDE, Look, cell_centres
from er2net.locator.mining import Decoy
from er2net.locator.networks import InspectorNet, ScoutNet
from er2net.locator.pool import SPRITE_EYES, Pool
from er2net.locator.pyramid import network_input
from er2net.locator.scenes import compose_scene, eyes_at, random_shape
from er2net.locator.spoil import crop_edges, spoil
from er2net.render.canvas import log_uniform
from er2net.training.loop import Batch, Task
from er2net.view import compose

Sample = dict[str, np.ndarray]
SCENE_SIDE, HEADS_TRIED = 128, 7
_CELLS = cell_centres(*np.mgrid[: SCENE_SIDE // SCOUT_STRIDE, : SCENE_SIDE // SCOUT_STRIDE])
_LENSES = np.array([(-0.8, -0.3), (0.8, 0.4)])


class _PoolTask(Task):
    """Draws samples one by one from the training pool, and validates on a fixed draw from another."""

    validation_size: int

    def __init__(self, train: Pool, val: Pool) -> None:
        super().__init__()
        self.train_pool, self.val_pool, self.examples = train, val, len(train.sprites)

    def sample(self, pool: Pool, rng: np.random.Generator) -> Sample:
        raise NotImplementedError

    def batch(self, rng: np.random.Generator, step: int, size: int) -> Batch:
        return self._draw(self.train_pool, rng, size)

    def validate(self) -> dict[str, float]:
        device = next(self.parameters()).device
        batch = self._draw(self.val_pool, np.random.default_rng(0), min(self.validation_size, 4 * self.examples))
        losses = self.losses({name: value.to(device) for name, value in batch.items()}, 1)
        return {f"val_{name}": loss.item() for name, loss in losses.items()}

    def _draw(self, pool: Pool, rng: np.random.Generator, size: int) -> Batch:
        samples = [self.sample(pool, rng) for _ in range(size)]
        arrays = {name: np.stack([sample[name] for sample in samples]) for name in samples[0]}
        arrays["pictures"] = network_input(arrays["pictures"])
        return {name: torch.from_numpy(array).float() for name, array in arrays.items()}


class ScoutTask(_PoolTask):
    validation_size, outputs, dynamic_axes = 128, ("cells",), (0, 1, 2)

    def __init__(self, train: Pool, val: Pool) -> None:
        super().__init__(train, val)
        self.network = ScoutNet()

    def sample(self, pool: Pool, rng: np.random.Generator) -> Sample:
        distances = [SCOUT_EYE_DISTANCE * log_uniform(rng, 0.88, 2.25) for _ in range(HEADS_TRIED)]
        scene, heads = compose_scene(pool, rng, (SCENE_SIDE, SCENE_SIDE), distances, tight_share=0.15)
        heat, geometry = np.zeros(_CELLS.shape[:2]), np.zeros((*_CELLS.shape[:2], 4))
        for eyes, _ in heads:
            offsets = (eyes.mean(0) - _CELLS) / SCOUT_STRIDE
            own = np.clip(2.5 - 2.5 * np.linalg.norm(offsets, axis=2), 0, 1)
            near = own > heat
            heat[near], geometry[near, :2] = own[near], offsets[near]
            geometry[near, 2:] = (eyes[1] - eyes[0]) / SCOUT_STRIDE
        return {"pictures": spoil(scene, rng, 1.5), "heat": heat, "geometry": geometry}

    def losses(self, batch: Batch, progress: float) -> dict[str, torch.Tensor]:
        cells, heat = self.network(batch["pictures"]).float().permute(0, 2, 3, 1), batch["heat"]
        # Quality focal loss: the many easy cells count for little.
        entropy = functional.binary_cross_entropy_with_logits(cells[..., 0], heat, reduction="none")
        focal = entropy * (cells[..., 0].sigmoid() - heat).abs()
        error = (cells[..., 1:] - batch["geometry"]).abs().sum(-1)
        return {"face": focal.sum() / (heat.sum() + 1), "eyes": (error * heat).sum() / (heat.sum() + 1)}


@dataclass(frozen=True)
class Drill:
    """How an inspector's crops are drawn, and what matters in them."""

    #: The deviation of the eyes given, in eye distances.
    jitter: float
    decoy_share: float
    max_reduction: float
    glasses_weight: float


CHECK_DRILL = Drill(jitter=0.14, decoy_share=0.55, max_reduction=1.8, glasses_weight=0.2)
DETAIL_DRILL = Drill(jitter=0.05, decoy_share=0.18, max_reduction=2.6, glasses_weight=1.5)


class InspectorTask(_PoolTask):
    validation_size, outputs, dynamic_axes = 1024, ("points", "logits"), (0,)

    def __init__(self, train: Pool, val: Pool, look: Look, drill: Drill, decoys: list[Decoy]) -> None:
        """`decoys` are ranked: the first are drawn most often. Validation has faces only."""
        super().__init__(train, val)
        self.network = InspectorNet(look)
        self.look, self.drill, self.decoys = look, drill, decoys

    def sample(self, pool: Pool, rng: np.random.Generator) -> Sample:
        spread = self.drill.jitter * rng.uniform(0.2, 1.2)
        guess = eyes_at(rng.normal(0, spread, 2), math.exp(rng.normal(0, 1.3 * spread)), rng.normal(0, 1.5 * spread))
        shape = random_shape(rng)
        to_face = compose(shape, face_to_photo(guess))
        if pool is self.train_pool and self.decoys and rng.random() < self.drill.decoy_share:
            decoy = self.decoys[int(len(self.decoys) * rng.random() ** 3)]
            picture, eyes, points, labels = decoy.picture, decoy.eyes, np.zeros((22, 2)), (False, False)
        else:
            sprite = pool.draw(rng)
            picture, eyes, labels = sprite.picture, SPRITE_EYES, (True, sprite.glasses)
            points = transform(sprite.points, cv2.invertAffineTransform(to_face))
            points = points[MIRROR] if shape[0, 0] < 0 else points
        to_picture = compose(face_to_photo(eyes), compose(to_face, self.look.to_face))
        crop = picture.cut(to_picture, self.look.size, cv2.BORDER_REFLECT)
        enlarged = max(1, self.look.eye_distance / eye_distance(eyes))
        crop = spoil(crop, rng, max(1, self.drill.max_reduction / enlarged))
        if rng.random() < 0.12:
            _cover_a_patch(crop, rng)
        if rng.random() < 0.16:
            crop_edges(crop, rng, transform(_LENSES, cv2.invertAffineTransform(self.look.to_face)))
        return {"pictures": crop, "points": points, "labels": np.array(labels)}

    def losses(self, batch: Batch, progress: float) -> dict[str, torch.Tensor]:
        points, logits = self.network(batch["pictures"])
        labels, is_face = batch["labels"], batch["labels"][:, 0]
        right = torch.sigmoid(logits.float() * (2 * labels - 1))
        # The floor limits the pull of the few portraits whose glasses label is wrong.
        face, glasses = -torch.log(right + 0.003).mean(0) + math.log(1.003)
        error = points - batch["points"]
        centres = torch.stack([error[:, LEFT_EYE].mean(1), error[:, RIGHT_EYE].mean(1)], 1)
        lids = torch.cat([error[:, LEFT_EYE] - centres[:, :1], error[:, RIGHT_EYE] - centres[:, 1:]], 1)

        def on_faces(errors: torch.Tensor) -> torch.Tensor:
            return (errors.abs().mean((1, 2)) * is_face).sum() / is_face.sum().clamp(min=1)

        return {
            "face": face,
            "glasses": self.drill.glasses_weight * glasses,
            "eyes": 5 * on_faces(centres),
            "lids": 10 * on_faces(lids),
            "brows": 2 * on_faces(error[:, : LEFT_EYE.start]),
        }


def _cover_a_patch(crop: np.ndarray, rng: np.random.Generator) -> None:
    """A hand, a mask, a caption: anything that hides part of a face."""
    size = np.array(crop.shape[1::-1])
    corner = rng.uniform(-0.2, 1, 2) * size
    corners = np.array([corner, corner + rng.uniform(0.1, 0.45, 2) * size], int).tolist()
    cv2.rectangle(crop, corners[0], corners[1], rng.integers(0, 256, 3).tolist(), -1)
