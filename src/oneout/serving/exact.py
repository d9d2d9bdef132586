"""A linear model that is stored as its recipe and its rows, from which every removal follows."""

import io
import pickle
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import clone

from oneout.data.dataset import Dataset, Features
from oneout.errors import InputError, NoShortcutError
from oneout.files import Files
from oneout.learners.estimator import EstimatorLearner, Fitted
from oneout.learners.linear_recipe import built
from oneout.learners.scorecard import is_scorecard
from oneout.measures.agreement import rounding_of
from oneout.measures.changes import FlipStats
from oneout.measures.decisions import Prediction
from oneout.measures.rule_choice import stored_rule
from oneout.members import Member, as_on_a_worker
from oneout.serving.manifest import Manifest
from oneout.serving.stored_rows import read_rows
from oneout.serving.voters import Decided
from oneout.shortcut.cover import Cover
from oneout.shortcut.newton import Expansion
from oneout.shortcut.scorecards import Scorecards
from oneout.shortcut.screening import Detail, Screened
from oneout.shortcut.sets import Person
from oneout.shortcut.verdicts import Verdicts, cuts_of


class Sets(NamedTuple):
    """The `loo_index` of some people who together flip a decision. No `safe_size` people do."""

    flipping: Sequence[int] | None
    safe_size: int


@contextmanager
def _proving() -> Iterator[None]:
    try:
        with as_on_a_worker():
            yield
    except NoShortcutError as error:
        raise InputError(f"The proof does not hold for these rows, as {error}.") from error


class ExactModel:
    def __init__(self, files: Files, manifest: Manifest) -> None:
        self._files, self._manifest, self._stored = files, manifest, manifest["shortcut"]
        self.rule = stored_rule(manifest["decision"])
        try:
            make = partial(clone, built(self._stored["recipe"]))
        except (KeyError, TypeError, ValueError, AttributeError, NoShortcutError) as error:
            raise InputError(f"The model's recipe cannot be read: {error!r}") from error
        self._learner = EstimatorLearner(
            make, tuple(range(len(manifest["classes"]))), self._stored["encodes"]
        )
        self._refit = cache(self._fit)

    def decide(self, features: Features, with_ranges: bool = False) -> Decided:
        wanted = Detail.RANGES if self._training.is_amount or with_ranges else Detail.COUNTS
        screened = self._of_scorecard if self._scorecards else self._of_any_model
        baseline, found = screened(features, wanted)
        stats = FlipStats(baseline, self.rule)
        stats.merge(found.stats)
        for index in found.refits:
            stats.update(index, self._predict(self._refit((index,)), features))
        return Decided(stats, uncounted=found.uncounted > 0)

    def _of_any_model(self, features: Features, wanted: Detail) -> tuple[Prediction, Screened]:
        """New people's gaps can matter to the bounds, so those are worked out for each call."""
        with _proving():
            baseline, training = self._predict(self._baseline, features), self._training
            cover = Cover.of(self._baseline, self._with(features))
            people = [cover.problems[0].at.scored(training.train_rows)]
            verdicts = Verdicts(cover, baseline, self.rule, people)
            return baseline, verdicts.run(np.arange(training.possible_removals), wanted)

    def _of_scorecard(self, features: Features, wanted: Detail) -> tuple[Prediction, Screened]:
        cards, fitted = self._scorecards, self._baseline
        assert cards is not None
        encoded = cards.encoded(features)
        baseline = self._predict(
            replace(fitted, estimator=fitted.estimator[-1]), cards.for_baseline(encoded)
        )
        return baseline, cards.screened(encoded, baseline, self.rule, wanted)

    def sets(self, row: int, new: Features | None = None) -> Sets:
        """Look at the audited person in this row, or else at the one with these `new` features."""
        with _proving():
            at = self._audited if new is None else self._expansion(new)
            row = row if new is None else self._training.train_rows
            features = at.data.take(np.array([row]))
            baseline = self._predict(self._baseline, features)

            def flips(removals: NDArray[np.intp]) -> bool:
                return bool(
                    self.rule.changed(
                        baseline, self._predict(self._fit(removals.tolist()), features)
                    )[0]
                )

            ways = [
                Person(at, row, cut, side)
                for (cut,), (side,) in cuts_of(self.rule, baseline, at.positive)
            ]
            # Of the cut-offs on one side of the person, the nearest is crossed first.
            nearest = {way.side: way for way in sorted(ways, key=lambda way: -way.margin)}.values()
            found = [
                each.tolist() for way in nearest if (each := way.flipping_set(flips)) is not None
            ]
            return Sets(min(found, key=len, default=None), min(way.safe_size() for way in nearest))

    @cached_property
    def _training(self) -> Dataset:
        with np.load(io.BytesIO(self._read("labels"))) as arrays:
            labels, loo_indices = arrays["labels"], arrays["loo_index"].astype(np.int64)
            weights = arrays.get("weights")
        classes, features = tuple(self._manifest["classes"]), self._rows("training")
        return Dataset(
            "", features, labels, (), classes, len(labels), loo_indices=loo_indices, weights=weights
        )

    @cached_property
    def _baseline(self) -> Fitted:
        fitted, expected = self._fit(()), self._stored["first_scores"]
        first = self._learner.predict(fitted, self._training.take(np.arange(len(expected))))
        if not np.allclose(
            first.scores[:, -1], expected, rtol=0, atol=rounding_of(first.scores) / 100
        ):
            versions = ", ".join(map(" ".join, self._manifest["libraries"].items()))
            raise InputError(f"Refitted here, the model is not the audited one. It had {versions}.")
        return fitted

    @cached_property
    def _audited(self) -> Expansion:
        return self._expansion(self._rows("test"))

    @cached_property
    def _scorecards(self) -> Scorecards | None:
        with _proving():
            if not is_scorecard(self._baseline.estimator):
                return None
            return Scorecards(self._baseline, self._training, lambda index: self._refit((index,)))

    def _expansion(self, others: Features) -> Expansion:
        return Expansion(self._baseline, self._with(others))

    def _with(self, others: Features) -> Dataset:
        first = self._training.features
        stack = sparse.vstack if sparse.issparse(first) else np.vstack
        both = pd.concat([first, others]) if hasattr(first, "iloc") else stack([first, others])
        return replace(self._training, features=both)

    def _fit(self, loo_indices: Sequence[int]) -> Fitted:
        rows = sorted(row for index in loo_indices for row in self._training.rows_of(index))
        with as_on_a_worker():
            return self._learner.fit(self._training, [Member(0, tuple(rows))], lambda _: None)[0]

    def _predict(self, fitted: Fitted, features: Features) -> Prediction:
        try:
            return self.rule.apply(self._learner.predict(fitted, features))
        except (ValueError, TypeError) as error:
            cause = f"{type(error).__name__}: {error}"
            raise InputError(f"The model cannot score these rows. {cause}") from error

    def _rows(self, part: str) -> Features:
        if self._stored["files"][part].endswith(".pickle"):
            return pickle.loads(self._read(part))
        return read_rows(self._read(part), self._manifest["inputs"])

    def _read(self, part: str) -> bytes:
        if (name := self._stored["files"][part]) not in self._files:
            raise InputError(f"The models' file {name} is missing.")
        return self._files[name]()
