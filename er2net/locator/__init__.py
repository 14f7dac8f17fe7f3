"""The eye locator. Finding faces needs only ONNX Runtime; `er2net.locator.training` needs torch."""

from er2net.locator.finder import Face, Locator, largest

__all__ = ["Face", "Locator", "largest"]
