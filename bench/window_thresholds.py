"""What the window models' chances are on validation scenes. The thresholds of `er2net window` come from these."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from er2net import WindowRemover
from er2net.window.estimate import from_photo, from_scenes
from er2net.window.library import read_synthesis
from pipeline.params import WindowProfile, load_any_profile

PHOTOS, SCENES = 600, 200


def main() -> None:
    parser = argparse.ArgumentParser(description=f"{__doc__} It needs the window profile's `scenes` stage.")
    parser.add_argument("--model")
    remover, params = WindowRemover.load(parser.parse_args().model, threads=1), load_any_profile("window")
    assert isinstance(params, WindowProfile)
    if not remover.single.judges:
        parser.error("this model does not judge whether a photo has a reflection")
    synthesis = read_synthesis(Path("work/window/scenes"), "val", params.synthesis)
    chances = dict[str, list[float | None]]()

    rng = np.random.default_rng(5)
    for mixture in (synthesis.tight()(rng, (256, 256)) for _ in range(PHOTOS)):
        for name, photo in (("a reflection", mixture.input), ("no reflection", mixture.target)):
            chances.setdefault(name, []).append(from_photo(remover.single, photo).presence)

    rng = np.random.default_rng(6)
    mixtures = [synthesis(rng, (192, 192)) for _ in range(SCENES)]
    for number, mixture in enumerate(mixtures):
        other = next(each for each in mixtures[number:] + mixtures if each.sources[1] not in mixture.sources)
        for name, scene in (("the right scene", mixture.scene), ("a wrong scene", other.scene)):
            chances.setdefault(name, []).append(from_scenes(remover.guided, mixture.input, [scene], 1)[1])

    quantiles = {name: pd.Series(each).quantile([0.1, 0.2, 0.5, 0.8, 0.9, 0.99, 1]) for name, each in chances.items()}
    print(pd.DataFrame(quantiles).rename_axis("quantile").to_markdown(floatfmt=".3f"))


if __name__ == "__main__":
    main()
