"""From the arrays and data frames of a Python call to a data set, with every shape checked."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from oneout.data.alignment import Order
from oneout.data.dataset import Dataset, Features
from oneout.data.native import Native, as_pandas
from oneout.data.people import MISSING_GROUP, class_named, noun_for
from oneout.data.splits import shuffled_loo_indices
from oneout.data.tables import limits
from oneout.data.tables.words import as_category
from oneout.errors import InputError

UNNAMED = "group"
Pair = tuple[Any, Any]
"""Something of the training rows, and the same of the test rows."""
Orders = tuple[Order, Order]


def dataset_of(
    features: Pair,
    labels: Pair,
    ids: Pair | None,
    groups: Any,
    favourable: object,
    split_seed: int,
    sample_weight: Any = None,
    is_amount: bool = False,
) -> tuple[Dataset, tuple[Any, ...]]:
    """Return the data set, with its rows in the order given, and each class's own label."""
    native, features = Native.of(features[0]), (readable(features[0]), readable(features[1]))
    joined = joined_features(*features)
    sizes = (features[0].shape[0], features[1].shape[0])
    orders = (Order(features[0], "X_train"), Order(features[1], "X_test"))
    values = _join_columns(labels, orders, sizes, "y")
    targets, classes = ((), ()) if is_amount else classes_of(values)
    if len(set(values[: sizes[0]])) < 2:
        raise InputError(f"y_train has one class, {values[0]!r}, and needs two.")
    names = (
        _default_ids(joined) if ids is None else as_words(_join_columns(ids, orders, sizes, "ids"))
    )
    if shared := sorted(set(names[: sizes[0]]) & set(names[sizes[0] :])):
        raise InputError(f"The id {shared[0]!r} is among both the training and the test rows.")
    data = Dataset(
        name="data",
        features=joined,
        labels=amounts_of(values, "y")
        if is_amount
        else np.array(pd.Index(targets).get_indexer(pd.Index(values)), np.int64),
        ids=tuple(names),
        classes=classes,
        train_rows=sizes[0],
        noun=noun_for(names),
        loo_indices=shuffled_loo_indices(names[: sizes[0]], split_seed),
        groups=group_columns(_join_groups(groups, joined, orders, sizes), sum(sizes)),
        favourable=class_named(favourable, classes),
        has_ids=ids is not None,
        weights=None if sample_weight is None else _weights(sample_weight, orders[0], sizes),
        native=native if isinstance(joined, pd.DataFrame) or joined.ndim == 1 else None,
    )
    return data, targets


def amounts_of(values: NDArray[Any], name: str) -> NDArray[np.float64]:
    amounts = np.asarray(pd.to_numeric(values, errors="coerce"), np.float64)
    if not (is_finite := np.isfinite(amounts)).all():
        raise InputError(f"{name} must hold amounts, got {values.tolist()[is_finite.argmin()]!r}.")
    return amounts


def checked_weights(given: Any, order: Order, rows: int) -> NDArray[np.float64]:
    values = one_for_each(order.of(given, "sample_weight"), rows, "sample_weight")
    weights = np.asarray(pd.to_numeric(values, errors="coerce"), np.float64)
    if (is_bad := ~((weights >= 0) & (weights < np.inf))).any():
        place = int(is_bad.argmax())
        raise InputError(
            f"sample_weight must be 0 or more, got {values[place]} at position {place}."
        )
    return weights


def _weights(given: Any, order: Order, sizes: tuple[int, int]) -> NDArray[np.float64]:
    return np.append(checked_weights(given, order, sizes[0]), np.ones(sizes[1]))


def classes_of(labels: NDArray[Any]) -> tuple[tuple[Any, ...], tuple[str, ...]]:
    """Return the distinct labels in order, as they are and as words."""
    try:
        targets = tuple(np.unique(labels).tolist())
    except TypeError as error:
        raise InputError(f"The labels mix types, such as text and numbers ({error}).") from error
    if len(targets) > limits.CLASSES:
        raise InputError(
            f"The target has {len(targets):,} classes, and the limit is {limits.CLASSES}. "
            "For a quantity, pass a regressor or amount=True."
        )
    return targets, tuple(map(str, targets))


def one_for_each(values: Any, rows: int, name: str) -> NDArray[Any]:
    """Return a flat array with a value for each row."""
    array = np.asarray(values)
    if array.shape not in ((rows,), (rows, 1)):
        raise InputError(f"{name} needs one value for each of {rows:,} rows, got {array.shape}.")
    if (gaps := pd.isna(array.ravel())).any():
        raise InputError(f"{name} has no value at position {gaps.argmax()}.")
    return array.ravel()


def as_words(values: Any) -> NDArray[np.object_]:
    return np.array([str(value) for value in values], object)


def group_columns(groups: Any, rows: int) -> dict[str, NDArray[np.object_]]:
    """Take a data frame, a mapping of columns or one column."""
    if groups is None:
        return {}
    frame = _group_frame(groups)
    if len(frame) != rows:
        raise InputError(f"groups needs one value for each of {rows:,} rows, got {len(frame):,}.")
    limits.check("groups", frame.shape[1], limits.GROUP_COLUMNS, "columns")
    for name, column in frame.items():
        limits.check(f"The group column {name}", column.nunique(), limits.GROUPS, "groups")
    return {str(name): as_groups(column) for name, column in frame.items()}


def as_groups(column: "pd.Series[Any]") -> NDArray[np.object_]:
    words = column.astype(object).where(column.notna(), "").astype(str)
    return as_words(as_category(words).fillna(MISSING_GROUP))


def _group_frame(groups: Any) -> pd.DataFrame:
    if isinstance(groups, Mapping):
        if len({len(column) for column in groups.values()}) > 1:
            raise InputError("The columns of groups differ in length.")
        return pd.DataFrame({name: list(column) for name, column in groups.items()})
    frame = pd.DataFrame(as_pandas(groups))
    return frame.set_axis([UNNAMED], axis="columns") if list(frame) == [0] else frame


def readable(features: Any) -> Features:
    """NumPy would pad each text of a list to the length of the longest."""
    if isinstance(features := as_pandas(features), pd.Series | pd.DataFrame):
        return features
    if sparse.issparse(features):
        return features.tocsr()
    are_texts = isinstance(features, list) and all(isinstance(row, str) for row in features)
    return np.asarray(features, object if are_texts else None)


def joined_features(train: Any, test: Any) -> Features:
    if not all(rows := (train.shape[0], test.shape[0])):
        raise InputError(f"X_train and X_test both need rows, got {rows[0]} and {rows[1]}.")
    if sparse.issparse(train) or sparse.issparse(test):
        if train.shape[1:] != test.shape[1:] or sparse.issparse(train) != sparse.issparse(test):
            raise InputError(
                f"X_train and X_test must both be sparse, with the same columns, got "
                f"{type(train).__name__} {train.shape} and {type(test).__name__} {test.shape}."
            )
        return type(train)(sparse.vstack([train, test]))
    if isinstance(train, pd.DataFrame) and isinstance(test, pd.DataFrame):
        if odd := list(train.columns.symmetric_difference(test.columns, sort=False)):
            raise InputError(f"The column {odd[0]!r} is in only one of X_train and X_test.")
        # Joining two different sets of categories would turn the column into plain text.
        categories = {
            name: _with_categories_of(column.dtype, test[name])
            for name, column in train.select_dtypes("category").items()
        }
        return pd.concat([train, test[train.columns]]).astype(categories)
    arrays = np.asarray(train), np.asarray(test)
    if arrays[0].ndim > 2 or arrays[0].shape[1:] != arrays[1].shape[1:]:
        shapes = " and ".join(str(array.shape) for array in arrays)
        raise InputError(f"X_train and X_test must be [row, feature] alike, got {shapes}.")
    return np.concatenate(arrays)


def _with_categories_of(dtype: Any, column: "pd.Series[Any]") -> pd.CategoricalDtype:
    """The training rows' categories keep their codes, and any others come after them."""
    others = [value for value in column.dropna().unique() if value not in dtype.categories]
    return pd.CategoricalDtype([*dtype.categories, *others], dtype.ordered) if others else dtype


def _join_columns(pair: Pair, orders: Orders, sizes: tuple[int, int], name: str) -> NDArray[Any]:
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise InputError(f"{name} must be a pair: the training rows' values, and the test rows'.")
    sides = zip(pair, orders, sizes, ("training", "test"), ("train", "test"), strict=True)
    return np.concatenate(
        [
            one_for_each(order.of(values, f"{name}_{suffix}"), size, f"{name} of the {side} rows")
            for values, order, size, side, suffix in sides
        ]
    )


def _join_groups(
    groups: Any, features: Features, orders: Orders, sizes: tuple[int, int]
) -> pd.DataFrame | None:
    if groups is None:
        return None
    names = [groups] if isinstance(groups, str) else list(groups)
    if isinstance(groups, str | list | tuple) and all(isinstance(name, str) for name in names):
        if absent := [name for name in names if name not in getattr(features, "columns", ())]:
            raise InputError(f"groups names {absent[0]!r}, which is no column of X.")
        return pd.DataFrame(features[names])
    is_pair = isinstance(groups, list | tuple) and len(groups) == 2
    sides = zip(groups, orders, ("groups_train", "groups_test"), strict=True) if is_pair else ()
    frames = [_group_frame(order.of(each, name)) for each, order, name in sides]
    if tuple(map(len, frames)) != sizes:
        raise InputError(
            "groups must name columns of X, or be a pair: the groups of the "
            f"{sizes[0]:,} training rows, and of the {sizes[1]:,} test rows."
        )
    train, test = (list(frame) for frame in frames)
    if len(train) == len(test) == 1 and UNNAMED in train + test:
        named = test if train == [UNNAMED] else train
        frames = [frame.set_axis(named, axis="columns") for frame in frames]
    elif set(train) != set(test):
        raise InputError(
            f"The groups are {train} for the training rows, and {test} for the test rows."
        )
    return pd.concat(frames)


def _default_ids(features: Features) -> NDArray[np.object_]:
    """A data frame's index, if no label occurs twice. Else the position, training first.

    Only bare numbers, as frames that were joined have, can repeat and yet name nobody.
    """
    if not isinstance(features, pd.DataFrame):
        return as_words(range(features.shape[0]))
    if (index := features.index).is_unique:
        return as_words(index)
    if index.name in (None, "index") and pd.api.types.is_integer_dtype(index):
        return as_words(range(len(features)))
    raise InputError(
        f"The index of X has {index[index.duplicated()][0]!r} more than once. If it names people, "
        "pass ids=(X_train.index, X_test.index). If each row is another person, drop it with "
        "reset_index(drop=True)."
    )
