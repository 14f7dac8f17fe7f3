"""Any row's network as a method to score: one pass on its view, whose change is enlarged and added to the photo."""

import cv2
import numpy as np
import torch

from er2net.data.samples import Sample, as_batch
from er2net.eyes import eye_centres, transform
from er2net.network.model import ER2Net
from er2net.rivals.base import Rival
from er2net.scoring.pairs import Method
from er2net.training.loop import best_device
from er2net.view import View, compose, footprint, shift, warp

_MARGIN = 2


def one_pass(network: ER2Net | Rival, pack_view: View, remember: bool = False) -> Method:
    """With `remember` the memory goes on learning from each picture, as in the paper."""
    view, device = network.view if isinstance(network, ER2Net) else pack_view, best_device()
    network.to(device, memory_format=torch.channels_last).eval()  # type: ignore[call-overload]

    @torch.no_grad()
    def clean(row: int, image: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        matrix, found = view.matrix(eye_centres(points), image.shape), None
        seen = warp(image, matrix, view.size)
        batch = {name: x.to(device) for name, x in as_batch([Sample(seen, seen, transform(points, matrix))]).items()}
        if isinstance(network, ER2Net):
            result = (outputs := network(batch["input"])).result
            if outputs.detection_logits is not None and view == pack_view:
                found = outputs.detection_logits[0, 0].cpu().numpy() > 0
            if remember and network.inpainting:
                network.inpainting.remember(outputs.queries)
        else:
            result = network(batch["input"], batch["points"])
        change = (result.clamp(0, 1) - batch["input"])[0].permute(1, 2, 0).cpu().numpy()
        return with_change(image, change * 255, matrix), found

    return clean


def with_change(image: np.ndarray, change: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """`change` is in 8-bit levels, on the view that `matrix` cuts."""
    rows, columns = footprint(matrix, change.shape[1::-1], image.shape)
    part, result = image[rows, columns], image.copy()
    back = compose(shift(-columns.start, -rows.start), cv2.invertAffineTransform(matrix))
    padded = np.pad(change, ((_MARGIN, _MARGIN), (_MARGIN, _MARGIN), (0, 0)))  # Outside the view nothing changes.
    enlarged = warp(padded, compose(back, shift(-_MARGIN, -_MARGIN)), part.shape[1::-1])
    result[rows, columns] = cv2.add(part, enlarged, dtype=cv2.CV_8U)
    return result
