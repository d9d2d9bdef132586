"""Splitting a table as it was read. A person's rows stay together, and in the file's order."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from oneout.data.dataset import Dataset
from oneout.data.splits import hold_out, hold_out_latest, shuffled_loo_indices
from oneout.data.tables.times import Times
from oneout.errors import InputError

TRAIN, DEV, TEST = range(3)


def split_for_audit(
    data: Dataset, test_share: float, seed: int, times: Times | None = None
) -> Dataset:
    """Hold out a share of each class, or the latest by `times`, unless a file gave them."""
    if times is not None:
        return arranged_by(data, TEST * latest_rows(data, times, test_share), seed)
    return arranged_by(data, TEST * _test_rows(data, data.strata, test_share, seed), seed)


def split_for_search(
    data: Dataset, dev_share: float, test_share: float, seed: int, times: Times | None = None
) -> tuple[Dataset, int]:
    """Hold out dev and test rows from each group, or with `times` the latest. No label has a say.

    Return the data, with its dev rows before its test rows, and the number of dev rows.
    """
    if times is not None:
        is_test = latest_rows(data, times, test_share)
        is_dev = latest_rows(data, times, dev_share / (1 - test_share), ~is_test)
        return arranged_by(data, TEST * is_test + DEV * is_dev, seed), int(is_dev.sum())
    strata = pd.MultiIndex.from_arrays(list(data.groups.values())).factorize()[0].astype(np.int64)
    is_test = _test_rows(data, strata, test_share, seed)
    parts, ids = TEST * is_test, np.array(data.ids, object)
    parts[~is_test] = DEV * hold_out(
        ids[~is_test], strata[~is_test], dev_share / (1 - test_share), seed
    )
    return arranged_by(data, parts, seed), int(np.sum(parts == DEV))


def latest_rows(
    data: Dataset, times: Times, share: float, among: NDArray[np.bool_] | None = None
) -> NDArray[np.bool_]:
    """Mark the latest share of the rows, or of those `among` them."""
    among = np.ones(len(times), bool) if among is None else among
    is_late = np.zeros(len(times), bool)
    is_late[among] = hold_out_latest(np.array(data.ids, object)[among], times[among], share)
    if not is_late.any():
        raise InputError(
            "--time cannot split these people, as their last rows have too few different times. "
            "Leave it out for a random split."
        )
    if data.classes and (unseen := sorted(set(data.labels) - set(data.labels[among & ~is_late]))):
        raise InputError(
            f"Only the latest rows have the class {data.classes[unseen[0]]!r}, so --time leaves "
            "none of it to train on. Leave it out for a random split."
        )
    return is_late


def arranged_by(data: Dataset, parts: NDArray[np.int64], seed: int) -> Dataset:
    """Put the rows in the order of their parts."""
    trains, ids = parts == TRAIN, np.array(data.ids, object)
    if TEST not in parts or len(set(data.labels[trains])) < 2 or len(set(ids[trains])) < 2:
        raise InputError(f"{data.name} has too few people to train on two outcomes and test.")
    ordered = data.only(np.argsort(parts, kind="stable"))
    features = ordered.features
    return replace(
        ordered,
        features=features.reset_index(drop=True) if hasattr(features, "index") else features,
        train_rows=int(trains.sum()),
        loo_indices=shuffled_loo_indices(ids[trains], seed),
    )


def _test_rows(
    data: Dataset, strata: NDArray[np.int64], share: float, seed: int
) -> NDArray[np.bool_]:
    if data.train_rows < len(data.ids):
        return np.arange(len(data.ids)) >= data.train_rows
    return hold_out(np.array(data.ids, object), strata, share, seed)
