"""The terms that compare pixels (Eq. 5, 11 and 13). The paper's sums are means here, so no term grows with size."""

import torch
from torch.nn import functional

from er2net.losses.settings import Threshold

_GREY = (0.299, 0.587, 0.114)


def glare_strength(image: torch.Tensor, target: torch.Tensor, kind: str) -> torch.Tensor:
    """R of Eq. 5, as (B, 1, H, W)."""
    difference = image - target
    if kind == "largest":
        return difference.amax(1, keepdim=True)
    return (difference * difference.new_tensor(_GREY).view(3, 1, 1)).sum(1, keepdim=True)


def above(strength: torch.Tensor, threshold: Threshold) -> torch.Tensor:
    limit = (strength.amax((1, 2, 3), keepdim=True) * threshold.share).clamp(min=threshold.floor)
    return (strength > limit).float()


def reconstruction_loss(picture: torch.Tensor, target: torch.Tensor, distance: str) -> torch.Tensor:
    if distance == "squared":
        return functional.mse_loss(picture, target)
    if distance == "decibels":
        return psnr_loss(picture, target)
    error = (picture - target).flatten(1)
    root = (error.square().mean(1) + 1e-6).sqrt().mean()
    return root if distance == "root" else error.abs().mean() + root


def psnr_loss(picture: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
    """The negative PSNR. It ends at 40 dB, or the pairs that have no glare would outweigh all the others."""
    return 10 * ((picture - target).square().mean((1, 2, 3)) + 1e-4).log10().mean()


def focal_loss(logits: torch.Tensor, truth: torch.Tensor, alpha: float, gamma: float) -> torch.Tensor:
    wrong = logits * (1 - 2 * truth)
    return ((1 - alpha + truth * (2 * alpha - 1)) * wrong.sigmoid() ** gamma * functional.softplus(wrong)).mean()


def weight_loss(weight: torch.Tensor, strong: torch.Tensor) -> torch.Tensor:
    return functional.mse_loss(weight, 1 - strong)
