"""Which model to use, and why."""

from dataclasses import dataclass, replace

import pandas as pd

from er2net.study.tables import estimate, verdict
from pipeline.page_parts.tables import Table
from pipeline.page_parts.words import OWN, counted, is_rival, listed, name, signed
from pipeline.page_parts.work import Work


@dataclass(frozen=True)
class Choice:
    headline: str
    reason: str
    #: The table's line for the model that the headline is about.
    line: pd.Series | None = None

    @property
    def source(self) -> str | None:
        return None if self.line is None else "summary" if self.line.method == OWN else "comparison"


def choose(tables: dict[str, Table], work: Work) -> Choice:
    comparison, summary = tables.get("comparison"), tables.get("summary")
    if summary and (not comparison or (comparison.outdated and not summary.outdated)):
        return alone(summary)
    if not comparison:
        return Choice("No models have been compared", "The comparison is what tells which model to use.")
    choice = from_comparison(comparison)
    return against_own(choice, summary, work) if summary else choice


def alone(summary: Table) -> Choice:
    line = _own_line(summary)
    claim = {
        "better": f"improves photos with {line.origin} glare by {line.strip_gain:.1f} dB",
        "worse": f"makes photos with {line.origin} glare worse: do not use it",
        "inside the noise": "does no better than leaving the photos alone",
        "too few people": "was tested on too few people to be judged",
    }[verdict(line.strip_gain, line.strip_gain_low, line.strip_gain_high)]
    reason = "It was compared only with the untouched photos, so this does not say that it beats the shipped model."
    return Choice(f"This run's model {claim}", f"{_effect(line)} {reason}", line)


def from_comparison(comparison: Table) -> Choice:
    """The best mean wins. Of those that cannot be told from it, the shipped model does, or else the fastest."""
    rows = comparison.rows()
    # Every difference is from the same row, so two rows differ if their intervals lie apart.
    rows.loc[rows.against.isna(), ["difference_low", "difference_high"]] = 0.0
    ranked = rows.drop(index=["input", "shipped"], errors="ignore").sort_values("strip_psnr", ascending=False)
    best = ranked.iloc[0]
    if rows.difference_low.isna().any():
        return Choice(
            "Too few people were tested to choose a model", f"The best mean is that of {name(best.method)}.", best
        )
    if best.difference_low <= rows.difference_high["input"]:
        return Choice("No model is clearly better than leaving the photos alone", _effect(best), best)
    tied = ranked[ranked.difference_high >= best.difference_low]
    tied = tied[tied.difference_low > rows.difference_high["input"]]
    line = tied.loc["shipped_clean"] if "shipped_clean" in tied.index else tied.sort_values("latency_ms").iloc[0]
    reasons = [_effect(line)]
    if len(tied) > 1:
        gaps = (tied.strip_psnr - line.strip_psnr).drop(line.method)
        why = "it needs no training" if line.method == "shipped_clean" else "none of them was measured to be faster"
        reasons += [f"These pairs cannot tell it from {with_gaps(gaps)}, but {why}."]
    elif len(ranked) > 1:
        second = ranked.iloc[1]
        reasons += [
            f"That is {line.strip_psnr - second.strip_psnr:.2f} dB ahead of the next best, {name(second.method)}."
        ]
    if line.group == "long-trained":
        reasons += ["It trained for longer than the rivals, so this says nothing about which design is better."]
    elif line.group.endswith("equal time"):
        reasons += [
            f"It was trained only for this comparison, and its weights are those of the stage fit_{line.method}."
        ]
        reasons += ["The er2net command cannot run a rival."] * is_rival(line.method)
    return Choice(f"Use {name(line.method)}", " ".join(reasons), line)


def against_own(choice: Choice, summary: Table, work: Work) -> Choice:
    """The two tables share no interval, so this one is taken from their pairs."""
    assert choice.line is not None
    own, other = work.gains(OWN), work.gains(choice.line.method)
    if own is None or other is None:
        return choice
    both = own[own.origin == choice.line.origin].join(other.strip_psnr.rename("other"), how="inner")
    if both.empty:
        return choice
    gap, low, high = estimate("gap", both.strip_psnr - both.other, both.person).values()
    outcome, line = verdict(gap, low, high), _own_line(summary)
    duel = f"{signed(gap)} dB against {name(choice.line.method)} on the same pairs"
    if outcome == "better" and line.strip_gain_low > 0:
        reason = f"It scores {duel} ({signed(low)} to {signed(high)}), which leads the comparison below."
        return Choice("Use this run's model", f"{_effect(line)} {reason}", line)
    return replace(choice, reason=f"{choice.reason} This run's model scores {duel}: {outcome}.")


def with_gaps(gaps: pd.Series) -> str:
    return listed(f"{name(row)} ({signed(gap)} dB)" for row, gap in gaps.items())


def _own_line(summary: Table) -> pd.Series:
    return summary.rows().replace({"method": {"er2net": OWN}}).loc["er2net"]


def _effect(line: pd.Series) -> str:
    pairs = f"{counted(line.pairs, 'held-out pair')} of {counted(line.people, 'person', 'people')}"
    return (
        f"On {pairs} with {line.origin} glare, {name(line.method)} takes the PSNR of the eye strip "
        f"from {line.strip_psnr - line.strip_gain:.1f} to {line.strip_psnr:.1f} dB."
    )
