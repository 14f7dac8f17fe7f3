"""The eye locator: trained on the portraits, or a copy of the shipped one."""

import shutil

from er2net.locator.looks import FILES
from er2net.runtime import SHIPPED
from pipeline.stage import Stage


def run(stage: Stage) -> None:
    if settings := stage.params.train_locator.training:
        # These take seconds to import, and copying needs neither.
        from er2net.data.portraits import Library
        from er2net.locator.training import train_locator

        checkpoints = stage.work / "checkpoints" / stage.name
        train_locator(Library(stage.work / "portraits"), settings, stage.out, checkpoints, stage.log.metrics)
        for name in FILES:
            stage.log.artifact(stage.out / name)
    else:
        for name in FILES:
            shutil.copyfile(SHIPPED / name, stage.out / name)
