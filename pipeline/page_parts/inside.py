"""What each branch makes of a face, and what the memory is read for (Figs. 13 and 14 of the paper)."""

import math
from typing import Any

import cv2
import numpy as np
import torch
from torchvision.transforms.functional import to_tensor

from er2net.network.model import ER2Net
from er2net.runtime import SHIPPED
from er2net.view import warp
from pipeline.page_parts.gallery import Gallery, embedded
from pipeline.page_parts.words import OWN

_FACES = 4


@torch.no_grad()
def inside(gallery: Gallery) -> dict[str, Any] | None:
    if not gallery.subject or not (pairs := gallery.faces(gallery.subject)[-_FACES:]):
        return None
    own, pack = gallery.work.file("train", "er2net.safetensors") if gallery.subject == OWN else None, gallery.pack
    network, faces = ER2Net.load(own or SHIPPED / "er2net.safetensors"), []
    view, memory = network.view, network.inpainting and network.inpainting.memory
    for pair in pairs:
        gallery.shown.add(row := pair.Index)
        seen = np.array(pack.pair(row)[0] if view == pack.view else pack.full_pair(row)[0])
        if view != pack.view:
            seen = warp(seen, view.matrix(gallery.eyes(row), seen.shape), view.size)
        out = network(to_tensor(seen)[None])
        found = None if out.detection_logits is None else out.detection_logits.sigmoid()
        steps = {"glare found": found, "eliminated": out.eliminated, "inpainted": out.inpainted}
        steps |= {"fusion weight": out.weight, "result": out.result}
        pictures = {"input": seen} | {name: _rgb(planes) for name, planes in steps.items() if planes is not None}
        correlation = memory.correlation(out.queries)[0].numpy() if memory else None
        faces.append({"pair": pair, "seen": seen, "correlation": correlation})
        faces[-1]["steps"] = {name: embedded(picture) for name, picture in pictures.items()}
    return {
        "row": OWN if own else "shipped_clean",
        "view": view,
        "faces": faces,
        "memory": _memory(faces) if memory else None,
    }


def _memory(faces: list[dict[str, Any]]) -> dict[str, Any]:
    """All faces share one logarithmic scale, from reading every item alike to reading a single one."""
    items = faces[0]["correlation"].shape[-1]

    def heat(values: np.ndarray) -> np.ndarray:
        share = np.log(np.maximum(values * items, 1)) / math.log(max(items, 2))
        return cv2.applyColorMap(cv2.convertScaleAbs(share, alpha=255), cv2.COLORMAP_INFERNO)[..., ::-1]

    reads = []
    for face in faces:
        correlation, seen = face["correlation"], face["seen"]
        strongest = cv2.resize(correlation.max(-1), seen.shape[1::-1], interpolation=cv2.INTER_LINEAR)
        grey = cv2.cvtColor(cv2.cvtColor(seen, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        columns = math.ceil(math.sqrt(2 * items))
        by_item = np.pad(correlation.max((0, 1)), (0, -items % columns)).reshape(-1, columns)
        reads.append(
            {
                "pair": face["pair"],
                "input": face["steps"]["input"],
                "places": embedded(cv2.addWeighted(grey, 0.35, heat(strongest), 0.75, 0)),
                "by_item": embedded(cv2.resize(heat(by_item), seen.shape[1::-1], interpolation=cv2.INTER_NEAREST)),
                "strongest": float(correlation.max()),
                "read": int((by_item > 2 / items).sum()),
            }
        )
    scale = embedded(np.ascontiguousarray(heat(np.geomspace(1 / items, 1, 256)[None].repeat(8, 0))))
    return {"size": items, "reads": reads, "scale": scale}


def _rgb(planes: torch.Tensor) -> np.ndarray:
    return planes[0].expand(3, -1, -1).clamp(0, 1).mul(255).round().byte().permute(1, 2, 0).contiguous().numpy()
