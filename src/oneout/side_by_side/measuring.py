"""The figures and tables of a comparison."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from oneout.findings.findings import Findings
from oneout.measures.decisions import REFERRED
from oneout.measures.flips import count_flips
from oneout.measures.groups import groups_of
from oneout.measures.paired import Auc, Mean, Measure, measured_in_pairs
from oneout.paired import ComparedGroup, ComparedModel, ComparisonSummary, Part
from oneout.perturbations.one_out import ONE_OUT
from oneout.reports.caveats import uncounted, warnings_of
from oneout.reports.side_by_side_wording import is_by_loss
from oneout.reports.wording import is_amount
from oneout.side_by_side.folder import FORMAT, KIND
from oneout.side_by_side.matching import Entrant, favourable_of, lined_up, shared_removals
from oneout.side_by_side.moves import directions, moves_of
from oneout.side_by_side.notes import notes_on

GROUP = "group:"


class SharedFlips:
    """What the shared removals do to an audit's test rows.

    An exact audit may have left flips uncounted, all of people who flip anyway. Once removals are
    cut, some of those people may flip unseen: at most `unseen` of them.
    """

    def __init__(self, entrant: Entrant, shared: set[str]) -> None:
        audit, rows = entrant.audit, entrant.rows
        is_shared, changes = audit.removals["id"].isin(shared).to_numpy(), audit.scores.changes
        found = count_flips(
            changes.where(is_shared[changes.member]),
            (audit.people["split"] == "train").to_numpy(),
            len(audit.scores.rule.words(entrant.summary["classes"])) - 1,
        )
        self.flips, self.moves = found.by_others[rows], found.moves[rows]
        self.uncounted = uncounted(entrant.summary, "test")
        others = int(np.sum(entrant.people["luf"].to_numpy(bool) & (self.flips == 0)))
        self.unseen = min(self.uncounted, others)


class Measuring:
    def __init__(self, audits: Mapping[str, Findings]) -> None:
        self._entrants = entrants = lined_up(audits)
        self._first, self._favourable = entrants[0], favourable_of(entrants)
        self._shared = shared_removals(entrants)
        self._flips = [SharedFlips(each, self._shared) for each in entrants]
        self._directions = [directions(self._first, each, self._favourable) for each in entrants]
        self._person, _ = pd.factorize(self._first.people["id"], sort=True)
        self._refers = any("referred" in each.summary for each in entrants)

    @cached_property
    def summary(self) -> ComparisonSummary:
        is_exact = all(
            each.summary["exhaustive"] and each.summary["removals"] == len(self._shared)
            for each in self._entrants
        )
        columns = {name.removeprefix(GROUP): each for name, each in self._groups.items()}
        groups: list[ComparedGroup] = [
            {"group": group, **self._part(rows)} for group, rows in groups_of(columns)
        ]
        return {
            "format": FORMAT,
            "kind": KIND,
            "favourable": self._favourable,
            "perturbation": self._first.summary.get("perturbation", ONE_OUT.name),
            "removals": len(self._shared),
            "bound": "exact" if is_exact else "lower bound",
            **self._part(np.arange(len(self._person))),
            "notes": notes_on(self._entrants, self._shared),
            "groups": groups,
            "models": list(map(self._model, self._entrants, self._flips, self._directions)),
        }

    @cached_property
    def people(self) -> pd.DataFrame:
        """A row for each test row, with each model's columns."""
        columns: dict[str, object] = {}
        for each, flips, direction in zip(
            self._entrants, self._flips, self._directions, strict=True
        ):
            found = {"decision": each.people["decision"], "score": each.people["score"]}
            found |= {"flips": pd.Series(flips.flips)} if self._shared else {}
            if self._shared and "referred" in each.summary:
                found["referral_moves"] = pd.Series(flips.moves)
            found |= {} if each is self._first else {"direction": pd.Series(direction)}
            columns |= {f"{key}:{each.name}": values for key, values in found.items()}
        return pd.concat([self._who, pd.DataFrame(columns | self._groups)], axis="columns")

    @cached_property
    def changed(self) -> pd.DataFrame:
        """A row for each test row and model that decides otherwise than the first."""
        tables: list[pd.DataFrame] = [
            self._who.assign(
                model=each.name,
                **{"from": self._first.people["decision"], "to": each.people["decision"]},
                direction=direction,
                **self._groups,
            )[direction != ""]
            for each, direction in zip(self._entrants, self._directions, strict=True)
        ]
        return pd.concat(tables[1:], ignore_index=True)

    @cached_property
    def _who(self) -> pd.DataFrame:
        people = self._first.people
        return people.assign(row=people.groupby("id").cumcount() + 1)[["id", "row", "label"]]

    @cached_property
    def _groups(self) -> dict[str, NDArray[np.object_]]:
        """Each column of groups, from the first audit that has it."""
        found: dict[str, NDArray[np.object_]] = {}
        for each in self._entrants:
            for name in each.people.filter(regex=f"^{GROUP}"):
                found.setdefault(str(name), each.people[name].to_numpy(object))
        return found

    def _part(self, rows: NDArray[np.intp]) -> Part:
        return {
            "rows": len(rows),
            "people": len(np.unique(self._person[rows])),
            "measures": measured_in_pairs(self._measures, rows, self._person),
            "other_decision": [int(np.sum(each[rows] != "")) for each in self._directions],
        }

    def _model(
        self, each: Entrant, flips: SharedFlips, direction: NDArray[np.str_]
    ) -> ComparedModel:
        return {
            "name": each.name,
            "flipped": int(np.count_nonzero(flips.flips)) if self._shared else None,
            "uncounted": flips.unseen if self._shared else 0,
            "moves": moves_of(self._first, each, direction),
            "warnings": warnings_of(each.summary),
            "audit": each.summary,
        }

    @cached_property
    def _measures(self) -> dict[str, Sequence[Measure | None]]:
        by_model = [
            _quality(each) | self._steadiness(each, flips)
            for each, flips in zip(self._entrants, self._flips, strict=True)
        ]
        names = ("accuracy", "rmse", "mae", "auc", "referred", "flip_rate", "luf", "changed")
        return {
            name: [each.get(name) for each in by_model]
            for name in names
            if any(name in each for each in by_model)
        }

    def _steadiness(self, each: Entrant, flips: SharedFlips) -> dict[str, Measure]:
        found: dict[str, Measure] = {}
        if self._refers:
            found["referred"] = Mean(each.baseline.decisions == REFERRED)
        if not (count := len(self._shared)):
            return found
        found["luf"] = Mean(flips.flips > 0, lacks=flips.unseen)
        if self._refers:
            found["changed"] = Mean(flips.flips + flips.moves > 0, lacks=flips.unseen)
        if not any(is_by_loss(other.summary) for other in self._entrants):
            found["flip_rate"] = Mean(flips.flips / count, 1 / count, flips.uncounted / count)
        return found


def _quality(each: Entrant) -> dict[str, Measure]:
    summary, labels, scores = each.summary, each.people["label"], each.baseline.scores
    if not each.has_labels:
        return {}
    if is_amount(summary):
        misses = np.abs(scores[:, 0] - labels.to_numpy(float))
        return {"rmse": Mean(misses**2, 0, is_root=True), "mae": Mean(misses, 0)}
    found: dict[str, Measure] = {}
    if "decision" not in summary:
        found["accuracy"] = Mean((each.people["decision"] == labels).to_numpy(bool))
    if len(summary["classes"]) == 2 and summary["probabilities"]:
        found["auc"] = Auc(scores[:, 1], (labels == summary["classes"][1]).to_numpy(bool))
    return found
