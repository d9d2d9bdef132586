"""One person in a stored audit: their scores across the members, and who flips them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from oneout.errors import InputError
from oneout.measures.decisions import decision_words, is_flip
from oneout.measures.effects import caused
from oneout.storage.folder import SCORES, read_folder
from oneout.storage.score_arrays import read_scores


@dataclass(frozen=True)
class Explanation:
    """One row of people.csv, and what each removal does to it.

    `removals` has `loo_index, id, decision, score, flips, own, caused`. A score is the probability
    of the baseline's decision.
    """

    row: int
    person: dict[str, Any]
    removals: pd.DataFrame

    @property
    def flipping(self) -> pd.DataFrame:
        """The removals that flip the row: first those that cause it, then the strongest."""
        flips = self.removals[self.removals["flips"]]
        return flips.sort_values(["caused", "score"], ascending=[False, True])


def explain(folder: Path, person_id: str) -> tuple[dict[str, Any], list[Explanation]]:
    """Return the audit's summary, and an explanation for each row with this id."""
    summary, people, removals = read_folder(folder)
    rows = np.flatnonzero(people["id"] == person_id.strip()).tolist()
    if not rows:
        example = people.sort_values("flips", kind="stable")["id"].iloc[-1]
        raise InputError(
            f"Nobody in {folder} has the id {person_id!r}. One id there is {example!r}."
        )
    if not len(removals):
        raise InputError(f"The audit in {folder} has no removals to explain.")
    scores, words = read_scores(folder / SCORES), decision_words(summary["classes"])
    fragile = (people.filter(["order_flips", "rounding_flips"]).sum(axis=1) > 0).to_numpy()
    explanations, positions = [], np.arange(len(removals))
    held = scores.held if "caused" in summary else None
    for row in rows:
        person = {str(key): value for key, value in people.iloc[row].items()}
        changes = scores.changes.where(scores.changes.person == row)
        without = changes.decisions_about([row])[:, 0]
        own = np.isin(positions, scores.removed[scores.removed[:, 1] == row, 0])
        causes = caused(changes, held, fragile).member.tolist() if held else []
        table = removals[["loo_index", "id"]].assign(
            decision=words[without],
            score=scores.scores_of(row),
            flips=is_flip(changes.baseline[row], without) & ~own,
            own=own,
            caused=np.isin(positions, causes),
        )
        explanations.append(Explanation(row, person, table))
    return summary, explanations
