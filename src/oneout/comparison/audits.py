"""Stored audits, and which of them differ in only the seed or only the architecture."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from oneout.fingerprints import fingerprint
from oneout.measures.decisions import Decisions
from oneout.reports.series import sureness
from oneout.storage.folder import SCORES, read_folder
from oneout.summary import Settings, Summary

KIND_KEYS = ("model", "robustness", "fairness", "remedy")
NAMING_KEYS = (*KIND_KEYS, "seed", "loo_index")


@dataclass(frozen=True, eq=False)
class StoredAudit:
    """What a comparison needs of one audit. The arrays are [person], but for `removal_flips`."""

    folder: Path
    summary: Summary
    decisions: Decisions
    confidence: NDArray[np.float64]
    flipped: NDArray[np.bool_]
    is_train: NDArray[np.bool_]
    loo_indices: tuple[int, ...]
    removal_flips: NDArray[np.int64]

    @classmethod
    def read(cls, folder: Path) -> "StoredAudit":
        summary, people, removals = read_folder(folder)
        with np.load(folder / SCORES) as scores:
            decisions = scores["baseline_decision"].astype(np.int64)
        return cls(
            folder,
            summary,
            decisions,
            sureness(people, summary),
            (people["flips"] + people["self_flips"] > 0).to_numpy(),
            (people["split"] == "train").to_numpy(),
            tuple(removals["loo_index"]),
            removals["flips"].to_numpy(),
        )

    @property
    def settings(self) -> Settings:
        """Two versions of a user's code count as two settings."""
        code = {"code": self.summary["code"]} if "code" in self.summary else {}
        return {**self.summary["settings"], **code}


def grouped(
    audits: Iterable[StoredAudit], key: Callable[[StoredAudit], Hashable]
) -> list[list[StoredAudit]]:
    groups = defaultdict(list)
    for audit in audits:
        groups[key(audit)].append(audit)
    return list(groups.values())


def families(
    audits: Sequence[StoredAudit], varied: str, ignored: tuple[str, ...] = ()
) -> list[list[StoredAudit]]:
    """Group the baselines that are alike but for one key and any `ignored` that go with it.

    Of two with one value, the one with more removals stands.
    """

    def rest(audit: StoredAudit) -> str:
        apart = (varied, "loo_index", *ignored)
        return fingerprint({k: v for k, v in audit.settings.items() if not k.startswith(apart)})

    baselines = [audit for audit in audits if audit.settings.get("loo_index") is None]
    return [
        [
            max(same, key=lambda audit: len(audit.loo_indices))
            for same in grouped(family, lambda a: a.settings.get(varied))
        ]
        for family in grouped(baselines, rest)
    ]


def label_of(
    audit: StoredAudit, audits: Sequence[StoredAudit], omitted: tuple[str, ...] = ()
) -> str:
    """Name an audit by its model and method, and by whatever else sets it apart from its like."""
    settings = audit.settings
    alike = [
        a.settings for a in audits if all(a.settings.get(k) == settings.get(k) for k in KIND_KEYS)
    ]
    words = [
        str(settings[k])
        for k in KIND_KEYS
        if settings.get(k, "none") != "none" and k not in omitted
    ]
    seeds = {a.settings.get("seed") for a in audits if a.loo_indices or a is audit}
    if "seed" not in omitted and len(seeds) > 1:
        words.append(f"seed {settings['seed']}")
    if settings.get("loo_index") is not None:
        words.append(f"without {settings['loo_index']}")
    differing = [
        k for k in settings if k not in NAMING_KEYS and any(o.get(k) != settings[k] for o in alike)
    ]
    values = (f"{key.removeprefix('robustness.options.')}={settings[key]}" for key in differing)
    return ", ".join([*words, *values])
