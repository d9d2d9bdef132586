"""The sentences that put an audit's headline in context."""

from collections import defaultdict

import numpy as np

from oneout.formatting import amount, percent
from oneout.measures.bands import Bands
from oneout.measures.fairness import FEWEST_ROWS
from oneout.measures.quota import Quota
from oneout.measures.rule_choice import stored_rule
from oneout.perturbations.controls import JITTER
from oneout.reports.remedies import guarantees
from oneout.reports.wording import (
    attack,
    cut_off,
    fitted_sentence,
    is_amount,
    is_one_change,
    margin,
    perturbation_of,
    quality,
    scored_class,
    simple_model,
)
from oneout.summary import ComparedGroups, Group, Summary


def readings(summary: Summary) -> list[str]:
    """Return each sentence that the audit has the figures for."""
    sentences = [
        decision_rule(summary),
        agreement(summary),
        robustness(summary),
        *guarantees(summary),
    ]
    if summary["removals"]:
        sentences += [collapse(summary), resampling(summary), cohorts(summary)]
        sentences += [direction(summary), disturbance(summary), blame(summary), reference(summary)]
        sentences += [gap(title, groups) for title, groups in groupings(summary).items()]
        sentences += extremes(summary)
    return [sentence for sentence in sentences if sentence]


def robustness(summary: Summary) -> str:
    settings = summary["settings"]
    is_robust = settings.get("robustness") != "none" and "robustness.objective" not in settings
    if "under_attack" not in summary or not is_robust:
        return ""
    found = summary["under_attack"]
    return f"Under attack ({attack(found)}), its accuracy is {percent(found['accuracy'])}."


def collapse(summary: Summary) -> str:
    if summary["nearly_constant"] or not summary["constant_removals"]:
        return ""
    return (
        f"Under {summary['constant_removals']:,} of the {perturbation_of(summary).noun}s, "
        "the model gives nearly everyone one decision. Their flips are counted."
    )


def resampling(summary: Summary) -> str:
    if "instability" not in summary:
        return ""
    mape = summary["mape"]["test"]
    moved = (
        f"an amount by {amount(mape)}"
        if is_amount(summary)
        else f"a score by {100 * mape:.1f} points"
    )
    return (
        (
            f"On average, a resample flips {percent(summary['instability']['test'])} of new "
            f"{summary['wording']['noun']} (the instability index)"
        )
        + f", and moves {moved} (MAPE)" * (summary["probabilities"] or is_amount(summary))
        + "."
    )


def cohorts(summary: Summary) -> str:
    if not (ranked := [each for each in summary.get("cohorts", ()) if each["flips"]]):
        return ""
    under = perturbation_of(summary).under
    found = (f"{c['flips']:,} {under(c['cohort'])} ({c['rows']:,} rows)" for c in ranked[:3])
    return f"The most flips: {'; '.join(found)}."


def direction(summary: Summary) -> str:
    if "bands" in summary and summary["flipped"]["test"]:
        down, up = np.sum([(band["down"], band["up"]) for band in summary["bands"]], axis=0)
        return f"Of those flipped, {down:,} can move to a lower band, and {up:,} to a higher one."
    if "to_lower" in summary and summary["flipped"]["test"]:
        down, up = summary["to_lower"]["test"], summary["to_higher"]["test"]
        return f"Of those flipped, {down:,} can get a lower amount, and {up:,} a higher one."
    if "from_favourable" not in summary or not summary["flipped"]["test"]:
        return ""
    return (
        f"Of those flipped, {summary['from_favourable']['test']:,} would lose the favourable "
        f"decision, “{summary['favourable']}”, "
        f"and {summary['to_favourable']['test']:,} would gain it."
    )


def decision_rule(summary: Summary) -> str:
    if is_amount(summary):
        usual = ", a tenth of the standard deviation of the training amounts. --within sets another"
        said = f"An amount flips when it moves by more than {margin(summary)}"
        return f"{said}{usual * ('within' not in summary['settings'])}."
    rule, scored = stored_rule(summary.get("decision")), f"“{scored_class(summary)}”"
    if isinstance(rule, Bands):
        edges = ", ".join(f"{edge:.10g}" for edge in rule.edges)
        return (
            f"The decision is the band of the model’s score for {scored}, with cut-offs at {edges}."
        )
    if isinstance(rule, Quota):
        pool = summary["test_rows"]
        return (
            f"The decision is {scored} for the {rule.places(pool, pool):,} of the {pool:,} new "
            f"{summary['wording']['noun']} with the highest score for that, so when one enters, "
            "another leaves."
        ) + f" {summary['tied']:,} tie at the line, where a hash of their ids decides." * bool(
            summary["tied"]
        )
    if (found := cut_off(summary)) is None:
        return ""
    whose = " That cut-off is the model's own." * ("cut_off" in summary)
    least = f"{found[1] * 100:.6g}%"
    return f"The decision is “{found[0]}” where the model scores that at {least} or more.{whose}"


def agreement(summary: Summary) -> str:
    """Where the baseline differs from a fitted model, the headline says so."""
    return fitted_sentence(summary) if summary.get("fitted", {}).get("agrees") else ""


def yardstick(summary: Summary) -> str:
    if not (counts := summary["test_labels"]) or "decision" in summary:
        return ""
    usual = summary["classes"][counts.index(max(counts))]
    return (
        f"Deciding “{usual}” for all new {summary['wording']['noun']} would have an accuracy of "
        f"{percent(max(counts) / sum(counts))}."
    )


def disturbance(summary: Summary) -> str:
    flipped = summary["flipped"]["test"]
    if "controls" not in summary or not flipped:
        return ""
    change = "an arbitrary change such as another row order or seed"
    if list(summary["controls"]) == [JITTER.name]:
        change = "moving each continuous training value by up to 1 in its last digit"
    return (
        f"With nobody removed, {change} also flips "
        f"{summary['also_flipped_by_controls']['test']:,} of those {flipped:,}."
    )


def blame(summary: Summary) -> str:
    if "caused" not in summary or not summary["flipped"]["test"]:
        return ""
    return f"A removal can be called the cause for {summary['caused']['test']:,} of them."


def reference(summary: Summary) -> str:
    simple = summary.get("beside", {}).get(name := simple_model(summary))
    if simple is None:
        return ""
    if simple["nearly_constant"]:
        return f"A {name} model gives nearly everyone one decision here, so it is no yardstick."
    same = "change" if is_one_change(summary) else f"{perturbation_of(summary).noun}s"
    whole = summary["beside"].get(f"{name}_exact")
    of_all = f"and exactly {whole['flipped']['test']:,} under all of them, " if whole else ""
    return (
        f"A plain {name} model flips {simple['flipped']['test']:,} under the same {same}, "
        f"{of_all}at an {' of '.join(quality(summary, simple))}."
    )


def groupings(summary: Summary) -> dict[str, list[Group]]:
    """Sort the groups by the columns that define them."""
    found = defaultdict(list)
    for group in summary.get("groups", []):
        found[" and ".join(group["group"])].append(group)
    return found


def extremes(summary: Summary) -> list[str]:
    """Name the groups that get the favourable decision least and most often."""
    fairness, sentences = summary.get("fairness", {}), []
    for title, found in fairness.get("extremes", {}).items():
        low, high = (
            f"{percent(end['rate'])} ({end['group']}, {end['size']:,} rows)"
            for end in (found["lowest"], found["highest"])
        )
        among = f" in groups of {FEWEST_ROWS} or more" * found["leaves_out_small"]
        sentences.append(
            f"By {title}, the share given “{fairness['favourable']}”{among} runs from {low} to "
            f"{high}: the lowest is {percent(found['ratio'])} of the highest."
        )
    return sentences


def sides(described: ComparedGroups, measure: str) -> str:
    """Name the groups that a measure of fairness compares."""
    if side := described["splits"].get(measure.partition(".")[2]):
        return f"“{side}” against everyone else"
    ends = described.get("epsilon_between", {}).get(measure)
    return "“{}” against “{}”".format(*ends) if ends else ""


def group_name(group: Group) -> str:
    return ", ".join(group["group"].values())


def gap(title: str, groups: list[Group]) -> str:
    """Compare the extremes among the groups that are large enough to compare."""
    large = [group for group in groups if group["size"]["test"] >= FEWEST_ROWS]
    if len(large) < 2:
        return f"By {title}, too few groups have {FEWEST_ROWS} test rows to compare them."
    low, *_, high = sorted(large, key=lambda group: group["luf"]["test"])
    if low["luf"]["test"] == high["luf"]["test"]:
        return f"By {title}, the same share flipped in each large group in this audit."
    ends = [f"{percent(g['luf']['test'])} ({group_name(g)})" for g in (low, high)]
    among = f" in groups of {FEWEST_ROWS} or more" * (len(large) < len(groups))
    apart = low["interval"]["test"][1] < high["interval"]["test"][0]
    verdict = "their intervals do not overlap" if apart else "their intervals overlap"
    return f"By {title}, the share flipped{among} runs from {ends[0]} to {ends[1]}; {verdict}."
