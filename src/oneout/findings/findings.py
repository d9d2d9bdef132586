"""What an audit finds: a summary, a table of people and a table of removals."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from importlib.metadata import version

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from oneout.data.people import People
from oneout.data.tables.strings import TEXT
from oneout.findings.scores import MemberScores
from oneout.findings.summary import everyone, quality, reference, scope, unfairness
from oneout.findings.trials import Trials
from oneout.grouping import group_fairness
from oneout.measures.amounts import Amount
from oneout.measures.changes import Changes
from oneout.measures.decisions import Prediction
from oneout.measures.effects import caused
from oneout.measures.flips import NEVER, Flips
from oneout.measures.rules import DecisionRule
from oneout.perturbations import PERTURBATIONS
from oneout.reports.exhibits import Exhibits
from oneout.reports.page import render_report
from oneout.summary import About, Context, Settings, Summary

FORMAT = 1
KIND = "oneout audit"
HELD = "held"


@dataclass(frozen=True, repr=False, eq=False)
class Findings:
    """The content of an audit's folder. docs/files.md explains each key and column.

    `exhibits` has what a local report shows of the data itself. `references` has each person's
    decision and flips under the reference models, which only MLflow keeps.
    """

    summary: Summary
    people: pd.DataFrame
    removals: pd.DataFrame
    scores: MemberScores
    exhibits: Exhibits = field(default_factory=Exhibits)
    references: pd.DataFrame = field(default_factory=pd.DataFrame, kw_only=True)

    @cached_property
    def report(self) -> bytes:
        """The content of report.html."""
        return render_report(self.summary, self.people, self.removals, self.exhibits)


def findings_of(
    trials: Trials, settings: Settings, about: About, references: Mapping[str, Trials] | None = None
) -> Findings:
    """Measure the trials. `about` adds keys to the summary.

    `references` has the same removals for other models, and for this one with the batches `held`.
    """
    people, population, references = trials.people, everyone(trials.people), references or {}
    table = _people(trials)
    context: Context = {}
    if trials.rule.gives_classes and (
        fairness := group_fairness(people, trials.baseline.decisions)
    ):
        context["fairness"] = fairness
    if references:
        context["beside"] = {name: reference(t, population) for name, t in references.items()}
    with_held = trials if settings.get("batches") == HELD else references.get(HELD)
    held = None if with_held is None else with_held.stats.changes
    has_controls = {"order", "rounding"} <= set(trials.controls)
    if held is not None and has_controls and PERTURBATIONS[trials.perturbation].only_removes:
        flips = _caused(trials, held)
        context["caused"], table["caused_by"] = (
            population.counts(flips.luf),
            _first_ids(trials, flips),
        )
    summary: Summary = {
        "format": FORMAT,
        "kind": KIND,
        "settings": dict(settings),
        **scope(trials),
        **quality(trials),
        **unfairness(trials, population, is_random_sample="chosen_by_loss" not in about),
        **context,
        "wording": {"noun": people.noun, "unit": people.unit},
        **about,
        "environment": {"oneout": version("oneout"), **about.get("environment", {})},
    }
    groups = {f"group:{name}": values for name, values in people.groups.items()}
    table = table.assign(bound=summary["bound"], **groups)
    others = pd.DataFrame()
    for name, each in references.items():
        others[f"{name}_decision"] = each.rule.shown(each.baseline, people.classes)
        others[f"{name}_luf"] = each.flips.luf.astype(int)
        if each.counts_all:
            others[f"{name}_flips"] = each.flips.by_others
    scores = MemberScores.of(trials, held)
    return Findings(summary, table, _removals(trials), scores, references=others)


def decision_table(people: People, prediction: Prediction, rule: DecisionRule) -> pd.DataFrame:
    """Return `id, split, label, decision` for everyone, in the data's own words."""
    labels: object = "" if people.labels is None else people.labels
    if people.classes and people.labels is not None:
        labels = pd.array(list(people.classes), TEXT)[people.labels]
    return pd.DataFrame(
        {
            "id": pd.array(people.ids, TEXT),
            "split": pd.array(["test", "train"], TEXT)[people.is_train.astype(int)],
            "label": labels,
            "decision": rule.shown(prediction, people.classes),
        }
    )


def _caused(trials: Trials, held: Changes) -> Flips:
    fragile = trials.control_flips["order"].luf | trials.control_flips["rounding"].luf
    return trials.count(caused(trials.stats.changes, held, fragile))


def _people(trials: Trials) -> pd.DataFrame:
    flips, stats, scores, rule = trials.flips, trials.stats, trials.baseline.scores, trials.rule
    shown = np.arange(len(scores)), trials.rule.outcomes(trials.baseline)
    ranges = {
        "score": scores[shown],
        "score_low": stats.low[shown],
        "score_high": stats.high[shown],
        "largest_change": stats.largest_change,
    }
    return decision_table(trials.people, trials.baseline, trials.rule).assign(
        confidence=stats.rule.confidence(scores).round(6),
        flips=flips.by_others,
        self_flips=flips.by_self,
        luf=flips.luf.astype(int),
        flipped_without=_first_ids(trials, flips),
        **{name: rule.rounded(values) for name, values in ranges.items()},
        **({"margin": rule.margins(scores)} if isinstance(rule, Amount) else {}),
        **(_resampled(trials) if trials.perturbation == "bootstrap" and trials.removals else {}),
        **{f"{name}_flips": each.by_others for name, each in trials.control_flips.items()},
        **({} if trials.radius is None else {"certified_radius": trials.radius}),
        **({"referral_moves": flips.moves} if trials.refers else {}),
    )


def _resampled(trials: Trials) -> dict[str, NDArray[np.float64]]:
    """Return Riley and Collins's measures."""
    shares = trials.flips.by_others / len(trials.removals)
    return {"mape": trials.rule.rounded(trials.stats.mean_change), "instability": shares.round(6)}


def _first_ids(trials: Trials, flips: Flips) -> list[str]:
    return ["" if first == NEVER else trials.removals[first].id for first in flips.first.tolist()]


def _removals(trials: Trials) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "loo_index": np.array([removal.loo_index for removal in trials.removals], np.int64),
            "id": [removal.id for removal in trials.removals],
            "flips": trials.flips.of_train + trials.flips.of_test,
            "test_flips": trials.flips.of_test,
        }
    )
