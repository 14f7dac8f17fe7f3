"""Adam, or Muon on the convolution kernels with Adam on the rest."""

from collections.abc import Iterable

import torch
from torch import nn

from er2net.training.schedule import Schedule


class Muon(torch.optim.Optimizer):
    """Nesterov momentum, made orthogonal by Newton-Schulz steps and scaled to the size of Adam's updates.

    `torch.optim.Muon` takes no kernels, and computes in bfloat16, which most CPUs only emulate.
    """

    def __init__(self, kernels: Iterable[nn.Parameter], momentum: float = 0.95, weight_decay: float = 0.1) -> None:
        super().__init__(kernels, {"lr": 0.0, "momentum": momentum, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for kernel in group["params"]:
                if kernel.grad is None:
                    continue
                gradient = kernel.grad.flatten(1)
                average = self.state[kernel].setdefault("average", torch.zeros_like(gradient))
                average.lerp_(gradient, 1 - group["momentum"])
                update = _orthogonal(gradient.lerp(average, group["momentum"]))
                kernel.mul_(1 - group["lr"] * group["weight_decay"])
                kernel.sub_(update.reshape(kernel.shape), alpha=group["lr"] * 0.2 * max(update.shape) ** 0.5)


def _orthogonal(matrix: torch.Tensor) -> torch.Tensor:
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = matrix.addmm(gram.addmm(gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445)
    return matrix


class Optimizers:
    def __init__(self, model: nn.Module, schedule: Schedule) -> None:
        parameters = [p for p in model.parameters() if p.requires_grad]
        self.parts: list[torch.optim.Optimizer]
        if schedule.optimizer == "adam":
            self.parts = [torch.optim.Adam(parameters, betas=(0.9, 0.999))]
            return
        self.parts = [torch.optim.Adam([p for p in parameters if not _is_wide_kernel(p)], betas=(0.9, 0.99))]
        if kernels := [p for p in parameters if _is_wide_kernel(p)]:
            self.parts.append(Muon(kernels))

    def step(self, rate: float) -> None:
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
    return parameter.ndim == 4 and min(parameter.shape[:2]) >= 6
