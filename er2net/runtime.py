"""ONNX Runtime sessions, and where the shipped weights live."""

from pathlib import Path

import onnxruntime

from er2net.errors import Er2netError

SHIPPED = Path(__file__).parent / "weights"


def open_session(path: Path, threads: int | None = None) -> onnxruntime.InferenceSession:
    """A float32 CPU session, which threads may share. `threads` limits the cores of one call."""
    if not path.is_file():
        raise Er2netError(f"{path}: no such model file")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or 0
    options.log_severity_level = 3
    # Idle workers would otherwise spin on the cores that decode the next photo.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    try:
        return onnxruntime.InferenceSession(path.read_bytes(), options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no base class.
        raise Er2netError(f"{path}: not a usable ONNX model ({error})") from error
