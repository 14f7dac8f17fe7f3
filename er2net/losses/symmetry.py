"""The eye symmetry loss and eyeFlowNet's own losses (Eq. 7-10).

A flow holds offsets, as in Eq. 7: the place p of the eye image matches p + flow(p) of its mirror image. Places run
from -1 to 1 across the eye image, so mirroring negates x.
"""

import torch
from torch.nn import functional

from er2net.eyes import LEFT_EYE, MIRROR, RIGHT_EYE

LANDMARK_WEIGHT, SMOOTHNESS_WEIGHT = 10, 1
#: The eye image in pixels, its half width and height in eye distances, and how far its middle is above the eyes.
_SHAPE, _HALF, _RISE = (48, 128), (1.12, 0.42), 0.1


def _places(like: torch.Tensor) -> torch.Tensor:
    """(1, H, W, 2): the place of each pixel of an eye image."""
    return functional.affine_grid(torch.eye(2, 3, device=like.device)[None], [1, 1, *_SHAPE], align_corners=False)


def _sample(picture: torch.Tensor, places: torch.Tensor) -> torch.Tensor:
    return functional.grid_sample(picture, places, padding_mode="border", align_corners=False)


class EyeImage:
    """Cuts the upright eyes and brows out of a batch of pictures, given their (B, 22, 2) points in pixels."""

    def __init__(self, points: torch.Tensor, shape: tuple[int, ...]) -> None:
        # As complex numbers, a similarity is one product and one sum.
        z = torch.view_as_complex(points.contiguous())
        left, right = z[:, LEFT_EYE].mean(1, keepdim=True), z[:, RIGHT_EYE].mean(1, keepdim=True)
        axis, half = right - left, points.new_tensor(_HALF)
        middle = (left + right) / 2 - 1j * _RISE * axis
        pixels = torch.view_as_complex(_places(points) * half) * axis[..., None] + middle[..., None]
        self.grid = (2 * torch.view_as_real(pixels) + 1) / points.new_tensor([shape[-1], shape[-2]]) - 1
        #: The 22 points as places in the eye image.
        self.points = torch.view_as_real((z - middle) / axis) / half

    def cut(self, picture: torch.Tensor) -> torch.Tensor:
        return _sample(picture, self.grid)


def landmark_loss(flow: torch.Tensor, points: torch.Tensor) -> torch.Tensor:
    """Eq. 8. Mirroring also swaps the left and right points."""
    offsets = _sample(flow, points[:, None])[:, :, 0].transpose(1, 2)
    mirrored = points[:, MIRROR] * points.new_tensor([-1, 1])
    return (points + offsets - mirrored).square().sum(2).mean()


def smoothness_loss(flow: torch.Tensor) -> torch.Tensor:
    """Eq. 9."""
    return flow.diff(dim=2).square().sum(1).mean() + flow.diff(dim=3).square().sum(1).mean()


def flow_loss(flow: torch.Tensor, points: torch.Tensor) -> torch.Tensor:
    """Eq. 10."""
    return LANDMARK_WEIGHT * landmark_loss(flow, points) + SMOOTHNESS_WEIGHT * smoothness_loss(flow)


def symmetry_loss(eyes: torch.Tensor, true_eyes: torch.Tensor, flow: torch.Tensor) -> torch.Tensor:
    """Eq. 7, for one predicted eye image. No gradient reaches the flow, which could otherwise hide any error."""
    places = _places(flow)
    matched = _sample(true_eyes.flip(3), places + flow.detach().permute(0, 2, 3, 1))
    x, y = (places * places.new_tensor(_HALF)).unbind(-1)
    mask = ((x.abs() - 0.5) / 0.26) ** 2 + ((y - _RISE) / 0.12) ** 2 < 1
    return ((eyes - matched).square() * mask).mean()
