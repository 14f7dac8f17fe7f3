"""How long and how fast a network learns."""

from dataclasses import dataclass
from typing import Literal

from er2net.section import Section


@dataclass(frozen=True)
class Schedule(Section):
    length: float
    unit: Literal["steps", "epochs"]
    batch_size: int
    optimizer: Literal["adam", "muon"]
    learning_rate: float
    final_learning_rate: float
    #: `step` multiplies the rate by `decay_factor` every `decay_every` units. `linear` ignores those two.
    decay: Literal["linear", "step"]
    decay_factor: float
    decay_every: float
    seed: int

    def __post_init__(self) -> None:
        self.require("length", "learning_rate", "final_learning_rate", "seed", low=0)
        self.require("batch_size", low=1)
        self.require("decay_factor", "decay_every", low=1e-6)

    def steps(self, examples: int) -> int:
        """The run's length, for a training set of that many examples."""
        per_unit = 1 if self.unit == "steps" else max(1, examples // self.batch_size)
        return round(self.length * per_unit)

    def rate(self, step: int, steps: int) -> float:
        if self.decay == "step":
            drops = int(step * self.length / steps / self.decay_every)
            return max(self.final_learning_rate, self.learning_rate * self.decay_factor**drops)
        warm_up = min(1.0, (step + 1) / min(100, 1 + steps / 10))
        return warm_up * (self.learning_rate + (self.final_learning_rate - self.learning_rate) * step / steps)
