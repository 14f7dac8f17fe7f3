"""The total loss (Eq. 14)."""

from collections.abc import Callable

import torch

from er2net.losses import pixels
from er2net.losses.perception import Perception
from er2net.losses.settings import LossSettings
from er2net.losses.symmetry import EyeImage, flow_loss, symmetry_loss
from er2net.network.eyeflow import EyeFlowNet
from er2net.network.model import Outputs


class Objective:
    def __init__(self, settings: LossSettings) -> None:
        self.settings = settings
        self.perception = Perception(settings.vgg, settings.vgg_blocks) if settings.perception else None

    def __call__(
        self, outputs: Outputs, batch: dict[str, torch.Tensor], eyeflow: EyeFlowNet, progress: float
    ) -> dict[str, torch.Tensor]:
        """The weighted terms that apply to this network at this point of the run."""
        settings, target, terms = self.settings, batch["target"], {}
        branches = [each for each in (outputs.eliminated, outputs.inpainted) if each is not outputs.result]

        def over_pictures(loss: Callable[[torch.Tensor], torch.Tensor]) -> torch.Tensor:
            return loss(outputs.result) + settings.branches * sum(loss(each) for each in branches if each is not None)

        terms["reconstruction"] = over_pictures(
            lambda each: pixels.reconstruction_loss(each, target, settings.distance)
        )
        if perception := self.perception:
            wanted = perception.features(target)
            terms["perception"] = over_pictures(lambda each: perception.distance(each, wanted))
        strength = pixels.glare_strength(batch["input"], target, settings.difference)
        if settings.focal and outputs.detection_logits is not None:
            truth = pixels.above(strength, settings.detection_threshold)
            terms["focal"] = pixels.focal_loss(
                outputs.detection_logits, truth, settings.focal_alpha, settings.focal_gamma
            )
        if settings.weight and outputs.weight is not None:
            terms["weight"] = pixels.weight_loss(outputs.weight, pixels.above(strength, settings.strong_threshold))
        if settings.eye and progress >= settings.eye_start:
            eye_image = EyeImage(batch["points"], target.shape)
            true_eyes = eye_image.cut(target)
            flow = eyeflow(true_eyes)
            terms["eye"] = over_pictures(lambda each: symmetry_loss(eye_image.cut(each), true_eyes, flow))
            if settings.flow:
                terms["flow"] = flow_loss(flow, eye_image.points)
        return {name: getattr(settings, name) * value for name, value in terms.items()}
