"""Finds weights that others trained. They are used for losses and scores, and never shipped."""

from pathlib import Path

from huggingface_hub import hf_hub_download, try_to_load_from_cache

from er2net.errors import Er2netError

_FILE = "model.safetensors"


def find_weights(name: str) -> Path:
    """A `.safetensors` path, or a Hugging Face model, which is downloaded once and then works offline."""
    if name.endswith(".safetensors"):
        if not Path(name).is_file():
            raise Er2netError(f"{name}: no such weight file")
        return Path(name)
    try:
        cached = try_to_load_from_cache(name, _FILE)
        return Path(cached if isinstance(cached, str) else hf_hub_download(name, _FILE))
    except (OSError, ValueError) as error:
        raise Er2netError(
            f"{name}: the weights could not be downloaded ({type(error).__name__}). "
            "Connect once, or name a local .safetensors file in params.yaml."
        ) from error
