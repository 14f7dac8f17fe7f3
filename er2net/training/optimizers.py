"""Adam, or Muon on the convolution kernels with AdamW on the rest."""

import torch
from torch import nn

from er2net.training.schedule import Schedule


class Optimizers:
    def __init__(self, model: nn.Module, schedule: Schedule) -> None:
        parameters = [p for p in model.parameters() if p.requires_grad]
        self.kernels: list[tuple[nn.Parameter, torch.Tensor]] = []
        self.parts: list[torch.optim.Optimizer]
        if schedule.optimizer == "adam":
            self.parts = [torch.optim.Adam(parameters, betas=(0.9, 0.999))]
            return
        # Muon takes matrices, so it updates a flat view of each kernel's memory.
        self.kernels = [(p, _as_matrix(p.detach())) for p in parameters if _is_wide_kernel(p)]
        rest = [p for p in parameters if not _is_wide_kernel(p)]
        self.parts = [torch.optim.AdamW(rest, betas=(0.9, 0.99), weight_decay=0, fused=True)]
        if self.kernels:
            matrices = [matrix for _, matrix in self.kernels]
            self.parts.append(torch.optim.Muon(matrices, weight_decay=0.02, adjust_lr_fn="match_rms_adamw"))

    def step(self, rate: float) -> None:
        for kernel, matrix in self.kernels:
            matrix.grad = None if kernel.grad is None else kernel.grad.permute(0, 2, 3, 1).reshape(matrix.shape)
        for part in self.parts:
            for group in part.param_groups:
                group["lr"] = rate
            part.step()

    def state_dict(self) -> list[dict]:
        return [part.state_dict() for part in self.parts]

    def load_state_dict(self, states: list[dict]) -> None:
        for part, state in zip(self.parts, states, strict=True):
            part.load_state_dict(state)


def _is_wide_kernel(parameter: torch.Tensor) -> bool:
    return parameter.ndim == 4 and min(parameter.shape[:2]) >= 8


def _as_matrix(kernel: torch.Tensor) -> torch.Tensor:
    """A view of a channels-last kernel. It raises rather than copy, since updates to a copy would be lost."""
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)
