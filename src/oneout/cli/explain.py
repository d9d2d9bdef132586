"""`oneout explain`: one person, in the terminal."""

import shlex
from pathlib import Path

import numpy as np

from oneout.formatting import percent
from oneout.members import Control
from oneout.reports.reading import decision_rule
from oneout.reports.wording import Summary, evidence, headline, is_overshadowed
from oneout.storage.explain import Explanation, explain
from oneout.storage.origin import can_replay, runs_users_code

LISTED_REMOVALS = 10
BAR_WIDTH = 40


def print_explanation(folder: Path, person_id: str) -> None:
    summary, explanations = explain(folder, person_id)
    if is_overshadowed(summary):
        print(headline(summary))
    for number, explanation in enumerate(explanations, start=1):
        person = explanation.person
        which = f", row {number} of {len(explanations)}" if len(explanations) > 1 else ""
        side = "a training row" if person["split"] == "train" else "new to the model"
        outcome = f" The true outcome is “{person['label']}”." if person["label"] else ""
        print(f"Id {person['id']}{which} ({side}) gets “{person['decision']}”.{outcome}")
        if summary["probabilities"]:
            print(*_scores(explanation, summary["classes"]), sep="\n")
        print(*_flips(explanation, summary), *_replay(explanation, summary, folder), "", sep="\n")
    print(*filter(None, [decision_rule(summary), evidence(summary)]), sep="\n")


def _scores(explanation: Explanation, classes: list[str]) -> list[str]:
    person, removals = explanation.person, explanation.removals
    counts, _ = np.histogram(removals["score"][~removals["own"]], bins=10, range=(0, 1))
    is_referred = person["decision"] not in classes
    subject = "the leading class" if is_referred else "that decision"
    lengths = np.ceil(BAR_WIDTH * counts / max(counts.max(), 1)).astype(int)
    bars = [
        f"  {10 * band:>3}–{10 * band + 10:>3}%  {'#' * lengths[band]} {counts[band]:,}"
        for band in np.flatnonzero(counts)
    ]
    return [
        f"The score for {subject} is {percent(person['score'])}. Across the removals it runs "
        f"from {percent(person['score_low'])} to {percent(person['score_high'])}:",
        *bars,
    ]


def _flips(explanation: Explanation, summary: Summary) -> list[str]:
    person, removals = explanation.person, explanation.removals
    flips = explanation.flipping
    lines = [
        f"Removals of someone else that flip it: {len(flips):,} of {(~removals['own']).sum():,}."
    ]
    for flip in flips.head(LISTED_REMOVALS).to_dict("records"):
        score = f", with a score of {percent(flip['score'])} for “{person['decision']}”"
        score = score if summary["probabilities"] else ""
        cause = "; this removal causes it" if flip["caused"] else ""
        lines.append(
            f"  without id {flip['id']} (loo_index {flip['loo_index']}): "
            f"“{flip['decision']}”{score}{cause}"
        )
    if len(flips) > LISTED_REMOVALS:
        lines.append(f"  and {len(flips) - LISTED_REMOVALS:,} more, which scores.npz holds")
    if moves := person.get("referral_moves"):
        lines.append(f"Removals that move them between a decision and a referral: {moves:,}.")
    if radius := person.get("certified_radius"):
        lines.append(
            f"It is certified: no removal of up to {radius:,} of the training people flips it."
        )
    if person["self_flips"]:
        lines.append("Their own removal flips it, which is not counted above.")
    controls = [f"{c} {person[f'{c}_flips']:,}" for c in Control if f"{c}_flips" in person]
    if controls:
        lines.append(
            f"Controls that flip it with nobody removed, of {len(removals):,} each: "
            f"{', '.join(controls)}."
        )
    return lines


def _replay(explanation: Explanation, summary: Summary, folder: Path) -> list[str]:
    flips, person_id = explanation.flipping, explanation.person["id"]
    if flips.empty:
        return []
    if not can_replay(folder, summary):
        return [f"To replay the first, refit your model without the id {flips['id'].iloc[0]}."]
    options = ["--without", str(flips["loo_index"].iloc[0])]
    options += ["--trust-model"] if runs_users_code(folder, summary) else []
    options += ["--"] if person_id.startswith("-") else []
    return [
        "Replay the first of these:",
        "  " + shlex.join(["oneout", "replay", str(folder), *options, person_id]),
    ]
