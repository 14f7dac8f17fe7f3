from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from er2net.data.samples import draw_batch
from er2net.errors import Er2netError
from er2net.losses.adversarial import Critic
from er2net.rivals.base import build_rival
from er2net.rivals.regions import face_regions
from er2net.rivals.zhang import exclusion_loss
from er2net.study.models import load_model, save_rival
from er2net.study.runs import rival_starter
from pipeline.params import load_profile
from tests import tiny

PARAMS = Path(__file__).parents[1] / "params.yaml"
REDUCED, PUBLISHED = (load_profile(name, PARAMS).study.rivals for name in ("open", "paper"))


@pytest.fixture(scope="module")
def vgg(tmp_path_factory):
    return tiny.save_vgg(tmp_path_factory.mktemp("vgg") / "vgg.safetensors")


@pytest.fixture(scope="module")
def batch():
    return draw_batch(np.random.default_rng(0), tiny.fresh_glare(), tiny.VIEW, 2)


@pytest.mark.parametrize("name", REDUCED)
@pytest.mark.parametrize("sizes", [REDUCED, PUBLISHED], ids=["reduced", "published"])
def test_every_rival_learns_from_its_losses_and_is_restored_exactly(tmp_path, vgg, batch, name, sizes):
    settings = replace(sizes[name], length=2, width=32 if name == "sgr2n" else 8)  # Its attention is an eighth as wide.
    if sizes is PUBLISHED:
        settings = replace(settings, losses={term: weight or 1 for term, weight in settings.losses.items()})
    run = rival_starter(name, settings, vgg, tiny.STUDY_TRAINING, tiny.study_data())(1, 0.003)
    before = {key: value.clone() for key, value in run.task.named_parameters()}
    history = tiny.train(run, tmp_path)
    assert history[-1]["skipped_steps"] == 0
    assert {term for term, weight in settings.losses.items() if weight} <= set(history[-1])
    still = {key for key, value in run.task.named_parameters() if value.ndim > 1 and torch.equal(value, before[key])}
    # IBCLN's smaller outputs serve its perceptual loss alone.
    assert not {key for key in still if ".sides." not in key or (sizes is PUBLISHED and ".clean." in key)}

    save_rival(tmp_path, run.network, name, vgg)
    result = run.network(batch["input"], batch["points"])
    assert result.shape == batch["input"].shape
    assert torch.allclose(load_model(tmp_path)(batch["input"], batch["points"]), result, atol=1e-5)


@pytest.mark.parametrize("name", REDUCED)
def test_a_reduced_rival_starts_near_the_untouched_input(vgg, batch, name):
    torch.manual_seed(0)
    result = build_rival(name, REDUCED[name], vgg)(batch["input"], batch["points"])
    assert (result - batch["input"]).abs().mean() < 0.03


@pytest.mark.parametrize(
    ("name", "millions"),
    [
        ("watanabe", 9.15),
        ("zhang", 0.39),
        ("ibcln", 21.61),
        ("specularitynet", 7.07),
        ("sgr2n", 21.58),
        ("exgans", 8.70),
        ("diffusion", 55.4),
        ("nafnet", 17.11),
    ],
)
def test_the_paper_profile_has_the_sizes_of_the_sources(name, millions):
    with torch.device("meta"):
        network = build_rival(name, PUBLISHED[name], "")
    assert sum(value.numel() for value in network.parameters()) / 1e6 == pytest.approx(millions, rel=0.04)


@pytest.mark.parametrize("kind", ["log", "squares", "relativistic"])
def test_each_adversarial_loss_reaches_only_its_own_network(kind):
    critic, fake = Critic(3, 4, kind), torch.rand(2, 3, 32, 32, requires_grad=True)
    fooling, own = critic(torch.rand(2, 3, 32, 32), fake)
    fooling.backward()
    assert fake.grad.any()
    assert all(value.grad is None for value in critic.parameters())
    fake.grad = None
    own.backward()
    assert fake.grad is None
    assert all(value.grad is not None for value in critic.parameters())


def test_exclusion_punishes_shared_edges_only():
    edge = torch.zeros(1, 3, 32, 32)
    edge[..., 8:] = 0.5
    assert exclusion_loss(edge, edge) > 20 * exclusion_loss(edge, edge.flip(3))


def test_regions_follow_the_eyes():
    face = tiny.subject()
    regions = face_regions(torch.tensor(face.points)[None], (120, 180))[0]
    assert [regions[y, x] for x, y in ((60, 60), (120, 60), (60, 80), (90, 60), (60, 110))] == [2, 2, 1, 0, 0]


def test_exgans_as_published_cannot_see_into_its_holes(batch):
    network, image = build_rival("exgans", replace(PUBLISHED["exgans"], width=8), ""), batch["input"]
    hole = (face_regions(batch["points"], image.shape) > 0)[:, None].expand_as(image)
    seen = []
    network.down.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0][:, :3]))
    assert torch.equal(network(image, batch["points"])[~hole], image[~hole])
    assert seen[0][hole].unique().tolist() == [-2]


@pytest.mark.parametrize(
    ("change", "expected"), [({"blocks": [1, 2]}, "blocks needs 1 entries"), ({"losses": {"l2": 1}}, "each of squared")]
)
def test_settings_that_do_not_suit_a_rival_are_named(tmp_path, change, expected):
    start = rival_starter(
        "watanabe", replace(REDUCED["watanabe"], **change), "", tiny.STUDY_TRAINING, tiny.study_data()
    )
    with pytest.raises(Er2netError, match=expected):
        tiny.train(start(1, 0.003), tmp_path)
