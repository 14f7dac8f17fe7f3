"""`er2net web`: a local page for retouching. Its modules need the `web` extra."""
