"""Tiny real networks and small settings for the tests of the method."""

from dataclasses import replace

import numpy as np
import torch
from safetensors.torch import save_file
from torchvision.models import vgg

from er2net.data.samples import Faces, FreshGlare, MaskedEyes
from er2net.eyes import typical_points
from er2net.losses.settings import LossSettings, Threshold
from er2net.network.model import ER2Net
from er2net.network.settings import DecoderSettings, NetworkSettings
from er2net.render.lights import Scenery
from er2net.render.pair import LIGHTS, RenderSettings, Subject
from er2net.study.settings import SharedTraining
from er2net.study.tasks import Data
from er2net.training.checkpoint import Checkpoint
from er2net.training.loop import fit
from er2net.training.schedule import Schedule
from er2net.view import View

VIEW = View("strip", 64, 32)
BRANCH = DecoderSettings([8, 8], [0, 1])
NETWORK = NetworkSettings(2, [8, 8, 16], [0, 1, 1], 1, BRANCH, BRANCH, BRANCH, True, 16, "convex")
LOSSES = LossSettings(
    1, 0, 1, 10, 1, 1, 0, "squared", 1, "grey", Threshold(0.7, 0.04), Threshold(0.5, 0.04), 0.25, 2, "", [1]
)
SCHEDULE = Schedule(6, "steps", 2, "muon", 0.003, 0, "linear", 1, 1, 0)
STUDY_TRAINING = SharedTraining("steps", 2, "muon", 1, 1)
RENDER = RenderSettings(0, 0, 0.2, dict.fromkeys(LIGHTS, 1))
ABLATIONS = {
    "full": {},
    "partial_fusion": {"fusion": "partial", "stem_stride": 1},
    "no_detection": {"detection": None},
    "only_elimination": {"detection": None, "inpainting": None},
    "only_inpainting": {"detection": None, "elimination": None},
    "plain_fusion": {"fusion": "plain"},
    "no_resblk": {"residual_block": False},
    "no_memory": {"memory_items": 0},
}


def network(**changes):
    torch.manual_seed(0)
    return ER2Net(replace(NETWORK, **changes), VIEW)


def subject(distance=60):
    rng, eyes = np.random.default_rng(0), np.array([(1.0, 1.0), (2.0, 1.0)]) * distance
    rgb = (rng.normal((170, 125, 100), 4, (2 * distance, 3 * distance, 3))).astype(np.uint8)
    return Subject(rgb, typical_points(eyes), eyes, None)


def scenery():
    rng = np.random.default_rng(0)
    return Scenery([rng.random((32, 64, 3), np.float32)], [rng.integers(0, 256, (40, 50, 3), np.uint8)])


def fresh_glare():
    face = subject()
    return FreshGlare(Faces(lambda _: face, [], [0]), scenery(), RENDER)


def save_vgg(path, trunk=None, config="D"):
    """A weight file in the published layout, with random values."""
    trunk = vgg.make_layers(vgg.cfgs[config]) if trunk is None else trunk
    save_file({f"features.{name}": value for name, value in trunk.state_dict().items()}, path)
    return str(path)


def study_data():
    source = fresh_glare()
    return Data(VIEW, source, 4, [], 1, source, MaskedEyes(source.faces, scenery(), RENDER))


def train(run, folder):
    """Takes a study's run through its phases, and returns the last one's history."""
    for name, (task, schedule) in run.phases.items():
        history = fit(task, schedule, Checkpoint(folder / name, ""), lambda *_: None)
    return history
