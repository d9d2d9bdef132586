"""What the chosen models do: on the test rows, for each group, and from epoch to epoch."""

from collections.abc import Mapping, Sequence
from typing import cast

import numpy as np
from numpy.typing import NDArray

from oneout.measures.bootstrap import resampled_counts
from oneout.measures.decisions import Decisions, Prediction
from oneout.measures.fairness import group_measures
from oneout.searches.fairness.selection import Evaluator
from oneout.selection import Curve, GroupErrors
from oneout.summary import measured

DIFFERENCES = (("selected", "typical"), ("selected", "control"))


def intervals(
    evaluator: Evaluator, decisions: Mapping[str, Decisions]
) -> dict[str, dict[str, list[float] | None]]:
    """Return 95% intervals on the test rows, for each model and each paired difference."""
    samples = {name: _resampled(evaluator, each) for name, each in decisions.items()}
    for first, second in DIFFERENCES:
        if first in decisions and second in decisions:
            samples[f"{first} - {second}"] = {
                k: v - samples[second][k] for k, v in samples[first].items()
            }
    return {
        name: {
            key: None if np.isnan(values).any() else np.quantile(values, [0.025, 0.975]).tolist()
            for key, values in measures.items()
        }
        for name, measures in samples.items()
    }


def _resampled(evaluator: Evaluator, decisions: Decisions) -> dict[str, NDArray[np.float64]]:
    rows, groups = evaluator.parts["test"], evaluator.groups
    shape = (len(evaluator.large), 2, 2)
    marks = (
        groups.intersections.codes,
        decisions == groups.favourable,
        decisions == evaluator.data.labels,
    )
    cells = np.ravel_multi_index([each[rows].astype(np.intp) for each in marks], shape)
    person = np.array(evaluator.data.ids)[rows]
    counts = resampled_counts(cells, person, int(np.prod(shape))).reshape(-1, *shape)
    sizes = counts.sum(axis=(2, 3))
    accuracy = counts[..., 1].sum(axis=(1, 2)) / sizes.sum(axis=1)
    return {
        "accuracy": accuracy,
        **group_measures(counts[:, :, 1].sum(axis=2), sizes, groups.splits, evaluator.large),
    }


def group_errors(evaluator: Evaluator, decisions: Mapping[str, Decisions]) -> list[GroupErrors]:
    """Count who in each group's test rows gets the favourable decision, and who a wrong one."""
    groups, rows, labels = (
        evaluator.groups.intersections,
        evaluator.parts["test"],
        evaluator.data.labels,
    )
    deserving = labels == evaluator.groups.favourable
    counted = {}
    for name, each in decisions.items():
        favoured = each == evaluator.groups.favourable
        marks = {
            "favoured": favoured,
            "errors": each != labels,
            "wrongly_refused": deserving & ~favoured,
            "wrongly_favoured": favoured & ~deserving,
        }
        counted[name] = {key: groups.counts(rows, marked) for key, marked in marks.items()}
    errors = [
        {"group": group, "size": int(size)}
        | {
            name: {key: int(counts[n]) for key, counts in found.items()}
            for name, found in counted.items()
        }
        for n, (group, size) in enumerate(zip(groups.names, groups.counts(rows), strict=True))
    ]
    return cast(list[GroupErrors], errors)


def curves(evaluator: Evaluator, name: str, by_epoch: Sequence[Prediction]) -> Curve:
    """Return the cross-entropy, accuracy and measure after each epoch, for `train` and `dev`."""
    found: dict[str, dict[str, list[float | None]]] = {}
    for part in ("train", "dev"):
        rows = evaluator.parts[part]
        metrics = [evaluator.metrics(each.decisions, part) for each in by_epoch]
        of_label = [each.scores[rows, evaluator.data.labels[rows]] for each in by_epoch]
        found[part] = {
            "loss": [float(-np.log(scores.clip(min=1e-7)).mean()) for scores in of_label],
            **{
                key: [measured(each, key) for each in metrics]
                for key in ("accuracy", evaluator.measure)
            },
        }
    return {"name": name, "train": found["train"], "dev": found["dev"]}
