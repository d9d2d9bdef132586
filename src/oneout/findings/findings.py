"""What an audit finds: a summary, a table of people and a table of removals."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from oneout.data.people import People
from oneout.findings.summary import comparison, everyone, flip_rate, quality, scope, unfairness
from oneout.findings.trials import Trials
from oneout.grouping import group_fairness
from oneout.measures.blame import is_caused
from oneout.measures.decisions import Decisions, Prediction, confidence, decision_words
from oneout.measures.flips import NEVER, Flips, count_flips
from oneout.measures.multiplicity import score_range

FORMAT = 1
KIND = "oneout audit"
HELD = "held"


@dataclass(frozen=True, repr=False)
class Findings:
    """The content of an audit's folder. docs/files.md explains each key and column.

    `held` has the same removals with the batches held, where those were trained. `exhibits` has
    what a local report shows of the data itself.
    """

    summary: dict[str, Any]
    people: pd.DataFrame
    removals: pd.DataFrame
    trials: Trials
    held: Iterable[Prediction] | None
    exhibits: Mapping[str, Any] = field(default_factory=dict)


def findings_of(
    trials: Trials,
    about: Mapping[str, Any],
    beside: Mapping[str, Trials] | None = None,
) -> Findings:
    """Measure the trials. `about` adds keys to the summary, `settings` among them.

    `beside` holds the same removals for other models, and for this one with the batches `held`.
    """
    people, population, beside = trials.people, everyone(trials.people), beside or {}
    summary: dict[str, Any] = {"format": FORMAT, "kind": KIND, "settings": {}}
    summary |= scope(trials) | quality(trials) | group_fairness(people, trials.baseline.decisions)
    table = _people(trials)
    if trials.removals:
        summary |= unfairness(trials, population)
        if not about.get("chosen_by_loss"):
            summary["flip_rate"] = flip_rate(trials, population)
    if beside:
        summary["beside"] = {name: comparison(each, population) for name, each in beside.items()}
    held = _held(trials, beside, about)
    if held is not None and {"order", "rounding"} <= set(trials.controls):
        caused = _caused(trials, held)
        summary["caused"] = population.counts(caused.luf)
        table["caused_by"] = _first_ids(trials, caused)
    summary |= {"wording": {"noun": people.noun, "unit": people.unit}, **about}
    summary["environment"] = {"oneout": version("oneout"), **about.get("environment", {})}
    groups = {f"group:{name}": values for name, values in people.groups.items()}
    table = table.assign(bound=summary["bound"], **groups)
    return Findings(summary, table, _removals(trials), trials, held)


def decision_table(people: People, decisions: Decisions) -> pd.DataFrame:
    """Return `id, split, label, decision` for everyone, in the data's own words."""
    classes = decision_words(people.classes)
    return pd.DataFrame(
        {
            "id": np.array(people.ids, object),
            "split": np.array(["test", "train"], object)[people.is_train.astype(int)],
            "label": "" if people.labels is None else classes[people.labels],
            "decision": classes[decisions],
        }
    )


def _held(
    trials: Trials, beside: Mapping[str, Trials], about: Mapping[str, Any]
) -> Iterable[Prediction] | None:
    if about["settings"].get("batches") == HELD:
        return trials.without
    return beside[HELD].without if HELD in beside else None


def _caused(trials: Trials, held: Iterable[Prediction]) -> Flips:
    baseline, people = trials.baseline.decisions, trials.people
    fragile = trials.control_flips["order"].luf | trials.control_flips["rounding"].luf

    def only_caused() -> Iterator[tuple[Decisions, tuple[int, ...]]]:
        for without, kept, removal in zip(trials.without, held, trials.removals, strict=True):
            caused = is_caused(baseline, without.decisions, kept.decisions, fragile)
            yield np.where(caused, without.decisions, baseline), removal.rows

    return count_flips(baseline, only_caused(), people.is_train, len(people.classes))


def _people(trials: Trials) -> pd.DataFrame:
    flips, (scores, decisions), outcomes = trials.flips, trials.baseline, trials.baseline.outcomes
    members = ((prediction.scores, own) for prediction, own in trials.members)
    low, high = score_range(scores, members, outcomes)
    ranges = {
        "score": scores[np.arange(len(scores)), outcomes],
        "score_low": low,
        "score_high": high,
        "largest_change": trials.largest_change,
    }
    return decision_table(trials.people, decisions).assign(
        confidence=confidence(scores, trials.threshold).round(6),
        flips=flips.by_others,
        self_flips=flips.by_self,
        luf=flips.luf.astype(int),
        flipped_without=_first_ids(trials, flips),
        **{name: values.astype(float).round(6) for name, values in ranges.items()},
        **{f"{name}_flips": each.by_others for name, each in trials.control_flips.items()},
        **({} if trials.radius is None else {"certified_radius": trials.radius}),
        **({"referral_moves": flips.moves} if trials.refers else {}),
    )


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
