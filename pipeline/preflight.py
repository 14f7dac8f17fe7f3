"""Checks that take a moment, made before work that takes hours. None imports torch."""

from dataclasses import asdict
from pathlib import Path

from er2net.data.folders import find_pictures
from er2net.errors import Er2netError
from er2net.pretrained import find_weights
from er2net.weights_header import read_settings
from pipeline.given import start_weights
from pipeline.params import Profile


def check_folders(profile: str, params: Profile, folders: dict[str, Path]) -> None:
    check_places(profile, params, folders)
    for kind, folder in folders.items():
        if kind == "captures":
            from er2net.captures.preflight import check_captures

            check_captures(folder, params.landmarks)
        else:
            find_pictures(kind, folder)


def check_places(profile: str, params: Profile, folders: dict[str, Path]) -> None:
    """Whatever the folders hold."""
    taken = (*params.folders.required, *params.folders.optional)
    for kind in folders:
        if kind not in taken:
            raise Er2netError(
                f"The {profile} profile takes no {kind.upper()} folder. Name one that does, such as "
                f"PROFILE={'captures' if kind == 'captures' else 'open'}."
            )
    for kind in params.folders.required:
        if kind not in folders:
            raise Er2netError(f"The {profile} profile needs {kind.upper()}=dir")
    for kind, folder in folders.items():
        if not folder.is_dir():
            raise Er2netError(f"{kind.upper()}={folder}: {'not a folder' if folder.exists() else 'no such folder'}")
        for own in (Path("work", profile), Path("reports", profile)):
            if folder.resolve().is_relative_to(own.resolve()) or own.resolve().is_relative_to(folder.resolve()):
                raise Er2netError(f"{kind.upper()}={folder} overlaps {own}, which stages overwrite. Keep them apart.")


def check_weights(profile: str, params: Profile) -> None:
    if start := start_weights(profile, params):
        if not start.is_file():
            raise Er2netError(f"train.start_from: no such weight file: {start}")
        if read_settings(start, "ER2Net") != {"network": asdict(params.network), "view": asdict(params.view)}:
            raise Er2netError(f"train.start_from: {start} has another network or view. Match them, or set it to null.")
    if params.train.losses.perception > 0:
        find_weights(params.train.losses.vgg)
    if params.evaluate.lpips_pairs != 0:
        find_weights(params.evaluate.vgg)
