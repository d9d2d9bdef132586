"""The sentences that state an audit's result, in the terminal, the report and MLflow alike."""

from typing import cast

from oneout.formatting import amount, percent
from oneout.measures.amounts import Amount
from oneout.measures.rule_choice import stored_rule
from oneout.perturbations import PERTURBATIONS
from oneout.perturbations.base import Perturbation
from oneout.perturbations.one_out import ONE_OUT
from oneout.summary import About, Quality, Summary, UnderAttack

SMALL_SCALE = "This ran at scale=small, with fewer rows, epochs, removals or draws than the paper."


def headline(summary: Summary) -> str:
    """State the result, or first of all what keeps it from meaning what it seems to."""
    if differs_from_fitted(summary):
        return fitted_sentence(summary)
    if summary["nearly_constant"] and "top" in summary["settings"]:
        return "This model gives nearly everyone one score, so few flips do not make it stable."
    if summary["nearly_constant"] and is_amount(summary):
        return (
            "This model gives nearly everyone one amount, to within the margin, so few flips do "
            "not make it stable."
        )
    if summary["nearly_constant"]:
        usual = summary["commonest_decision"]
        if referred := summary.get("referred", {}).get("test"):
            is_decided = usual["class"] in summary["classes"]
            rest = ", and gives nearly all the rest one decision" if is_decided else ""
            return (
                f"This model refers {percent(referred)} of new {summary['wording']['noun']}{rest}, "
                "so having few flips does not make it stable."
            )
        return (
            f"This model gives {percent(usual['share'])} of new {summary['wording']['noun']} the "
            f"same decision, “{usual['class']}”, so having few flips does not make it stable."
        )
    return flip_sentence(summary) if summary["removals"] else _accuracy_sentence(summary)


def perturbation_of(summary: Summary) -> Perturbation:
    kind = PERTURBATIONS[name := summary.get("perturbation", ONE_OUT.name)]
    keys = {key: summary["settings"].get(f"perturbation.{key}") for key in kind.model_fields}
    return kind.model_validate({key: keys[key] for key in keys if keys[key]} | {"name": name})


def is_one_change(summary: Summary) -> bool:
    """Whether the model was trained again once, for a change that the user gave."""
    return summary["possible_removals"] == 1 and not perturbation_of(summary).takes_one_person


def is_amount(summary: Summary) -> bool:
    return not summary["classes"]


def margin(summary: Summary) -> str:
    rule = cast(Amount, stored_rule(summary["decision"]))
    return f"{100 * rule.within:.6g}%" if rule.is_share else amount(rule.within)


def simple_model(summary: Summary) -> str:
    """Name the linear model that is audited beside the user's."""
    return "ridge" if is_amount(summary) else "logistic"


def score(summary: Summary, value: float) -> str:
    return amount(value) if is_amount(summary) else percent(value)


def is_vote(summary: Summary) -> bool:
    """Whether the scores are shares of votes."""
    is_counted = "certified" in summary and "remedy.voting" not in summary["settings"]
    return is_counted or "referred" in summary


def certified_share(summary: Summary) -> float:
    return summary["certified"]["test"] if "certified" in summary else 0


def leaks_of(summary: Summary) -> list[str]:
    """Name the columns that give away the target."""
    found = summary["columns"]["giveaways"] if "columns" in summary else ()
    return list(found or summary.get("gate", {}).get("giveaways", ()))


def differs_from_fitted(summary: About) -> bool:
    return "fitted" in summary and not summary["fitted"]["agrees"]


def is_overshadowed(summary: Summary) -> bool:
    """Whether the headline says something other than how many flip."""
    return summary["nearly_constant"] or differs_from_fitted(summary)


def fitted_sentence(summary: Summary) -> str:
    """Say how well the baseline agrees with a fitted model that the user handed over."""
    found, people = summary["fitted"], f"{summary['test_rows']:,} new {summary['wording']['noun']}"
    lead = "This audit is not of the fitted model that was handed over"
    if found["differ"] is None or found["score_gap"] is None:
        return f"{lead}, which takes other columns or gives other labels. It is of the same recipe."
    size = amount if is_amount(summary) else lambda gap: f"{100 * gap:.2f} points"
    gap = (
        f"decides differently for {found['differ']:,} of {people}, and its "
        f"{'amounts' if is_amount(summary) else 'scores'} differ by {size(found['score_gap'])} on "
        "average"
    )
    if not found["agrees"]:
        return (
            f"{lead}: refitted on these rows, it {gap}. Seeds that its recipe leaves open explain "
            f"{found['differ_by_seed']:,} and {size(found['score_gap_by_seed'])}. It had other "
            "rows, another order of them, sample weights or another training."
        )
    said = f"Refitted, the model that was handed over {gap}."
    if found["score_gap_by_seed"]:
        said += (
            " Another seed does about as much, so set its seed to confirm that it is this recipe's."
        )
    elif found["score_gap"]:
        said += " That is due to rounding, or to the seed that the audit sets."
    if remedy := summary["settings"].get("remedy"):
        said += f" The figures are not that model's, but those of a new one with remedy={remedy}."
    return said


def assumption(summary: Summary) -> str:
    if "frozen" not in summary:
        return ""
    return (
        f"The model's frozen steps ({', '.join(summary['frozen'])}) were not refitted. The result "
        "rests on the user's word that they never saw these rows."
    )


def cut_off(summary: Summary) -> tuple[str, float] | None:
    """Return the class that a threshold or the model's own cut-off is for, and its probability."""
    if "threshold" in summary["settings"]:
        return scored_class(summary), cast(float, summary["settings"]["threshold"])
    found = summary.get("cut_off")
    return None if found is None else (found["class"], found["probability"])


def scored_class(summary: Summary) -> str:
    """Return the class whose score a threshold, a quota or bands go by."""
    return summary["favourable"] or summary["classes"][1]


def quality(summary: Summary, model: Quality | None = None) -> tuple[str, str]:
    """Name and write a model's main figure. Accuracy does not judge a quota or bands."""
    model = model or summary
    if is_amount(summary):
        return "RMSE", amount(model["rmse"]["test"])
    if "decision" not in summary:
        return "accuracy", percent(model["accuracy"]["test"])
    auc = model.get("auc", {}).get("test")
    return "AUC", "undefined" if auc is None else f"{auc:.3f}"


def flip_sentence(summary: Summary) -> str:
    moved = round(summary.get("referral_moves", {}).get("test", 0) * summary["test_rows"])
    moves = f" Counted apart, {moved:,} would move between a decision and a referral."
    return _flips(summary) + moves * bool(moved)


def _flips(summary: Summary) -> str:
    flipped, unit = summary["flipped"]["test"], summary["wording"]["unit"]
    people = f"{summary['test_rows']:,} new {summary['wording']['noun']}"
    is_proved = certified_share(summary) == 1
    other = (
        f"an amount more than {margin(summary)} different"
        if is_amount(summary)
        else "a different decision"
    )
    if flipped == 0 and not summary["exhaustive"] and not is_proved:
        return (
            f"None of {people} got {other} in the {removals_tried(summary)} that were "
            "tried; the rest may flip some."
        )
    count = f"{'Exactly' if summary['exhaustive'] else 'At least'} {flipped:,}"
    return (
        f"{count if flipped else 'None'} of {people} would get {other} had "
        f"{perturbation_of(summary).had(unit)}."
    )


def evidence(summary: Summary) -> str:
    """Say what the figures rest on."""
    is_small = summary["settings"].get("scale") == "small"
    return " ".join(
        filter(
            None,
            [
                _coverage(summary),
                _encoded_once(summary),
                assumption(summary),
                SMALL_SCALE * is_small,
            ],
        )
    )


def keeps_removed_rows(summary: Summary) -> bool:
    """Whether a network on a user's table has one encoding for all removals, as in release 0.1."""
    is_network = "batches" in summary["settings"] and "private" not in summary
    is_own = (
        summary.get("model", {}).get("encoded_by_oneout") and "scale" not in summary["settings"]
    )
    return bool(is_network and is_own and "encoded_once" not in summary)


def _encoded_once(summary: Summary) -> str:
    if keeps_removed_rows(summary):
        return (
            "That holds only with the columns encoded once, from all training rows. To really "
            "delete each person, audit again."
        )
    if summary["removals"] and summary.get("encoded_once"):
        return "As in the papers, the columns were encoded once, before any removal."
    return ""


def no_shortcut(summary: About) -> str:
    reason = summary.get("no_shortcut")
    return f"Each removal is refitted, and none decided by proof, as {reason}." if reason else ""


def attack(under_attack: UnderAttack) -> str:
    norm = {"l2": "ℓ2", "linf": "ℓ∞"}[under_attack["norm"]]
    steps, radius = under_attack["steps"], under_attack["radius"]
    return f"{steps} steps of PGD within an {norm} radius of {radius:.3g}"


def _coverage(summary: Summary) -> str:
    if not summary["removals"]:
        return "No removals were compared with it, so this says nothing about its stability."
    if found := summary.get("shortcut"):
        said = (
            f"All {summary['removals']:,} possible removals are covered, so the figures are exact: "
            f"{found['bounded'] + found['solved']:,} by a proved bound, and {found['refitted']:,} "
            "by a refit."
        )
        more = found["uncounted"]["all"]
        return said + bool(more) * (
            f" That holds for who flips. The counts of flips may lack up to {more:,} in all, which "
            "lie too near the cut-off for the bound."
        )
    if summary["exhaustive"] and not (change := perturbation_of(summary)).takes_one_person:
        tried = f"All {summary['removals']:,} such {change.noun}s were"
        tried = "That one change was" if is_one_change(summary) else tried
        return (
            f"{tried} tried, so the figures are exact for that, and say nothing of other changes."
        )
    if summary["exhaustive"]:
        return (
            f"All {summary['removals']:,} possible removals were tried, so the figures are exact."
        )
    if "instability" in summary:
        return (
            f"{removals_tried(summary)} were tried, so the count is a lower bound, and the "
            "averages are estimates."
        )
    which = ", chosen for their high loss" * ("chosen_by_loss" in summary)
    return f"{removals_tried(summary)} were tried{which}, so the figures are lower bounds."


def removals_tried(summary: Summary) -> str:
    possible = summary["possible_removals"]
    out_of = "" if possible is None else f" of {possible:,} possible"
    return f"{summary['removals']:,}{out_of} {perturbation_of(summary).noun}s"


def _accuracy_sentence(summary: Summary) -> str:
    left_out, accuracy = summary["settings"].get("loo_index"), summary["accuracy"]["test"]
    model = "The model" if left_out is None else f"The model without loo_index {left_out}"
    return (
        f"{model} decides rightly for {round(accuracy * summary['test_rows']):,} of "
        f"{summary['test_rows']:,} new {summary['wording']['noun']} ({percent(accuracy)})."
    )


def measure(value: float | None, name: str, signed: bool = False) -> str:
    """Write accuracy or a measure of fairness, or with `signed` a difference in one."""
    if value is None:
        return "undefined"
    sign = "+" if signed else ""
    if name.startswith(("accuracy", "p_rule")):
        return f"{value * (100 if name == 'accuracy' else 1):{sign}.1f}{'' if signed else '%'}"
    return f"{value:{sign}.3f}"


def measure_name(name: str) -> str:
    """Name a measure as the poster does.

    >>> measure_name("epsilon"), measure_name("delta.race")
    ('ε', 'δ (race)')
    """
    kind, _, split = name.partition(".")
    word = {"epsilon": "ε", "epsilon_all": "ε, all groups", "delta": "δ", "p_rule": "p%-rule"}
    return word.get(kind, kind) + (f" ({split})" if split else "")
