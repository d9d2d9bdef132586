"""What each audited removal does to someone who was not in the audit."""

from collections.abc import Iterator
from typing import cast

import numpy as np
import pandas as pd

from oneout.data.dataset import Features
from oneout.errors import InputError
from oneout.findings.explain import removal_table, rows_with_id, which_row
from oneout.findings.findings import Findings
from oneout.findings.scores import MemberScores
from oneout.measures.quota import Quota
from oneout.measures.rule_choice import stored_rule
from oneout.reports.explanation import Explanation
from oneout.reports.reading import decision_rule
from oneout.reports.wording import perturbation_of
from oneout.serving.inputs import NewPeople
from oneout.serving.models import SavedModels
from oneout.summary import Summary


def explanations_of_new(
    audit: Findings, models: SavedModels, people: NewPeople, person_id: str
) -> Iterator[tuple[Explanation, Features]]:
    """Yield one for each row with this id, and that row's features.

    As in `oneout score`, every removal counts as someone else's, and a quota ranks all the people.
    """
    if not len(rows := rows_with_id(pd.Series(people.ids), person_id)):
        column = models.manifest["inputs"].get("id")
        source = f"the column {column}" if column else "a data frame's index"
        raise InputError(
            f"None of the people given has the id {person_id!r}. One id is {people.ids[0]!r}. The "
            f"ids come from {source}, or else are the rows' numbers."
        )
    if not len(audit.removals):
        raise InputError("This audit has no removals to explain.")
    if not isinstance(stored_rule(models.manifest["decision"]), Quota):
        people, rows = _only(people, rows), list(range(len(rows)))
    decisions, stats = models.decide_with_stats(people, in_full=True)
    nobody = np.zeros((0, 2), np.int64)
    scores = MemberScores(stats.baseline, nobody, stats.changes, None, None, stats.rule)
    outcomes, trained = stats.rule.outcomes(stats.baseline), audit.people.query("split == 'train'")
    is_named = models.manifest["inputs"].get("id") is not None
    decisions = decisions.assign(
        split="new",
        label="",
        self_flips=0,
        score_low=stats.rule.rounded(stats.low[np.arange(len(outcomes)), outcomes]),
        score_high=stats.rule.rounded(stats.high[np.arange(len(outcomes)), outcomes]),
        pool=len(people.ids),
        id_in_training=is_named and people.ids[rows[0]] in set(trained["id"]),
    )
    summary, rule = audit.summary.copy(), ""
    if perturbation_of(summary).takes_one_person:
        # Some models of release 0.1 prove less than their summary says.
        summary["exhaustive"] &= models.manifest["exhaustive"]
    if isinstance(stats.rule, Quota):
        pool = {"test_rows": len(people.ids), "tied": stats.rule.tied(stats.baseline.scores)}
        rule = decision_rule(cast(Summary, {**audit.summary, **pool}))
        rule += " The people given are the pool, so all this holds for them alone."
    for number, row in enumerate(rows, start=1):
        table = removal_table(audit, scores, row).assign(caused=False)
        which = which_row(number, len(rows))
        found = Explanation(summary, row, decisions.iloc[row], table, which, rule=rule)
        yield found, _only(people, [row]).features


def _only(people: NewPeople, rows: list[int]) -> NewPeople:
    ids, features, unknown = people
    taken = features.iloc[rows] if hasattr(features, "iloc") else features[rows]
    return NewPeople([ids[row] for row in rows], taken, [unknown[row] for row in rows])
