"""Intake of glare/clean pairs, rendered or photographed: finding, checking, aligning and packing them."""
