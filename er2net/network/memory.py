"""The inpainting branch's memory of prototypical features (Eq. 1-4)."""

import torch
from torch import distributed, nn
from torch.nn import functional


class Memory(nn.Module):
    """Reading never changes it, so a result does not depend on the photos before it."""

    items: torch.Tensor

    def __init__(self, items: int, width: int) -> None:
        super().__init__()
        self.register_buffer("items", functional.normalize(torch.randn(items, width)))

    def correlation(self, features: torch.Tensor) -> torch.Tensor:
        """Eq. 1: (B, C, H, W) to (B, H, W, items)."""
        return (features.permute(0, 2, 3, 1) @ self.items.T).softmax(-1)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        """Eq. 2."""
        return (self.correlation(features) @ self.items).permute(0, 3, 1, 2)

    @torch.no_grad()
    def update(self, features: torch.Tensor) -> None:
        """Eq. 3 and 4: each query moves the one item that it matches best. Every rank's queries count."""
        features = features.float()
        weights, nearest = self.correlation(features).flatten(0, 2).max(1)
        queries = features.permute(0, 2, 3, 1).flatten(0, 2)
        together = distributed.is_initialized()
        start = torch.zeros_like(self.items) if together and distributed.get_rank() else self.items
        moved = start.index_add(0, nearest, weights[:, None] * queries)
        if together:
            distributed.all_reduce(moved)
        self.items.copy_(functional.normalize(moved))
