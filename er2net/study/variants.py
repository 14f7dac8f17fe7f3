"""The rows that train ER²Net, each as changes to the profile's network and losses."""

from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any

from er2net.errors import Er2netError
from er2net.losses.settings import LossSettings
from er2net.network.settings import NetworkSettings
from er2net.section import Section
from er2net.study.settings import StudySettings, Sweep


@dataclass(frozen=True)
class Variant(Section):
    network: NetworkSettings
    losses: LossSettings
    seed: int
    #: The weight of an adversarial loss on the result, which starts when the symmetry loss would.
    adversarial: float
    #: Above 0, a plain U-Net of this width supplies the mask.
    unet_width: int

    def __post_init__(self) -> None:
        self.require("seed", "adversarial", "unet_width", low=0)


def variant(name: str, study: StudySettings, network: NetworkSettings, losses: LossSettings) -> Variant:
    base = Variant(network, losses, seed=0, adversarial=0, unet_width=0)
    if name in study.own:
        return changed(base, study.own[name].changes)
    full = changed(base, study.full.changes)
    changes: dict[str, dict[str, Any]] = {
        "full": {},
        "unet_mask": {"network": {"detection": None}, "unet_width": study.unet_width},
        **{f"seed_{seed}": {"seed": seed} for seed in study.seeds},
        **{point_name(sweep, at): swept(sweep, at, full) for sweep, values in study.sweeps.items() for at in values},
        **study.ablations,
    }
    return changed(full, changes[name])


def point_name(sweep: Sweep, value: float) -> str:
    return f"{sweep}_{value:g}".replace(".", "p").replace("+", "")


def swept(sweep: Sweep, value: float, full: Variant) -> dict[str, Any]:
    if sweep == "memory_items":
        return {"network": {sweep: round(value)}}
    if sweep == "threshold":  # t of Eq. 5. A high floor would hide it.
        return {"losses": {"strong_threshold": {"share": value, "floor": full.losses.detection_threshold.floor}}}
    return {"losses": {sweep: value}}


def changed(section: Any, changes: dict[str, Any]) -> Any:
    values = {}
    for key, value in changes.items():
        if key not in (known := [field.name for field in fields(section)]):
            raise Er2netError(f"{key}: unknown key; there are {', '.join(known)}")
        inner = getattr(section, key)
        values[key] = changed(inner, value) if is_dataclass(inner) and isinstance(value, dict) else value
    return replace(section, **values)
