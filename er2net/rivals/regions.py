"""Parts of the face, drawn from its eye points, for the rivals that need labels or a hole."""

import torch

from er2net.eyes import LEFT_EYE, RIGHT_EYE

#: Elsewhere, behind a lens, and an eye.
REGIONS = 3


def face_regions(points: torch.Tensor, shape: tuple[int, ...], cell: int = 1) -> torch.Tensor:
    """(B, H / cell, W / cell): the number of each place's region."""
    z = torch.view_as_complex(points.float().contiguous())
    left, right = (z[:, eye].mean(1)[:, None, None] for eye in (LEFT_EYE, RIGHT_EYE))
    rows, columns = ((torch.arange(side // cell, device=z.device) + 0.5) * cell - 0.5 for side in shape[-2:])
    face = (columns + 1j * rows[:, None] - (left + right) / 2) / (right - left)
    x, y = face.real.abs() - 0.5, face.imag
    lens = ((x - 0.04).abs() < 0.48) & ((y - 0.08).abs() < 0.38)
    return lens.long() + ((x / 0.24) ** 2 + (y / 0.1) ** 2 < 1)
