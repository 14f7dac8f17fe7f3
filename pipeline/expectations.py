"""The Great Expectations suites that judge the manifest, and the checkpoint that runs them."""

from dataclasses import dataclass

import great_expectations as gx
import pandas as pd
from great_expectations import expectations as gxe
from great_expectations.data_context.types.base import ProgressBarsConfig

from er2net.captures.settings import ValidateSettings


@dataclass(frozen=True)
class Rule:
    """`detail` is formatted with the columns of a row that fails."""

    reason: str
    expectation: gxe.Expectation
    detail: str


def pair_rules(settings: ValidateSettings) -> list[Rule]:
    """A pair that breaks several is rejected for the first."""
    return [
        Rule("missing_partner", _filled("input"), "no input has this name"),
        Rule("missing_partner", _filled("target"), "no target has this name"),
        Rule("unreadable", _empty("read_error"), "{read_error}"),
        Rule(
            "unequal_sizes",
            gxe.ExpectColumnPairValuesToBeEqual(column_A="input_size", column_B="target_size"),
            "the input is {input_size} and the target is {target_size}",
        ),
        Rule("jitter", _at_most("shift", settings.max_shift), "the picture moved by {shift:.1%} of its longer side"),
        Rule(
            "swapped",
            _at_most("darkening", settings.max_darkening),
            "the target is the brighter one in {darkening:.0%} of the difference",
        ),
        Rule(
            "jitter",
            _at_most("jitter", settings.max_jitter),
            "after alignment, a mean difference of {jitter:.2f} levels is left that glare does not explain",
        ),
    ]


def duplicate_rules() -> list[Rule]:
    return [Rule("duplicate", _empty("duplicate_of"), "the same input as {duplicate_of}")]


def leak_rules(detail: str) -> list[Rule]:
    return [Rule("leak", _at_most("splits", 1), detail)]


def find_faults(manifest: pd.DataFrame, name: str, rules: list[Rule]) -> dict[int, tuple[str, str]]:
    """Run the rules as one suite through a checkpoint. Maps each failing row to its reason and detail."""
    if manifest.empty:
        return {}
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    batch = context.data_sources.add_pandas(name).add_dataframe_asset(name).add_batch_definition_whole_dataframe(name)
    expectations = [rule.expectation.copy(update={"meta": {"rule": number}}) for number, rule in enumerate(rules)]
    suite = context.suites.add(gx.ExpectationSuite(name=name, expectations=expectations))
    definition = context.validation_definitions.add(gx.ValidationDefinition(name=name, data=batch, suite=suite))
    checkpoint = context.checkpoints.add(
        gx.Checkpoint(name=name, validation_definitions=[definition], result_format="COMPLETE")
    )
    (validation,) = checkpoint.run(batch_parameters={"dataframe": manifest}).run_results.values()
    results = {result["expectation_config"].meta["rule"]: result for result in validation.results}
    faults: dict[int, tuple[str, str]] = {}
    for number, rule in enumerate(rules):
        result = results[number]
        if not result.result:  # A checkpoint reports a missing column as an empty result, and does not raise.
            raise RuntimeError(f"The {rule.reason} expectation did not run: {result.exception_info}")
        for index in result.result["unexpected_index_list"]:
            faults.setdefault(index, (rule.reason, rule.detail.format_map(manifest.loc[index])))
    return faults


def _at_most(column: str, limit: float) -> gxe.Expectation:
    return gxe.ExpectColumnValuesToBeBetween(column=column, max_value=limit)


def _empty(column: str) -> gxe.Expectation:
    return gxe.ExpectColumnValueLengthsToEqual(column=column, value=0)


def _filled(column: str) -> gxe.Expectation:
    return gxe.ExpectColumnValueLengthsToBeBetween(column=column, min_value=1)
