"""LPIPS, from its authors' package, on a VGG-16 trunk that `find_weights` supplies."""

import warnings
from importlib.resources import files

import cv2
import lpips
import numpy as np
import torch

from er2net.errors import Er2netError
from er2net.network.vgg import load_vgg

#: Larger pictures are reduced to this longer side, the size that the paper's network works at.
LONGEST_SIDE = 256
_VGG16_LAYERS = 31


class Lpips:
    def __init__(self, weights: str) -> None:
        trunk = load_vgg(weights)
        if len(trunk) != _VGG16_LAYERS:
            raise Er2netError(f"{weights}: LPIPS needs VGG-16")
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # It calls torchvision the old way.
            self.model = lpips.LPIPS(net="vgg", pretrained=False, pnet_rand=True, verbose=False)
        # torch no longer reads this old format safely, but the file is as trusted as the package's own code.
        with files(lpips).joinpath("weights/v0.1/vgg.pth").open("rb") as file:
            self.model.load_state_dict(torch.load(file, "cpu", weights_only=False), strict=False)
        for block in self.model.net.children():
            for index, layer in block.named_children():
                layer.load_state_dict(trunk[int(index)].state_dict())
        self.model.to(memory_format=torch.channels_last)

    @torch.no_grad()
    def __call__(self, picture: np.ndarray, truth: np.ndarray) -> float:
        scale = min(1.0, LONGEST_SIDE / max(picture.shape[:2]))
        reduced = (
            cv2.resize(each, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA) for each in (picture, truth)
        )
        return float(self.model(*(lpips.im2tensor(each) for each in reduced)))
