"""What each table shows, in sentences worked out from its lines."""

from collections.abc import Callable

import pandas as pd

from er2net.scoring.summary import harm
from pipeline.page_parts.choice import Choice, with_gaps
from pipeline.page_parts.tables import Table
from pipeline.page_parts.words import OWN, counted, is_rival, listed, name, signed
from pipeline.page_parts.work import Work

#: Speeds are compared with the rivals that come this close, in dB, or do better.
_CLOSE = 0.5
#: A slice needs this many people to be named as the hardest.
_SLICE_PEOPLE = 5


def contest(comparison: Table, ablation: Table | None) -> tuple[str, list[str]]:
    rows = comparison.rows()
    ranked = rows[rows.group.str.endswith("equal time")].sort_values("strip_psnr", ascending=False)
    own, rivals = ranked.loc["er2net"], ranked[ranked.method.map(is_rival)]
    if rivals.empty:
        return "No rival was trained", []
    lead = f"At {own.group.removesuffix(' time')} training time"
    margin = ablation.rows().reindex(columns=["seed_margin"]).seed_margin.max() if ablation else 0
    rivals = rivals.assign(verdict=rivals.verdict.mask(rivals.difference.abs() <= margin, "inside the noise"))
    if (rivals.verdict == "better").any():
        title = f"{lead}, {name(rivals[rivals.verdict == 'better'].index[0])} beats ER²Net"
    elif (rivals.verdict == "worse").all():
        title = f"{lead}, ER²Net beats every rival"
    else:
        title = f"{lead}, ER²Net cannot be told from {name(rivals[rivals.verdict != 'worse'].index[0])}"
    lines = _by_verdict(rivals, "Ahead of ER²Net", "Behind it")
    if (close := rivals[rivals.difference >= -_CLOSE]).empty:
        close = rivals.head(1)
    fastest = close.sort_values("latency_ms").iloc[0]
    lines += [f"One pass takes ER²Net {own.latency_ms:.1f} ms, and {name(fastest.method)} {fastest.latency_ms:.1f} ms."]
    lines += [
        f"{name(row.method)}: {signed(row.difference)} dB ({row.verdict}), in {row.latency_ms:.1f} ms."
        for row in ranked.drop(index=["er2net", *rivals.index]).itertuples()
    ]
    if len(useless := ranked[ranked.strip_gain <= 0]):
        lines += [f"No better than the untouched photo: {listed(map(name, useless.index))}."]
    lines += ["The rivals are re-implementations at this project's budget, not the published models."]
    luck = f"A gap within {margin:.2f} dB, which the ablation's seeds could make, counts as noise here."
    lines += [f"Each row is one seed. {luck if margin > 0 else 'Another could close a small gap.'}"]
    return title, lines


def parts(ablation: Table) -> tuple[str, list[str]]:
    rows = ablation.rows()
    changes, switched = rows[rows.against == "full"], rows[rows.against == "shipped"]
    hurt, helped = (int((changes.verdict == each).sum()) for each in ("worse", "better"))
    title = (
        f"Of {counted(len(changes), 'change')} to ER²Net's design, {hurt or 'none'} hurt and {helped or 'none'} helped"
    )
    lines = _by_verdict(changes, "Better than the full model", "Worse than the full model")
    if len(switched):
        told = (
            f"{name(row.method).removeprefix('shipped, ')} {signed(row.difference)} dB ({row.verdict})"
            for row in switched.itertuples()
        )
        lines += [f"Those are short runs. In the long-trained model, without retraining: {listed(told)}."]
    return title, lines


def limits(choice: Choice, tables: dict[str, Table], work: Work) -> tuple[str, list[str]]:
    """Of the model that the headline is about."""
    line, lines = choice.line, []
    assert line is not None
    if sliced := tables.get("slices" if line.method == OWN else "comparison_slices"):
        rows = sliced.rows()
        rows = rows[(rows.method == ("er2net" if line.method == OWN else line.method)) & (rows.people >= _SLICE_PEOPLE)]
        if len(rows):
            hardest = rows.sort_values("strip_psnr").iloc[0]
            lines += [
                f"The hardest slice is {hardest.slice} “{hardest.value}”: {counted(hardest.pairs, 'pair')} end at "
                f"{hardest.strip_psnr:.1f} dB, against {line.strip_psnr:.1f} dB overall."
            ]
        if len(tones := rows[rows.slice == "skin tone"].sort_values("strip_gain")) > 1:
            ends = (f"{signed(tone.strip_gain, 1)} dB ({tone.value})" for tone in tones.iloc[[0, -1]].itertuples())
            lines += [f"By skin tone, the gain runs from {' to '.join(ends)}."]
    lines += [f"It made {line.made_worse} of {counted(line.pairs, 'pair')} with glare worse by more than 0.1 dB."]
    if (pairs := work.scores(line.method)) is not None:
        lines += [
            f"Of {counted(each.pairs, f'{each.origin} pair')} without glare, it left {each.unchanged} untouched."
            for each in harm(pairs).itertuples()
        ]
    if line.origin == "rendered":
        lines += ["All this glare is rendered, by the renderer that training uses. Expect less on photographed glare."]
    return f"Where {name(line.method)} falls short", lines


def _sensitivity(rows: pd.DataFrame) -> list[str]:
    return _by_verdict(rows, "Better than the default", "Worse than the default")


def _detection(rows: pd.DataFrame) -> list[str]:
    own, unet = rows.loc["full"], rows.loc["unet_mask"]
    return [
        f"The detection branch's balanced error rate is {own.ber:.1f}%, and a plain U-Net's {unet.ber:.1f}%.",
        f"With the U-Net's mask the result changes by {signed(unet.difference)} dB: {unet.verdict}.",
    ]


def _landmarks(rows: pd.DataFrame) -> list[str]:
    before, after = rows.loc["input"], rows.loc["shipped_clean"]
    if not after.pairs:
        return ["No face was found in all three pictures of a pair."]
    return [
        f"Glare moves the eye points by {before.nme:.2f}% of the eye distance.",
        f"After cleaning that is {after.nme:.2f}%: {after.verdict}.",
    ]


_READINGS: dict[str, Callable[[pd.DataFrame], list[str]]] = {
    "sensitivity": _sensitivity,
    "detection": _detection,
    "landmarks": _landmarks,
}


def reading(table: Table) -> str:
    """For the tables that the verdict does not speak of."""
    return " ".join(_READINGS[table.name](table.rows())) if table.name in _READINGS else ""


def _by_verdict(rows: pd.DataFrame, better: str, worse: str) -> list[str]:
    leads = {
        "better": better,
        "worse": worse,
        "inside the noise": "No difference beyond the noise",
        "too few people": "Too few people to tell",
    }
    gaps = {lead: rows.difference[rows.verdict == each].sort_values(ascending=False) for each, lead in leads.items()}
    return [f"{lead}: {with_gaps(found)}." for lead, found in gaps.items() if len(found)]
