"""The result fusion module (Eq. 6), and its two alternatives. Each returns the result and its weight map."""

import torch
from torch import nn
from torch.nn import functional

from er2net.network.blocks import activation, conv

#: Eq. 6 divides by the local mean of the weight map, which is zero under strong glare. It is floored here.
FLOOR = 0.25


class WeightMap(nn.Module):
    """Three 1x1 convolutions and a sigmoid: 1 trusts elimination, 0 trusts inpainting."""

    def __init__(self, stride: int, width: int = 16) -> None:
        super().__init__()
        self.stride, last = stride, conv(width, 1, 1, gain=0.3)
        assert last.bias is not None
        nn.init.constant_(last.bias, 2)
        self.layers = nn.Sequential(conv(7, width, 1), activation(), conv(width, width, 1), activation(), last)

    def forward(self, *planes: torch.Tensor) -> torch.Tensor:
        x = torch.cat([plane[..., :: self.stride, :: self.stride] for plane in planes], 1)
        weight = self.layers(x.contiguous(memory_format=torch.channels_last)).float().sigmoid()
        return functional.interpolate(weight, scale_factor=float(self.stride), mode="bilinear")


class ConvexFusion(nn.Module):
    def __init__(self, stride: int) -> None:
        super().__init__()
        self.weight_map = WeightMap(stride)

    def forward(
        self, eliminated: torch.Tensor, inpainted: torch.Tensor, mask: torch.Tensor
    ) -> tuple[torch.Tensor, ...]:
        weight = self.weight_map(eliminated, inpainted, mask)
        return inpainted + weight * (eliminated - inpainted), weight


class PartialFusion(nn.Module):
    def __init__(self, stride: int) -> None:
        super().__init__()
        self.weight_map, self.bias = WeightMap(stride), nn.Parameter(torch.zeros(3, 1, 1))
        # It starts by passing on the inpainting where M = 0 and D = 1, and the picture where M = 1 and D = 0.
        self.kernel = nn.Parameter(_mixing_kernel(1 + FLOOR, FLOOR))

    def forward(
        self, eliminated: torch.Tensor, inpainted: torch.Tensor, mask: torch.Tensor
    ) -> tuple[torch.Tensor, ...]:
        weight = self.weight_map(eliminated, inpainted, mask)
        return self.fuse(eliminated, inpainted, mask, weight), weight

    def fuse(
        self, eliminated: torch.Tensor, inpainted: torch.Tensor, mask: torch.Tensor, weight: torch.Tensor
    ) -> torch.Tensor:
        reliable = torch.cat([eliminated * weight, inpainted * (mask - weight)], 1)
        local_mean = functional.avg_pool2d(weight, 3, 1, 1, count_include_pad=False)
        return _mix(reliable, self.kernel) / local_mean.clamp(min=FLOOR) + self.bias


class PlainFusion(nn.Module):
    def __init__(self, stride: int) -> None:
        super().__init__()
        self.kernel, self.bias = nn.Parameter(_mixing_kernel(0.5, 0.5)), nn.Parameter(torch.zeros(3, 1, 1))

    def forward(
        self, eliminated: torch.Tensor, inpainted: torch.Tensor, mask: torch.Tensor
    ) -> tuple[torch.Tensor, None]:
        return _mix(torch.cat([eliminated, inpainted], 1), self.kernel) + self.bias, None


def _mixing_kernel(first: float, second: float) -> torch.Tensor:
    return functional.pad(torch.cat([first * torch.eye(3), second * torch.eye(3)], 1)[..., None, None], (1, 1, 1, 1))


def _mix(pictures: torch.Tensor, kernel: torch.Tensor) -> torch.Tensor:
    with torch.autocast(pictures.device.type, enabled=False):  # Half precision cannot hold 256 levels exactly.
        return functional.conv2d(pictures, kernel, padding=1)


FUSIONS = {"partial": PartialFusion, "convex": ConvexFusion, "plain": PlainFusion}
