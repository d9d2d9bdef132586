"""The search for stability from default LightGBM, and the scorecard, timed against that model."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import oneout

import lender
from cost import cpu_seconds
from tables import Split, pipeline, table_of


def remedies(*names: str) -> Iterator[str]:
    """A name may end in a threshold."""
    for name in names or ("compas", "lending_club@0.9", "adult", "bank", "bank@0.25"):
        table, _, given = name.partition("@")
        data, threshold = Split.of(table_of(table)), float(given) if given else None
        model = pipeline(lender.boosted())
        seconds, found = cpu_seconds(
            partial(oneout.search, model, *data, threshold=threshold, keep_models=False)
        )
        card = oneout.audit("scorecard", *data, threshold=threshold, reference=False)
        with threadpool_limits(1):
            fit = min(cpu_seconds(partial(model.fit, *data[:2]))[0] for _ in range(3))
            times = [_milliseconds(each, data.test) for each in (model.predict_proba, card.score)]
        yield f"{name}: {seconds:.0f} s of CPU, or {seconds / fit:,.0f} fits"
        yield from (f"  {line}" for line in found.findings)
        yield (
            f"  Scorecard: {1 - card.summary['luf']['test']:.2%} unmoved, nearly constant: "
            f"{card.summary['nearly_constant']}, accuracy "
            f"{card.summary['accuracy']['test']:.3f}, AUC {card.summary['auc']['test']:.3f}; "
            f"one person takes {times[1]}, against LightGBM's {times[0]}"
        )


def _milliseconds(score: Callable[[Any], object], people: pd.DataFrame) -> str:
    """Return the median and the mean for one person at a time, after a first call."""
    times = []
    for row in range(201):
        person, start = people[row : row + 1], time.process_time()
        score(person)
        times.append(1000 * (time.process_time() - start))
    return f"{np.median(times[1:]):.1f} ms ({np.mean(times[1:]):.1f})"
