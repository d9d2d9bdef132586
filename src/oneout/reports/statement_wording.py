"""A statement's sentences: plain words for the person whom a decision is about.

None of them may name another person or a cohort, so they take only counts from the removals.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any, Protocol

import pandas as pd

from oneout.formatting import amount, percent
from oneout.measures.bands import Bands
from oneout.measures.quota import Quota
from oneout.measures.rule_choice import stored_rule
from oneout.reports.caveats import Void, is_remedy_of_fitted, uncounted, voids
from oneout.reports.wording import (
    cut_off,
    is_amount,
    is_vote,
    keeps_removed_rows,
    margin,
    perturbation_of,
    scored_class,
)
from oneout.summary import Summary

HEAD, TAIL = 40, 19
VOIDS = {
    Void.NOT_DEPLOYED: (
        "The model that was checked is not the one in use. The decision and the figures below "
        "may not be those that you were given."
    ),
    Void.CONSTANT: (
        "This model treats nearly everyone alike. That a result does not change is then no sign "
        "that it is sound."
    ),
    Void.LEAK: (
        "The model was given information that all but reveals the outcome, and that may not be "
        "known when a real decision is made. So the check may say little about real decisions."
    ),
}


class Explained(Protocol):
    """What a statement reads of an `Explanation`."""

    @property
    def summary(self) -> Summary: ...
    @property
    def person(self) -> "pd.Series[Any]": ...
    @property
    def removals(self) -> pd.DataFrame: ...
    @property
    def which_row(self) -> str: ...
    @property
    def flipping_set(self) -> list[str] | None: ...
    @property
    def fewest_removals(self) -> int: ...


class Result(IntEnum):
    """What the check found for one row, from the least comfort to the most."""

    FLIPPED, MOVED, OWN, REFERRED, OPEN, PROVED = range(6)


def short(text: object) -> str:
    """Cut the middle from a user's long text, so that the statement stays on one page."""
    words = " ".join(str(text).split())
    return words if len(words) <= HEAD + 1 + TAIL else f"{words[:HEAD]}…{words[-TAIL:]}"


def quoted(text: object) -> str:
    return f"“{short(text)}”"


def caveats(summary: Summary) -> list[str]:
    """Return what voids the result."""
    found = voids(summary)
    if is_remedy_of_fitted(summary) and Void.NOT_DEPLOYED not in found:
        found.insert(0, Void.NOT_DEPLOYED)
    return [VOIDS[each] for each in found]


def change(summary: Summary) -> str:
    return perturbation_of(summary).had(short(summary["wording"]["unit"]))


def counted(count: int, summary: Summary) -> str:
    """Write a number of other training people."""
    unit = short(summary["wording"]["unit"])
    plural = "people" if unit == "person" else f"{unit}s"
    return f"one other {unit}" if count == 1 else f"{count:,} other {plural}"


class Case:
    """One row of the person's."""

    def __init__(self, explained: Explained) -> None:
        self._explained, self.which_row = explained, explained.which_row
        self.summary, self.person = summary, person = explained.summary, explained.person
        self._removals = removals = explained.removals
        self.tried, self.flips = int((~removals["own"]).sum()), int(person["flips"])
        self.moves = int(person.get("referral_moves", 0))
        self.is_referred = "referred" in summary and person["decision"] not in summary["classes"]
        own = removals["decision"][removals["own"]]
        self.own_changes = bool(person["self_flips"]) or (
            "referred" in summary and bool((own != person["decision"]).any())
        )
        self.is_void, self.is_of_one = (
            bool(caveats(summary)),
            perturbation_of(summary).takes_one_person,
        )
        self.subject = "amount" if is_amount(summary) else "decision"

    @property
    def safe_size(self) -> int:
        """It is proved that no set of so many other people, or of fewer, changes it."""
        is_claimed = self.is_of_one and not (self.is_void or self.is_referred or self.moves)
        return self._explained.fewest_removals - 1 if is_claimed else 0

    @property
    def result(self) -> Result:
        is_covered = self.summary["exhaustive"] and not keeps_removed_rows(self.summary)
        marks = {
            Result.REFERRED: self.is_referred,
            Result.FLIPPED: self.flips,
            Result.MOVED: self.moves,
            Result.OWN: self.own_changes,
            Result.PROVED: self.safe_size or (is_covered and not self.is_void),
        }
        return next((result for result, applies in marks.items() if applies), Result.OPEN)

    @property
    def headline(self) -> str:
        had, subject = f"had {change(self.summary)}", self.subject
        if self.is_void:
            return f"This check cannot tell you how firm your {subject} is."
        other, same = "been different", "been the same"
        if is_amount(self.summary):
            other, same = (
                f"{v} {margin(self.summary)}" for v in ("moved by over", "stayed within")
            )
        proved = f"our {subject} would have {same} {had}."
        return {
            Result.REFERRED: "The model made no decision about you. It left that to a person.",
            Result.FLIPPED: f"Your {subject} could have {other} {had}.",
            Result.MOVED: f"Your case could have been left to a person to decide {had}.",
            Result.OWN: f"Your {subject} changed when your own record was left out.",
            Result.OPEN: f"The check found no change in your {subject}, but cannot rule one out.",
            Result.PROVED: f"If the assumption below holds, y{proved}"
            if assumptions(self.summary)
            else f"Y{proved}",
        }[self.result]

    @property
    def decision(self) -> str:
        if self.is_referred:
            return "none (left to a person)"
        decision = self.person["decision"]
        if is_amount(self.summary):
            return amount(decision)
        return f"band {quoted(decision)}" if "bands" in self.summary else quoted(decision)

    @property
    def closeness(self) -> list[str]:
        """Say how close it was. The first sentence can stand alone."""
        summary, person = self.summary, self.person
        low, high, score = (float(person[key]) for key in ("score_low", "score_high", "score"))
        if is_amount(summary):
            return [
                f"In the check it stayed between {amount(low)} and {amount(high)}.",
                f"A move of over {self._margin} counts as a change.",
            ]
        if is_vote(summary):
            who = "The leading outcome" if self.is_referred else "This decision"
            few = ", too few to decide" * self.is_referred
            return [f"{who} had {percent(score, 0)} of the votes{few}.", "Several models vote."]
        if isinstance(rule := stored_rule(summary.get("decision")), Quota):
            return self._rank(rule)
        if not summary["probabilities"]:
            return ["The model gives no score, so it does not show how close this was."]
        if isinstance(rule, Bands):
            line = min(rule.edges, key=lambda edge: abs(edge - score))
            name, where = scored_class(summary), "The nearest edge of a band is"
        elif found := cut_off(summary):
            (name, line), where = found, "That outcome needs at least"
            if person["decision"] != name:
                low, high, score = 1 - high, 1 - low, 1 - score
        else:
            name, line, where = person["decision"], 0.5, ""
        digits = _digits([low, score, high], line)
        said = f"Your score for {quoted(name)} was {percent(score, digits)}"
        if where:
            said += f". {where} {100 * line:.6g}%."
        elif len(summary["classes"]) == 2:
            said += f", against {percent(1 - score, digits)} for the other outcome."
        else:
            said += f". The two highest scores were {100 * person['confidence']:.1f} points apart."
        ends = f"between {percent(low, digits)} and {percent(high, digits)}"
        return [said, f"In the check your score stayed {ends}."]

    def _rank(self, rule: Quota) -> list[str]:
        summary, person = self.summary, self.person
        new = int(person.get("pool", summary["test_rows"]))
        pool = summary["train_rows"] if person["split"] == "train" else new
        places = rule.places(pool, new)
        away = max(round(person["confidence"] * pool + 0.5), 1)
        rank = places + 1 - away if person["decision"] == scored_class(summary) else places + away
        return [
            f"You ranked {rank:,} of {pool:,}, and the first {places:,} get "
            f"{quoted(scored_class(summary))}.",
            "So the result also depends on who else was ranked, and holds for this pool alone. "
            "Equal scores are put in an arbitrary order.",
        ]

    @property
    def found(self) -> list[str]:
        """Say what the retrained models gave."""
        of, lines = f"of the {self.tried:,} version{'s' * (self.tried != 1)}", []
        if self.flips:
            lines.append(
                f"{'At least ' * self._may_lack}{self.flips:,} {of} gave you {self._instead}."
            )
        if self.moves:
            did = "made a decision" if self.is_referred else "left your case to a person"
            lines.append(f"{self.moves:,} {of} {did}.")
        if not lines and self.tried:
            did = "made a decision" if self.is_referred else f"changed your {self.subject}"
            none = f"None {of}" if self.tried > 1 else "No version"
            lines.append(f"{none} {did}{f' by over {self._margin}' * is_amount(self.summary)}.")
        if self._removals["own"].any():
            did = "changed" if self.own_changes else "did not change"
            lines.append(
                f"Your own record was in the training data. Leaving it out {did} the "
                "result, which is counted apart."
            )
        return lines

    @property
    def _may_lack(self) -> bool:
        """Whether an exact audit may have left some of their flips uncounted."""
        if self.person["split"] == "new":
            return "shortcut" in self.summary and bool(self.person["bound"] != "exact")
        return bool(uncounted(self.summary, "all"))

    @property
    def _margin(self) -> str:
        return amount(self.person.get("margin", 0))

    @property
    def _instead(self) -> str:
        others = sorted(set(self._removals["decision"][self._removals["flips"]]))
        if is_amount(self.summary):
            return f"an amount that is {' or '.join(others)} by over {self._margin}"
        if len(others) > 2 or ("bands" in self.summary and self._may_lack):
            return "another decision"
        return (
            f"{'the band ' * ('bands' in self.summary)}{' or '.join(map(quoted, others))} instead"
        )

    @property
    def set_size(self) -> int | None:
        """The fewest other people known to change it together."""
        known = self._explained.flipping_set if self.is_of_one else None
        return 1 if self.moves and self.is_of_one else None if known is None else len(known)

    @property
    def how_many(self) -> str:
        """Say how many people would have to be missing, where that has a meaning."""
        if not self.is_of_one or self.is_void or self.is_referred:
            return ""
        size, fewest = self.set_size, self.safe_size + 1
        if size is None:
            return f"At least {fewest:,}. No set that changes it is known." if fewest > 1 else ""
        if size == 1:
            return f"One. Leaving out {counted(1, self.summary)} is enough, if it is the right one."
        span = "Exactly" if size == fewest else f"Between {fewest:,} and"
        others = counted(size, self.summary)
        return (
            f"{span} {others}. A search found {size:,} whose absence together "
            "changes it, and training again without them confirmed that. They were picked for "
            "that purpose, not at random."
        )

    @property
    def proved(self) -> str:
        if self.is_void:
            return "Nothing that you can rely on, for the reason at the top."
        if safe := self.safe_size:
            stays = f"stays within {self._margin}" if is_amount(self.summary) else "stays the same"
            who = counted(safe, self.summary) + (" is" if safe == 1 else ", or fewer, are")
            return f"Your {self.subject} {stays} if any {who} left out of the training data."
        return {
            Result.FLIPPED: f"Your {self.subject} can change: the check found such a version.",
            Result.MOVED: "The model can decline to decide: the check found such a version.",
            Result.OWN: "Only what happened in the versions that were tried.",
            Result.REFERRED: "Nothing about a decision, as the model made none.",
            Result.OPEN: "Only what happened in the versions that were tried.",
            Result.PROVED: f"No version described above changes your {self.subject}.",
        }[self.result]

    @property
    def in_brief(self) -> str:
        """Say the result in a cell of a table."""
        changes, safe, size = self.flips + self.moves, self.safe_size, self.set_size
        count = f"{'at least ' * self._may_lack}{changes:,} of {self.tried:,}"
        others = f"{safe:,} absences" if safe > 1 else "one absence"
        said = {
            Result.FLIPPED: f"Changed in {count}.",
            Result.MOVED: f"Left to a person in {count}.",
            Result.OWN: "Changed without your own records.",
            Result.REFERRED: f"Decided in {count}.",
            Result.OPEN: "No change found; not proved.",
            Result.PROVED: f"Proved: no {others} can change it." if safe else "Unchanged in all.",
        }[self.result]
        return said + (f" {size:,} together can." if safe and size else "")


def _digits(scores: Sequence[float], line: float) -> int:
    """Return enough decimals that no score reads as on the line unless it is."""
    gaps = [abs(score - line) for score in scores]
    return next((n for n in (1, 2, 3) if min(gaps) >= 10.0 ** -(n + 2)), 4)


def overview(cases: Sequence[Case]) -> str:
    """The headline for several rows gives no more comfort than the worst of them."""
    worst = min(cases, key=lambda case: case.result)
    count = sum(case.result == worst.result for case in cases)
    if worst.is_void:
        return "This check cannot tell you how firm your results are."
    which = ("both" if count == 2 else f"all {count:,}") if count == len(cases) else f"{count:,}"
    which += " of your records" if count == len(cases) else f" of your {len(cases):,} records"
    return f"For {which}: {worst.headline[0].lower()}{worst.headline[1:]}"


def tried(summary: Summary) -> str:
    count, possible = summary["removals"], summary["possible_removals"]
    if "shortcut" in summary:
        how = "worked out, by calculation or by training again, what the model would have been"
    else:
        how = "looked at what the model would have been, by training it again,"
    extent = f"It covered {count:,} such version{'s' * (count != 1)} of the model"
    if summary["exhaustive"]:
        extent += ": every one that is possible." if count > 1 else "."
    else:
        extent += "." if possible is None else f", out of {possible:,} that are possible."
    rows = f"{summary['train_rows']:,} " if summary["train_rows"] else ""
    return (
        f"The model learned from {rows}past records, its training data. This check {how} had "
        f"{change(summary)}. {extent}"
    )


def assumptions(summary: Summary) -> list[str]:
    found = {
        "frozen": "a part of the model that was not trained again never saw the training data",
        "outside": "the versions, which were made elsewhere, are what they are said to be",
    }
    said = [each for key, each in found.items() if key in summary]
    if summary.get("encoded_once"):
        said.append("no missing record would change how the data is prepared")
    return [f"The check assumes, and did not verify, that {' and that '.join(said)}."] * bool(said)


def limits(cases: Sequence[Case]) -> list[str]:
    """Return what is not proved."""
    summary, person = cases[0].summary, cases[0].person
    is_open = not summary["exhaustive"] and not all(case.safe_size for case in cases)
    unknown = sorted(
        {name for c in cases for name in c.person.get("unknown", "").split(", ")} - {""}
    )
    differ = summary.get("fitted", {}).get("differ")
    lines = [
        "Versions that were not tried may give another result." * is_open,
        "Each missing record still shaped how the data was prepared, so truly deleting it could "
        "give another result." * (keeps_removed_rows(summary) and "certified" not in summary),
        *assumptions(summary),
        f"Your details ({short(', '.join(unknown))}) are unlike any that the model learned from, "
        "so it may judge your case poorly." * bool(unknown),
        "The training data has a record with your reference. It was counted as someone else’s."
        * bool(person.get("id_in_training")),
        "The model was rebuilt for this check, and not compared with the one in use. Make sure "
        "that the result above is the one that you were given."
        * ("fitted" not in summary and "outside" not in summary),
        "The model was rebuilt for this check, and for some people decides otherwise than the one "
        "in use. Make sure that the result above is the one that you were given."
        * bool(differ and not cases[0].is_void),
        "A change does not show that any record was wrong or to blame. Other small differences in "
        "training can do the same." * any(case.flips or case.moves for case in cases),
        "The check does not show that the result is right, fair or lawful, or that your details "
        "are correct. Other data, or another way of training, could give another result.",
    ]
    return list(filter(None, lines))


def legend(case: Case) -> str:
    """Say what the lines of a table of several rows leave out."""
    if is_amount(case.summary):
        return f"A move of over {margin(case.summary)} counts as a change."
    return case.closeness[-1] if "tied" in case.summary else ""
