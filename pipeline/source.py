"""The project's own files, as one archive from which a model version can be rebuilt with or without git."""

import zipfile
from pathlib import Path

PROJECT_FILES = (
    *("Makefile", ".python-version", "pyproject.toml", "requirements.lock", "README.md"),
    *("dvc.yaml", "params.yaml", ".dvcignore", ".dvc/config"),
)
_FOLDERS = ("er2net", "pipeline", "sources")


def archive_project(path: Path) -> None:
    """Of the shipped weights it holds only the locator's. The starting weights are stored beside it."""
    inside = [file for folder in _FOLDERS for file in sorted(Path(folder).rglob("*")) if file.is_file()]
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for file in (*map(Path, PROJECT_FILES), *inside):
            if "__pycache__" not in file.parts and ("weights" not in file.parts or file.name.startswith("locator")):
                archive.write(file)
