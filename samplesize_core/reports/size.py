"""The recommended size in a clinician's words, for the app, the terminal and the report."""

import re
from collections.abc import Sequence

from ..analyses.minimum import build_complete_case_criterion, get_deciding_criterion
from ..analyses.plan import Plan
from ..analyses.size import EvaluatedSize, Recommendation, Simulated
from ..formatting.phrases import (
    BADLY_OVERFITTED,
    define_formulae,
    describe_events,
    format_probability,
    format_size,
    format_slope,
    format_slope_range,
    get_formula_author,
    get_ratio_name,
)
from ..formatting.tables import Rows
from ..formulae.riley_2019 import Criterion
from ..outcomes.complete_cases import CompleteCases, compute_complete_cases
from ..outcomes.survival.scenario import SurvivalScenario
from ..simulation.engine import explain_unusable_mean_slope
from ..simulation.targets import Assurance, MeanSlope, Stability, Target
from .separation import describe_separation


def describe_criterion(criterion: Criterion) -> str:
    """Its label as written inside a sentence, without the formula's abbreviation."""
    label = re.sub(r" \(RvS-\d\)", "", criterion.label)
    return label[0].lower() + label[1:]


def is_added(criterion: Criterion) -> bool:
    """Whether it counts towards `formula_n` although it is not among the published criteria."""
    return criterion.key == "kaplan_meier_n"


def describe_dropout(plan: Plan) -> str:
    text = f"{100 * plan.dropout:g}% drop-out"
    if plan.scenario.outcome == "survival":
        text += ", on top of the losses already counted in follow-up"
    return text


def describe_at_risk(result: Recommendation) -> str:
    """The number still at risk at the time point; empty for an outcome without times."""
    scenario = result.plan.scenario
    if not isinstance(scenario, SurvivalScenario) or result.at_risk_n is None:
        return ""
    when = "the end of follow-up"
    if scenario.timepoint:
        prefix = "time " if scenario.time_unit == "unstated" else ""
        when = prefix + scenario.format_time(scenario.timepoint)
    opening = f"Of all {result.n:,}, about" if result.minimum_n > result.formula_n else "About"
    return (
        f"{opening} {result.at_risk_n:,} will still be at risk (event-free and under follow-up) at "
        f"{when}."
    )


def describe_mean_imputation(plan: Plan) -> str:
    """Why a slope target flatters mean imputation; empty for another method."""
    if not (plan.scenario.has_missing_values and plan.scenario.missing_method == "mean"):
        return ""
    return (
        "Mean imputation can weaken the coefficients, and so meet a target for the slope with "
        "fewer patients while predicting less accurately."
    )


def write_headline(result: Recommendation) -> tuple[str, str]:
    """The answer, and the reason for it."""
    plan, n = result.plan, result.n
    if n is None:
        return f"The formulae give {result.formula_n:,} patients, unchecked", result.refusal
    if result.deciding_target and result.is_simulation_decisive:
        target = result.deciding_target[0].describe()
        reason = f"Simulation decides: this is the smallest study that gives {target}."
    else:
        criterion, author = get_deciding_criterion(plan), get_formula_author(plan.scenario)
        owner = "A" if is_added(criterion) else f"{author}'s"
        reason = f"{owner} formula decides: {describe_criterion(criterion)}"
        reason += ", among the complete cases." if n > plan.formula_n else "."
    sentences = [f"That is {describe_events(plan.scenario, n)}.", describe_at_risk(result), reason]
    sentences += [describe_separation(result), describe_mean_imputation(plan)]
    detail = " ".join(filter(None, sentences))
    if plan.dropout:
        detail += f" Recruit {result.recruit:,} to allow for {describe_dropout(plan)}."
    for row in plan.criteria:
        if figures := result.tried.get(row.key):
            detail += (
                f" With {row.label} ({row.n:,} patients), the median calibration slope would be "
                f"{format_slope(figures['median_slope'])}, and the chance of bad overfitting "
                f"would be {format_probability(figures['p_slope_below_0_8'])}."
            )
    return f"You need {n:,} patients", detail


def list_notes(result: Recommendation) -> list[str]:
    plan, notes = result.plan, []
    if plan.get_target_value(MeanSlope) and (
        reason := explain_unusable_mean_slope(plan.scenario, plan.estimator)
    ):
        substitute = plan.simulated_targets["slope"].name
        notes.append(f"The mean slope is no guide {reason}, so {substitute} takes its place.")
    if any(row.n is None for row in plan.criteria):
        notes.append(
            f"{get_formula_author(plan.scenario)}'s shrinkage formula has no answer when the "
            "Cox-Snell R² is above the target shrinkage."
        )
    sizes = [row.size for row in result.distinct_rows if row.size]
    if any(size.at_floor for size in sizes):
        notes.append("A row with “or fewer” is met by the smallest study that was simulated.")
    if any(size.method == "large-sample law" for size in sizes):
        notes.append(
            "Studies this large are simulated through the large-sample law of the coefficients, "
            "without drawing each patient; ± includes that approximation."
        )
    return notes + list(filter(None, (_describe_imprecision(r) for r in result.distinct_rows)))


def _describe_imprecision(row: Simulated) -> str:
    if not row.size or row.size.relative_se <= (requested := row.size.precision):
        return ""
    if row.size.method == "large-sample law":  # its error includes that of the law
        return ""
    return (
        f"The simulation for {row.target.describe()} stopped at the work budget, with a Monte "
        f"Carlo error of {row.size.relative_se:.2%} where {100 * requested:g}% was the aim."
    )


def describe_required_size(row: Simulated) -> str:
    """The size for one target on its own."""
    if row.size is None:
        return f"The size for {row.target.describe()} could not be found. {row.refusal}"
    return (
        f"{row.size.n:,} patients (Monte Carlo error {row.size.relative_se:.1%}) give "
        f"{row.target.describe()}. {_describe_imprecision(row)}"
    ).strip()


def build_required_size_table(row: Simulated) -> Rows:
    size = f"{row.size.n:,}" if row.size else "too large"
    return [{"Target": _get_target_label(row.target), "Patients": size}]


def describe_shortfall(result: Recommendation, sizes: Sequence[EvaluatedSize] = ()) -> str:
    """Riley's number against the simulated size, and the overfitting at `sizes`, once known."""
    if result.refusal:
        return ""
    formula_n, sentences = result.minimum_n, []
    simulated_n = result.deciding_target[1].n if result.deciding_target else 0
    if simulated_n > formula_n:
        shortfall = format_probability(1 - formula_n / simulated_n)
        given = f"{formula_n:,}"
        if formula_n > result.formula_n:
            given = f"{result.formula_n:,} complete cases, or {given} patients"
        author = get_formula_author(result.plan.scenario)
        sentences.append(f"{author}'s formulae give {given}, which is {shortfall} too few.")
    elif simulated_n:
        sentences.append(f"For the targets that you set, simulation asks for {simulated_n:,}.")
    if not any(isinstance(t, Stability | Assurance) for t in result.plan.distinct_targets):
        sentences.append("No simulated target limits overfitting.")
    if sizes:
        recommended = sizes[-1].performance
        sentence = (
            f"With {recommended.n:,} patients, the chance that the model is {BADLY_OVERFITTED} is "
            f"{format_probability(recommended.p_slope_below_0_8)}"
        )
        if simulated_n > formula_n and len(sizes) == 2:
            smaller = sizes[0].performance
            sentence += (
                f", against {format_probability(smaller.p_slope_below_0_8)} with {smaller.n:,}"
            )
        sentences.append(f"{sentence}.")
    return " ".join(sentences)


def _get_target_label(target: Target) -> str:
    if isinstance(target, Assurance):
        return f"{target.label} (slope {format_slope_range(target.low, target.high)})"
    return target.label


def build_criteria_table(plan: Plan, result: Recommendation | None) -> Rows:
    """Every criterion. Without a result yet, the simulated rows are marked as pending."""
    scenario = plan.scenario
    everyone = CompleteCases(1.0, scenario.frequency, scenario.limiting_share)
    analysed = compute_complete_cases(scenario) or everyone

    def build_row(
        source: str, label: str, n: int | None, text: str = "", cases: CompleteCases = analysed
    ) -> dict[str, str]:
        cells = {"Criterion": label, "From": source, "Patients": text or f"{n:,}"}
        if analysed is not everyone:
            cells["Complete cases"] = f"{n * cases.patients:,.0f}" if n else ""
        if cases.events:
            cells["Events"] = f"{n * cases.events:,.0f}" if n else ""
        ratio = f"{n * cases.limiting / scenario.parameters:,.1f}" if n else ""
        return cells | {get_ratio_name(scenario).capitalize(): ratio}

    sizes = {row.target: row.size for row in result.distinct_rows} if result else {}
    rows = []
    for target in plan.distinct_targets:
        label = _get_target_label(target)
        if size := sizes.get(target):
            text = (
                f"{size.n:,} or fewer" if size.at_floor else format_size(size.n, size.relative_se)
            )
            rows.append(build_row(size.method.capitalize(), label, size.n, text))
        else:
            rows.append(build_row("Simulation", label, None, "too large" if result else "working…"))
    if criterion := build_complete_case_criterion(plan):
        rows.append(build_row("Missing values", criterion.label, criterion.n))
    for c in plan.criteria:
        source = get_formula_author(scenario) if c.riley else "For comparison"
        source = f"Added to {source}'s" if is_added(c) else source
        rows.append(build_row(source, c.label, c.n, "" if c.n else "none", everyone))
    return rows


def write_criteria_caption(result: Recommendation) -> str:
    sentences = [
        "± is the Monte Carlo standard error." if result.simulated else "",
        "The formulae count analysed patients, as if none had a missing value; events are those "
        "of the complete cases."
        if result.minimum_n > result.formula_n
        else "",
        define_formulae(" ".join(criterion.label for criterion in result.plan.criteria)),
        *list_notes(result),
    ]
    return " ".join(filter(None, sentences))
