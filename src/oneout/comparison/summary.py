"""The figures of comparison.json."""

from collections.abc import Sequence
from pathlib import Path
from typing import cast

import numpy as np
from numpy.typing import NDArray

from oneout.compared import Copied, Family, Randomised, Row, Section
from oneout.comparison.audits import StoredAudit, families, grouped, label_of
from oneout.measures.curves import flipped_above
from oneout.measures.decisions import is_flip
from oneout.measures.rule_choice import stored_rule
from oneout.measures.seeds import chance_luf, randomised_luf
from oneout.measures.shares import Population
from oneout.reports.published import published_for
from oneout.storage.folder import SCORES
from oneout.storage.score_arrays import read_scores
from oneout.summary import picked

LEVELS = 21
BLOCK_DECISIONS = 20_000_000


def compare(folders: Sequence[Path]) -> list[Section]:
    """Return one section for each data set and split."""
    audits = [StoredAudit.read(folder) for folder in folders]
    return [
        _section(same) for same in grouped(audits, lambda a: a.summary.get("data_hash", a.folder))
    ]


def _section(audits: list[StoredAudit]) -> Section:
    summary = audits[0].summary
    levels = np.linspace(0, 0.5 if len(summary["classes"]) == 2 else 1, LEVELS).round(6)
    by_seed = [family for family in families(audits, "seed") if len(family) > 1]
    # A pretrained network brings a learning rate of its own.
    rate = (
        ("trainer.learning_rate",) if any(a.settings["model"] == "resnet50" for a in audits) else ()
    )
    by_model = families([a for a in audits if a.settings["model"] != "linear"], "model", rate)
    lone = {a for family in by_seed for a in family[1:]} | set(_doubles(audits))
    section = {
        **{key: summary["settings"].get(key) for key in ("dataset", "dataset.pairs")},
        "scale": "small" if any(a.settings.get("scale") == "small" for a in audits) else "paper",
        **picked(summary, ("classes", "train_rows", "test_rows", "test_labels", "wording")),
        "confidence": levels.tolist(),
        "audits": [_row(a, audits, levels) for a in audits if a.loo_indices or a not in lone],
        "seeds": [_across(f, "seed", audits, levels) | _randomised(f) for f in by_seed],
        "architectures": [_across(f, "model", audits, levels) for f in by_model if len(f) > 1],
    }
    return cast(Section, section)


def _doubles(audits: list[StoredAudit]) -> list[StoredAudit]:
    """Return the models trained alone that are also an audit's baseline."""
    audited = [audit.settings | {"loo_index": None} for audit in audits if audit.loo_indices]
    return [audit for audit in audits if audit.settings in audited]


def _row(audit: StoredAudit, audits: list[StoredAudit], levels: NDArray[np.float64]) -> Row:
    copied = picked(audit.summary, Copied.__annotations__)
    row = {"folder": audit.folder.name, "label": label_of(audit, audits), **copied}
    row["published"] = published_for(audit.settings)
    if audit.loo_indices:
        row["curve"] = flipped_above(audit.confidence, audit.flipped, levels).tolist()
        row["removal_flips"] = audit.removal_flips.tolist()
    return cast(Row, row)


def _across(
    family: list[StoredAudit], key: str, audits: list[StoredAudit], levels: NDArray[np.float64]
) -> Family:
    """Measure, with nothing removed, whom the others decide about differently from the first."""
    first, *others = sorted(
        family, key=lambda a: (a.settings["model"] != "deep", not a.loo_indices)
    )
    flipped = np.any([is_flip(first.decisions, other.decisions) for other in others], axis=0)
    return {
        "label": label_of(first, audits, omitted=(key,)),
        "values": [cast(int | str, audit.settings[key]) for audit in (first, *others)],
        "folders": [audit.folder.name for audit in (first, *others)],
        "flipped": _everyone(first).shares(flipped),
        "curve": flipped_above(first.confidence, flipped, levels).tolist(),
    }


def _randomised(family: list[StoredAudit]) -> dict[str, Randomised]:
    """Measure LUF with shares of seeds as probabilities, over the seeds with the same removals."""
    removals = max((audit.loo_indices for audit in family), key=len)
    audited = [audit for audit in family if audit.loo_indices == removals]
    # A referral is no class, so a share of seeds would be no probability of one.
    if not removals or len(audited) < 2 or "referred" in audited[0].summary:
        return {}
    people = np.arange(len(audited[0].decisions))
    blocks = len(audited) * len(removals) * len(people) // BLOCK_DECISIONS + 1
    luf, chance = np.zeros((2, len(people)))
    tables = [
        read_scores(audit.folder / SCORES, stored_rule(audit.summary.get("decision"))).changes
        for audit in audited
    ]
    for rows in np.array_split(people, blocks):
        decisions = np.array(
            [[t.baseline[rows], *t.decisions_about(rows)] for t in tables], np.int16
        )
        luf[rows], chance[rows] = randomised_luf(decisions), chance_luf(decisions)
    shares = _everyone(audited[0]).shares
    return {
        "randomised": {"seeds": len(audited), "luf_paper": shares(luf), "chance": shares(chance)}
    }


def _everyone(audit: StoredAudit) -> Population:
    rows = np.arange(len(audit.is_train))
    return Population(rows, audit.is_train, rows)
