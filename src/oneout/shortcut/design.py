"""What a fitted pipeline feeds its linear model, and how removals change that.

A refitted step moves a column in one of three ways. A new centre changes nothing, as the intercept
absorbs it. A new scale is a new penalty on that column. A new fill shifts the rows with a gap.
A removal that does anything else, such as change a mode, is not covered.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn import preprocessing
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing

from oneout.data.dataset import Features
from oneout.data.encoding import MOST_LEVELS, parse
from oneout.errors import NoShortcutError
from oneout.learners.table_encoder import TableEncoder
from oneout.shortcut.edges import edges_without
from oneout.shortcut.intervals import Figure, Floats, ends, value_or_size
from oneout.shortcut.removed import EachPerson, Marks, Removed

MOST_COLUMNS, MOST_CELLS = 5_000, 500_000_000
FLAT = 1e-8
"""Where a column varies by less than this share of its size, a scaler may take it for constant."""


class Column(NamedTuple):
    """Its squared scale is `stretch` times the baseline's, and its `gaps` move by `shift`.

    A fill that depends on the rows `may_move`, even where nobody has a gap yet.
    """

    stretch: Figure | float | None = None
    gaps: Marks | None = None
    shift: Any = None
    may_move: bool = False


FIXED = Column()


@dataclass(frozen=True)
class Drift:
    """How each removal changes the problem, besides taking rows away. For sets, the largest sizes.

    `penalty` has the relative change of the penalty on each of the `scaled` columns, and `weight`
    that of each class's weight. `shift` has the move of the fill in each of the `filled` columns,
    and `gaps` marks the people that it applies to. Only what `is_covered` is valid.
    """

    scaled: NDArray[np.intp]
    filled: NDArray[np.intp]
    gaps: Floats
    penalty: Floats
    shift: Floats
    weight: Floats
    is_covered: Marks


def traced(
    model: Any, features: Features, labels: NDArray[np.int64], weights: Floats, removed: Removed
) -> tuple[Any, Drift]:
    """Return everyone's encoded features, and the drift. The training rows come first."""
    tracer, sizes = _Tracer(removed), np.bincount(labels, weights, 2)
    with np.errstate(all="ignore"):
        try:
            columns = tracer.through(model, features, [FIXED] * features.shape[1])
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            # The message may quote a cell, which no report may hold.
            cause = type(error).__name__
            raise NoShortcutError(f"its columns could not be followed ({cause})") from error
        weighed = np.where(weights > 0, labels, 2)
        tracer.require(
            removed.spares(weighed, (np.bincount(weighed, minlength=3) - [1, 1, 0]).clip(min=0))
        )
        left = 1 - removed.total(weights) / sizes.sum()
        balanced = [
            left / (1 - removed.total(weights * (labels == k)) / sizes[k]) - 1 for k in (0, 1)
        ]
    scaled = {n: c.stretch - 1 for n, c in enumerate(columns) if np.ndim(ends(c.stretch)[0])}  # type: ignore[operator]
    filled = {n: each for n, each in enumerate(columns) if each.gaps is not None}
    is_balanced, count = (
        getattr(tracer.last, "class_weight", None) == "balanced",
        len(tracer.is_covered),
    )

    def table(figures: list[Any]) -> Floats:
        values = np.array(list(map(value_or_size, figures))).reshape(-1, count).T
        tracer.require(np.isfinite(values).all(axis=1))
        return np.asarray(np.nan_to_num(values, copy=False, posinf=0, neginf=0))

    return tracer.matrix, Drift(
        np.array(list(scaled), np.intp),
        np.array(list(filled), np.intp),
        np.array([each.gaps for each in filled.values()], float).reshape(-1, features.shape[0]).T,
        table(list(scaled.values())),
        table([each.shift for each in filled.values()]),
        table(balanced) if is_balanced else np.zeros((count, 2)),
        tracer.is_covered,
    )


class _Tracer:
    """Follows the columns through each step, up to the `last`, which gets the `matrix`."""

    matrix: Any
    last: Any

    def __init__(self, removed: Removed) -> None:
        self._removed, self._train = removed, slice(len(removed.owner))
        self.is_covered = np.ones(len(value_or_size(removed.rows)), bool)
        self._may_narrow = False
        """Whether a removal can take a column out of the table so far."""

    def require(self, holds: Any) -> None:
        self.is_covered &= holds

    def through(self, step: Any, table: Any, columns: list[Column]) -> list[Column]:
        match step:
            # A fitted ColumnTransformer has such a FunctionTransformer for "passthrough".
            case None | "passthrough" | preprocessing.FunctionTransformer(func=None):
                return columns
            case Pipeline():
                *steps, last = [s for _, s in step.steps if s not in (None, "passthrough")] or [
                    None
                ]
                for each in steps:
                    columns, table = self.through(each, table, columns), each.transform(table)
                return self.through(last, table, columns)
            case ColumnTransformer() if self._may_narrow:
                raise NoShortcutError(
                    "it picks columns after an encoding in which a removal can change their places"
                )
            case ColumnTransformer():
                return list(self._side_by_side(step, table, columns))
            case LogisticRegression() | Ridge() | LinearRegression():
                if sparse.issparse(table) and not isinstance(step, LogisticRegression):
                    raise NoShortcutError("its solver is inexact on a sparse matrix")
                self.matrix, self.last = _dense(table), step
                return columns
            case (
                preprocessing.StandardScaler(with_std=False)
                | preprocessing.RobustScaler(with_scaling=False)
            ):
                return [c._replace(stretch=1.0) if c.stretch is None else c for c in columns]
            case preprocessing.StandardScaler() | preprocessing.MinMaxScaler():
                return list(self._scaled(step, table, columns))
        needs_fixed = not isinstance(step, preprocessing.RobustScaler | preprocessing.MaxAbsScaler)
        if any(c.stretch is not None or (needs_fixed and c.may_move) for c in columns):
            name = type(step).__name__
            raise NoShortcutError(
                f"the proof does not cover {name} after a scaler, or after a mean or median fill"
            )
        is_encoder = isinstance(step, TableEncoder | preprocessing.OneHotEncoder)
        self._may_narrow |= is_encoder or getattr(step, "add_indicator", False)
        match step:
            case SimpleImputer():
                table = _dense(table)
                kind = object if getattr(table, "dtype", None) == np.object_ else None
                return list(self._imputed(step, pd.DataFrame(table, dtype=kind)))
            case TableEncoder():
                return list(self._encoded(step, table))
            case preprocessing.OneHotEncoder() | preprocessing.OrdinalEncoder():
                for n, (_, values) in enumerate(pd.DataFrame(table).iloc[self._train].items()):
                    self._check_levels(step, n, values)
                return [FIXED] * len(step.get_feature_names_out())
        return list(self._scaled(step, table, columns))

    def _side_by_side(self, step: Any, table: Any, columns: list[Column]) -> Iterator[Column]:
        places = pd.DataFrame([range(len(columns))], columns=getattr(table, "columns", None))
        narrows = False
        for _, part, chosen in step.transformers_:
            if part != "drop" and np.size(chosen):
                inside = [columns[n] for n in np.ravel(_safe_indexing(places, chosen, axis=1))]
                if inside:
                    yield from self.through(part, _safe_indexing(table, chosen, axis=1), inside)
            narrows, self._may_narrow = narrows or self._may_narrow, False
        self._may_narrow = narrows

    def _scaled(self, step: Any, table: Any, columns: list[Column]) -> Iterator[Column]:
        slopes = step.scale_ if isinstance(step, preprocessing.MinMaxScaler) else 1 / step.scale_
        matrix = np.asarray(_dense(table), float)[self._train]
        for values, column, slope in zip(matrix.T, columns, slopes, strict=True):
            gaps = None if column.gaps is None else column.gaps[self._train]
            stretch = self._stretch(values, *self._spreads(step, values.copy(), gaps, column.shift))
            yield Column(stretch, column.gaps, None if gaps is None else column.shift * slope)

    def _spreads(
        self, step: Any, values: Floats, gaps: Marks | None, shift: Any
    ) -> tuple[float, Figure]:
        """Return the square of what a scaler divides by: for the baseline, and for the removals."""
        if isinstance(step, preprocessing.StandardScaler):
            return float(values.var()), self._removed.variance(values, gaps, shift)
        shares = [0.0, 1.0]
        if isinstance(step, preprocessing.RobustScaler):
            shares = [each / 100 for each in step.quantile_range]
        elif gaps is not None:
            # A mean or a median is never outside the other values.
            values[gaps], gaps = np.nan, None
        if isinstance(step, preprocessing.MaxAbsScaler):
            (width,) = self._removed.quantiles(np.abs(values), [1])
            return float(np.nanmax(values**2)), width * width
        low, high = self._removed.quantiles(values, shares, gaps, shift)
        return float(np.ptp(np.nanquantile(values, shares)) ** 2), (high - low) * (high - low)

    def _stretch(self, values: Floats, before: float, after: Figure) -> Figure | float:
        if np.nanmin(values) == np.nanmax(values):
            return 1.0
        if before == 0:
            self.require(value_or_size(after) == 0)
            return 1.0
        if before < (FLAT * max(np.nanmax(np.abs(values)), 1e-4)) ** 2:
            raise NoShortcutError(
                "a column is so nearly constant that its scale is mostly rounding"
            )
        # A scale that nearly vanishes loses its digits here, and at 0 a scaler takes 1 for it.
        self.require(ends(after)[0] > before / 4)
        return after / before

    def _imputed(self, step: Any, table: pd.DataFrame) -> Iterator[Column]:
        if not isinstance(step.missing_values, float) or not np.isnan(step.missing_values):
            raise NoShortcutError("the proof does not cover SimpleImputer with that missing_values")
        for _, column in table.items():
            if step.strategy in ("mean", "median"):
                column = pd.Series(column.to_numpy(float, na_value=np.nan))
            # Among objects, scikit-learn takes None for a value.
            gaps = (column != column if column.dtype == object else column.isna()).to_numpy(bool)
            if gaps[self._train].all():
                raise NoShortcutError("a column has no value in the training rows")
            yield self._filled(step.strategy, column, gaps)
        yield from [FIXED] * (len(step.indicator_.features_) if step.indicator_ else 0)

    def _filled(self, strategy: str, column: "pd.Series[Any]", gaps: Marks) -> Column:
        removed, known = self._removed, ~gaps[self._train]
        if not gaps.any():
            return Column(may_move=strategy in ("mean", "median"))
        self.require(removed.spares(known.astype(int), np.array([len(known), known.sum() - 1])))
        if strategy == "constant":
            return FIXED
        if strategy == "most_frequent":
            codes = np.where(known, pd.factorize(column.iloc[self._train])[0] + 2, 0)
            self._keep_commonest(codes, np.bincount(codes) * (np.arange(codes.max() + 1) > 0), 1)
            return FIXED
        values = column.iloc[self._train].to_numpy()
        if strategy == "mean":
            return Column(None, gaps, removed.mean_shift(values), True)
        return Column(None, gaps, removed.quantiles(values, [0.5])[0] - np.nanmedian(values), True)

    def _keep_commonest(self, codes: NDArray[Any], counts: NDArray[Any], kept: int) -> None:
        """Require that the same codes stay the commonest. In a tie, none of them may lose a row."""
        if len(ranked := np.sort(counts)[::-1]) > kept:
            is_kept = counts >= ranked[kept - 1]
            spare = np.where(is_kept, (counts - ranked[kept] - 1).clip(min=0), len(codes))
            self.require(self._removed.spares(codes, spare))

    def _check_levels(self, step: Any, position: int, values: "pd.Series[Any]") -> None:
        """A level that goes leaves a column of zeros, unless others take its place or number."""
        is_learned = isinstance(step.categories, str)
        is_one_hot = isinstance(step, preprocessing.OneHotEncoder)
        is_plain = is_one_hot and step.drop is None
        # These leave gaps or unlisted values out of their ranking.
        if step.max_categories and not (is_one_hot and is_learned):
            raise NoShortcutError(
                "the proof covers max_categories only where OneHotEncoder learns them"
            )
        if not (step.min_frequency or step.max_categories) and (is_plain or not is_learned):
            return
        codes = pd.factorize(values, use_na_sentinel=False)[0]
        counts, least = np.bincount(codes), step.min_frequency or 1
        if is_learned and len(counts) != len(step.categories_[position]):
            raise NoShortcutError("a column has two kinds of gap, such as None and NaN")
        if least < 1:
            rare = counts[counts < least * len(codes)].max(initial=-1)
            self.require(rare < least * (len(codes) - value_or_size(self._removed.rows)))
            least = np.ceil(least * len(codes))
        self.require(self._removed.spares(codes, counts - np.where(counts >= least, least, 1)))
        if step.max_categories and step.max_categories > 1:
            self._keep_commonest(codes, counts, step.max_categories - 1)

    def _encoded(self, step: Any, table: Any) -> Iterator[Column]:
        for column, learned in zip(parse(table), step.columns_, strict=True):
            if column.numbers is None:
                codes = column.coded[0][self._train]
                self._keep_commonest(codes, np.bincount(codes), MOST_LEVELS)
                yield from [FIXED] * len(learned["levels"])
                continue
            values, gaps = column.numbers[self._train], np.isnan(column.numbers)
            if "edges" in learned:
                removed = self._removed
                self.require(
                    isinstance(removed, EachPerson)
                    and edges_without(values, removed).are(learned["edges"])
                )
                yield from [FIXED] * (len(learned["edges"]) + learned["gaps"])
                continue
            if gaps[self._train].all():
                yield FIXED
            else:
                stretch = self._stretch(
                    values, float(np.nanvar(values)), self._removed.variance(values)
                )
                shift = self._removed.mean_shift(values) / learned["scale"] if gaps.any() else None
                yield Column(stretch, gaps if gaps.any() else None, shift)
            yield from [FIXED] * learned["gaps"]


def _dense(table: Any) -> Any:
    if table.shape[1] > MOST_COLUMNS or np.prod(table.shape) > MOST_CELLS:
        raise NoShortcutError(f"its {table.shape[1]:,} encoded columns would take too much memory")
    return table.toarray() if sparse.issparse(table) else table
