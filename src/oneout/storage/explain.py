"""One person in a stored audit: their scores across the members, and who flips them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from oneout.errors import InputError
from oneout.measures.blame import is_caused
from oneout.measures.decisions import Prediction, decision_words, is_flip
from oneout.storage.folder import SCORES, read_folder
from oneout.storage.score_arrays import read_rows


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
    names = ["without", "without_decision", *(["held_decision"] if "caused" in summary else [])]
    try:
        with np.load(folder / SCORES) as stored:
            first = Prediction(stored["baseline"][rows], stored["baseline_decision"][rows])
            removal, own_row = stored["own"].T
        scores, decisions, *held = (read_rows(folder / SCORES, name, rows) for name in names)
    except (OSError, BadZipFile, KeyError, ValueError, IndexError) as error:
        raise InputError(f"{folder / SCORES} is damaged: {error}") from error
    words, explanations = decision_words(summary["classes"]), []
    for column, row in enumerate(rows):
        person = {str(key): value for key, value in people.iloc[row].items()}
        baseline, without = first.decisions[column], decisions[:, column]
        own = np.isin(np.arange(len(removals)), removal[own_row == row])
        fragile = np.array(person.get("order_flips", 0) + person.get("rounding_flips", 0) > 0)
        table = removals[["loo_index", "id"]].assign(
            decision=words[without],
            score=scores[:, column, first.outcomes[column]],
            flips=is_flip(baseline, without) & ~own,
            own=own,
            caused=bool(held) and is_caused(baseline, without, held[0][:, column], fragile),
        )
        explanations.append(Explanation(row, person, table))
    return summary, explanations
