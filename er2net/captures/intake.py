"""What one intake stage hands to the next: the pairs still accepted, and every reject so far."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import pandas as pd

from er2net.data.splits import SPLITS
from er2net.data.tables import load_frame, save_frame, write_table
from er2net.errors import RefusedCaptures

REJECT_COLUMNS = ["file", "origin", "stage", "reason", "detail"]


@dataclass(frozen=True)
class Intake:
    """The limits travel with the pairs, because they hold for more than one stage."""

    pairs: pd.DataFrame
    rejects: pd.DataFrame
    max_darkening: float
    max_rejected_share: float
    min_pairs_per_split: int

    @classmethod
    def load(cls, folder: Path) -> Self:
        limits = json.loads((folder / "limits.json").read_text())
        return cls(load_frame(folder / "manifest.json"), load_frame(folder / "rejects.json"), **limits)

    def save(self, folder: Path) -> None:
        save_frame(self.pairs, folder / "manifest.json")
        save_frame(self.rejects, folder / "rejects.json")
        limits = {name: value for name, value in vars(self).items() if not isinstance(value, pd.DataFrame)}
        (folder / "limits.json").write_text(json.dumps(limits) + "\n")

    def with_pairs(self, pairs: pd.DataFrame) -> Self:
        return replace(self, pairs=pairs)

    def reject(self, stage: str, faults: dict[int, tuple[str, str]]) -> Self:
        """Set aside the rows that `faults` maps to a reason and a detail."""
        rows = [[*self.pairs.loc[index, ["file", "origin"]], stage, *faults[index]] for index in sorted(faults)]
        rejects = pd.DataFrame([*self.rejects.to_numpy().tolist(), *rows], columns=REJECT_COLUMNS)
        return replace(self, pairs=self.pairs.drop(index=list(faults)).reset_index(drop=True), rejects=rejects)

    def review(self, report: Path) -> None:
        """Write the rejects to `report`, and then stop if they are too many or leave a split short."""
        write_table(self.rejects, report)
        for origin, rejects in self.rejects.groupby("origin"):
            total = len(rejects) + int((self.pairs.origin == origin).sum())
            if len(rejects) / total > self.max_rejected_share or self.pairs.empty:
                reasons = ", ".join(f"{count} {reason}" for reason, count in rejects.reason.value_counts().items())
                raise RefusedCaptures(
                    f"{len(rejects)} of {total} {origin} pairs are rejected ({reasons}), and "
                    f"validate.max_rejected_share allows {self.max_rejected_share:.0%}. {report} lists them."
                )
        for split in SPLITS:
            if (count := int((self.pairs.split == split).sum())) < self.min_pairs_per_split:
                raise RefusedCaptures(
                    f"The {split} split has {count} good pairs, and validate.min_pairs_per_split is "
                    f"{self.min_pairs_per_split}. Add more people, or put some people's pairs in a {split}/ folder."
                )

    def counts(self) -> dict[str, float]:
        return {
            "pairs": len(self.pairs),
            "people": self.pairs.person.nunique(),
            "pairs_without_person": int((~self.pairs.person_known).sum()),
            **{f"pairs_{split}": int((self.pairs.split == split).sum()) for split in SPLITS},
            "rejected": len(self.rejects),
            **{f"rejected_{reason}": int(count) for reason, count in self.rejects.reason.value_counts().items()},
        }
