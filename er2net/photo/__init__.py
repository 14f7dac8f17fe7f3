"""Photos that keep their format, depth, colour space and metadata when they are edited."""

from er2net.photo.photo import Patch, Photo

__all__ = ["Patch", "Photo"]
