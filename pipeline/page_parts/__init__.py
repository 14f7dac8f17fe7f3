"""The parts of `reports/<profile>/index.html`. They hand plain text and numbers to the templates, which escape them."""
