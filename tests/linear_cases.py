"""Seeded logistic problems with all that can trip the shortcut, and brute force on them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.base import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    MaxAbsScaler,
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    RobustScaler,
    StandardScaler,
)

from oneout.learners.table_encoder import TableEncoder

NUMBERS, WORDS = ["income", "debt", "children"], ["job", "town"]


def tight(**parameters):
    return LogisticRegression(solver="newton-cholesky", tol=1e-12, **parameters)


def one_hot(**parameters):
    return OneHotEncoder(handle_unknown="ignore", **parameters)


def by_kind(numbers, words, **parameters):
    both = (make_pipeline(*numbers), NUMBERS), (make_pipeline(*words), WORDS)
    return make_column_transformer(*both, **parameters)


def fill(strategy, **parameters):
    return SimpleImputer(strategy=strategy, **parameters)


ENCODINGS = [
    lambda: [TableEncoder()],
    lambda: [by_kind([fill("mean"), StandardScaler()], [one_hot()])],
    lambda: [by_kind([fill("median"), RobustScaler()], [fill("most_frequent"), one_hot()])],
    lambda: [by_kind([fill("mean", add_indicator=True), MinMaxScaler()], [one_hot(drop="first")])],
    lambda: [by_kind([fill("most_frequent"), MaxAbsScaler()], [one_hot(min_frequency=6)])],
    lambda: [
        by_kind([fill("median"), MinMaxScaler()], [one_hot(max_categories=3)], sparse_threshold=0),
        StandardScaler(),
    ],
    lambda: [by_kind([fill("mean"), MaxAbsScaler()], [one_hot(min_frequency=0.08)])],
    lambda: [
        make_column_transformer(
            (fill("mean"), make_column_selector(dtype_include=np.number)),
            remainder=make_pipeline(
                fill("constant"),
                OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1),
            ),
        )
    ],
]


def table(random, rows):
    income, debt = random.normal(size=rows), random.exponential(size=rows)
    job = random.choice(["a", "b", "c", "d", "e", "f"], rows, p=[0.4, 0.35, 0.15, 0.06, 0.03, 0.01])
    odds = 1.5 * income - debt + (job == "a") + 0.3 + random.logistic(size=rows)
    frame = pd.DataFrame(
        {
            "income": 30 + 8 * income,
            "debt": np.where(random.random(rows) < 0.02, 25, 1) * debt,
            "children": random.integers(4, size=rows).astype(float),
            "job": job,
            "town": random.choice(["north", "south", "west"], rows),
        }
    )
    for name, share in (("debt", 0.25), ("children", 0.02), ("town", 0.1)):
        frame[name] = frame[name].mask(random.random(rows) < share)
    return frame, np.where(odds > 0, "yes", "no")


@dataclass
class Case:
    """The seed picks the encoding, the penalty, the weights, the threshold and who shares an id."""

    seed: int
    rows: int = 70
    strength: float | None = None

    def __post_init__(self):
        random = np.random.default_rng(self.seed)
        self.X, self.y = table(random, self.rows)
        self.X.iloc[-4:], self.y[-4:] = self.X.iloc[:4], self.y[:4]
        self.ids = np.arange(self.rows)
        if random.random() < 0.5:
            self.ids = np.unique(random.integers(self.rows, size=self.rows), return_inverse=True)[1]
        weights = [None, "balanced", {"yes": 1, "no": 3.5}][random.integers(3)]
        last = tight(C=self.strength or random.choice([0.01, 0.3, 1, 50]), class_weight=weights)
        self.model = make_pipeline(*ENCODINGS[self.seed % len(ENCODINGS)](), last)
        self.is_built_in = self.seed % len(ENCODINGS) == 0
        self.threshold = [None, 0.3, 0.62][random.integers(3)]
        self.weights = random.exponential(size=self.rows).round(1) if self.seed % 3 == 2 else None
        self.baseline = self.without([])
        self.X_test, self.y_test = table(random, 30)
        self.X_test.loc[0, "job"] = "never seen"
        self.X_test.index += 1000
        # Most of them sit a hair from the cut-off, or as far from it as one removal moves them.
        self._place(self.X_test.index[5:], random)

    def _place(self, rows, random):
        cut, people = logit(self.threshold or 0.5), self.X_test.loc[rows]
        logits = [
            self.baseline.decision_function(people.assign(income=value)) for value in (0.0, 1.0)
        ]
        others = np.array(
            [each.decision_function(people.assign(income=30.0)) for each in self.refits]
        )
        moves = others - (logits[0] + 30 * (logits[1] - logits[0]))
        furthest = moves[np.abs(moves).argmax(axis=0), np.arange(len(rows))]
        hair = random.choice([-1, 1], len(rows)) * 10.0 ** -random.integers(2, 14, len(rows))
        wanted = cut + np.where(np.arange(len(rows)) % 2, hair, -furthest * (1 + 10 * hair))
        self.X_test.loc[rows, "income"] = (wanted - logits[0]) / (logits[1] - logits[0])

    def without(self, people):
        kept = ~np.isin(self.ids, people)
        weights = None if self.weights is None else self.weights[kept]
        more = {"logisticregression__sample_weight": weights}
        return clone(self.model).fit(self.X[kept], self.y[kept], **more)

    @cached_property
    def refits(self):
        return [self.without([person]) for person in range(self.ids.max() + 1)]

    def decisions(self, fitted, people):
        if self.threshold is None:
            return fitted.predict(people) == "yes"
        return fitted.predict_proba(people)[:, 1].astype(np.float32) >= np.float32(self.threshold)

    def flips(self, people):
        """As [removal, person]."""
        decisions = [self.decisions(each, people) for each in self.refits]
        return np.array(decisions) != self.decisions(self.baseline, people)

    def audit(self, **keywords):
        import oneout

        data = self.X, self.y, self.X_test, self.y_test
        return oneout.audit(
            self.model[-1] if self.is_built_in else self.model,
            *data,
            ids=(self.ids, self.X_test.index.to_numpy()),
            sample_weight=self.weights,
            threshold=self.threshold,
            reference=False,
            **keywords,
        )

    def expansion(self):
        from oneout.data.dataset import Dataset
        from oneout.learners.estimator import Fitted
        from oneout.shortcut.newton import Expansion

        everyone, labels = pd.concat([self.X, self.X_test]), (self.y == "yes").astype(int)
        data = Dataset("", everyone, labels, (), ("no", "yes"), self.rows, loo_indices=self.ids)
        data = replace(data, weights=self.weights)
        return Expansion(Fitted(self.baseline, {"no": 0, "yes": 1}), data)
