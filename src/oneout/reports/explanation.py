"""One person's decision across an audit's removals, in words."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import escape

from oneout.formatting import amount, percent
from oneout.perturbations.base import Perturbation
from oneout.perturbations.controls import CONTROLS
from oneout.reports.caveats import void_sentences
from oneout.reports.reading import decision_rule
from oneout.reports.statement import save_statement
from oneout.reports.wording import (
    evidence,
    is_amount,
    keeps_removed_rows,
    perturbation_of,
    scored_class,
)
from oneout.summary import Summary

LISTED_REMOVALS = 10
BAR_WIDTH = 40


@dataclass(frozen=True, repr=False, eq=False)
class Explanation:
    """One row of an audit's people, and what each removal does to it.

    Attributes
    ----------
    person : pandas.Series
        Their row of `Audit.people`.
    removals : pandas.DataFrame
        For each removal: its `loo_index` and `id`, the `decision` that it gives, its `score` for
        the baseline's decision, and whether it `flips` them, is their `own`, and `caused` the flip.
        For an amount, `score` is the amount, and `decision` says which way it leaves the margin.
    """

    summary: Summary
    row: int
    person: "pd.Series[Any]"
    removals: pd.DataFrame
    which_row: str = ""
    together: list[str] | None = None
    safe_size: int = 0
    no_set: str = ""
    rule: str = ""
    """The sentence on the decision rule, where it is not the audit's."""

    @property
    def decision(self) -> str | float:
        """The class, the band or the amount."""
        return (float if is_amount(self.summary) else str)(self.person["decision"])

    def said(self, decision: Any) -> str:
        """Write a decision or a label as a sentence has it."""
        return amount(decision) if is_amount(self.summary) else f"“{decision}”"

    def under(self, removal: Any) -> str:
        """Say what one row of `removals` gives."""
        if is_amount(self.summary):
            return f"{amount(removal['score'])} ({removal['decision']})"
        sure = f", with a score of {percent(removal['score'])} for {self.scored}"
        return self.said(removal["decision"]) + sure * self.summary["probabilities"]

    @property
    def change(self) -> Perturbation:
        return perturbation_of(self.summary)

    @property
    def scored(self) -> str:
        """Name the class that the scores are for."""
        if "bands" in self.summary:
            return f"“{scored_class(self.summary)}”"
        return (
            f"“{self.decision}”"
            if self.decision in self.summary["classes"]
            else "the leading class"
        )

    @property
    def flips(self) -> int:
        """How many of the audited removals of someone else change the decision."""
        return int(self.person["flips"])

    @property
    def flipping(self) -> pd.DataFrame:
        """The removals that flip the row: first those that cause it, then the strongest."""
        flips = self.removals[self.removals["flips"]]
        move = (flips["score"] - self.person["score"]).abs()
        return flips.iloc[np.lexsort((-move, ~flips["caused"]))]

    @property
    def flipping_set(self) -> list[str] | None:
        """The ids of the fewest people known to flip the decision by leaving, or None."""
        alone = list(self.flipping["id"][:1]) if self.change.takes_one_person else []
        return alone or self.together

    @property
    def fewest_removals(self) -> int:
        """It is proved that no smaller set of other people flips the decision by leaving."""
        summary = self.summary
        is_exact = summary["exhaustive"] and perturbation_of(summary).takes_one_person
        is_stable = is_exact and not self.flips and not keeps_removed_rows(summary)
        return 1 + max(is_stable, self.safe_size, int(self.person.get("certified_radius", 0)))

    def save(self, path: str | Path) -> Path:
        """Write a statement for the person, as one printable page of HTML, and return its path.

        It names nobody else. It replaces an earlier statement, and no other file.
        """
        return save_statement([self], Path(path))

    def lines(self) -> list[str]:
        person = self.person
        side = "a training row" if person["split"] == "train" else "new to the model"
        outcome = (
            f" The true outcome is {self.said(person['label'])}." if person["label"] != "" else ""
        )
        first = (
            f"Id {person['id']}{self.which_row} ({side}) gets {self.said(self.decision)}.{outcome}"
        )
        return [
            first,
            *(self._scores() if self.summary["probabilities"] else ()),
            *self._range(),
            *self._flips(),
            *self._sets(),
            *self._if_new(),
        ]

    def __repr__(self) -> str:
        return with_evidence(self.summary, [self.lines()], self.rule)

    def _repr_html_(self) -> str:
        return f'<pre style="white-space: pre-wrap">{escape(repr(self))}</pre>'

    def _scores(self) -> list[str]:
        person, scores = self.person, self.removals["score"][~self.removals["own"]]
        subject = "that decision" if self.decision in self.summary["classes"] else self.scored
        said = (
            f"The score for {subject} is {percent(person['score'])}. Across the "
            f"{self.change.noun}s it runs from {percent(person['score_low'])} to "
            f"{percent(person['score_high'])}"
        )
        # A large audit keeps the scores of changed decisions only.
        if scores.isna().any():
            return [f"{said}."]
        counts, _ = np.histogram(scores, bins=10, range=(0, 1))
        lengths = np.ceil(BAR_WIDTH * counts / max(counts.max(), 1)).astype(int)
        bars = [
            f"  {10 * band:>3}–{10 * band + 10:>3}%  {'#' * lengths[band]} {counts[band]:,}"
            for band in np.flatnonzero(counts)
        ]
        return [f"{said}:", *bars]

    def _if_new(self) -> list[str]:
        person, lines = self.person, []
        if unknown := person.get("unknown"):
            lines.append(f"Warning: they have a value unlike any that the audit saw, in {unknown}.")
        if person.get("id_in_training"):
            lines.append("A training person has this id too, and counts as someone else here.")
        if person["split"] == "new" and "shortcut" in self.summary and person["bound"] != "exact":
            lines.append("More removals may flip it, which lie too near the cut-off for the bound.")
        return lines

    def _range(self) -> list[str]:
        if not is_amount(self.summary):
            return []
        low, high, margin = (
            amount(self.person[key]) for key in ("score_low", "score_high", "margin")
        )
        return [
            f"Across the {self.change.noun}s it runs from {low} to {high}, "
            f"and its margin is {margin}."
        ]

    def _sets(self) -> list[str]:
        moves = self.person.get("referral_moves")
        if self.fewest_removals == 1 or "certified_radius" in self.person or moves:
            return []
        safe = self.fewest_removals - 1
        said = "No one other person’s absence changes this."
        said += f" Nor, by proof, does that of any {safe:,} or fewer together." * (safe > 1)
        if self.together is None:
            return [f"{said} {self.no_set}".strip()]
        fewer = ", and fewer may do" * (len(self.together) > self.fewest_removals)
        ids = textwrap.fill(
            ", ".join(self.together),
            100,
            initial_indent="  ",
            subsequent_indent="  ",
            break_long_words=False,
            break_on_hyphens=False,
        )
        return [
            f"{said} These {len(self.together):,} together would, as a refit confirms{fewer}:",
            ids,
        ]

    def _flips(self) -> list[str]:
        person, flips, others = self.person, self.flipping, (~self.removals["own"]).sum()
        kind = (
            "Removals of someone else"
            if self.change.takes_one_person
            else f"{self.change.noun.capitalize()}s"
        )
        lines = [f"{kind} that flip it: {len(flips):,} of {others:,}."]
        for flip in flips.head(LISTED_REMOVALS).to_dict("records"):
            cause = "; this removal causes it" if flip["caused"] else ""
            which = f"{self.change.under(flip['id'])} (loo_index {flip['loo_index']})"
            lines.append(f"  {which}: {self.under(flip)}{cause}")
        if len(flips) > LISTED_REMOVALS:
            where = ", which scores.npz holds" * (person["split"] != "new")
            lines.append(f"  and {len(flips) - LISTED_REMOVALS:,} more{where}")
        if moves := person.get("referral_moves"):
            lines.append(f"Removals that move them between a decision and a referral: {moves:,}.")
        if radius := person.get("certified_radius"):
            lines.append(
                f"It is certified: no removal of up to {radius:,} of the training people flips it."
            )
        if person["self_flips"]:
            lines.append("Their own removal flips it, which is not counted above.")
        counts = {each.name: person.get(f"{each.name}_flips") for each in CONTROLS}
        if controls := [f"{name} {n:,}" for name, n in counts.items() if n is not None]:
            matched = self.summary.get("matched_removals")
            each = matched["count"] if matched else len(self.removals)
            lines.append(
                f"Controls that flip it with nobody removed, of {each:,} each: "
                f"{', '.join(controls)}."
            )
        return lines


def with_evidence(summary: Summary, rows: Sequence[Sequence[str]], rule: str = "") -> str:
    """Put what the audit rests on around the lines about each of a person's rows."""
    opening = void_sentences(summary)
    closing = filter(None, [rule or decision_rule(summary), evidence(summary)])
    return "\n".join([*opening, *(line for lines in rows for line in (*lines, "")), *closing])
