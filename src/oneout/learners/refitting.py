"""The learner for a network on a user's raw rows, which refits the encoding for each removal."""

import json
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from oneout.data.dataset import Dataset, Features, Rescaling
from oneout.data.encoding import Encoding, Encodings, Parsed, encoded, parse
from oneout.data.parts import has_equals, with_ids_from_values
from oneout.fingerprints import code_fingerprint
from oneout.learners.automatic import Automatic
from oneout.learners.network import NetworkLearner, notes_of
from oneout.learners.protocol import Advance, Delegating
from oneout.learners.scoring import Scoring
from oneout.measures.amounts import as_amounts
from oneout.measures.decisions import Prediction
from oneout.members import Member

if TYPE_CHECKING:
    from oneout.models.stack import StackedNetwork

CODE = (
    "data/encoding",
    "data/matrices",
    "data/moments",
    "data/parts",
    "data/public_encoding",
    "data/radius",
    "data/sparse_rows",
    "data/tables/spelling",
    "data/tables/words",
    "learners/automatic",
    "learners/refitting",
    "measures/fairness",
)


class EncodedNetwork(NamedTuple):
    """A network, its encoding, and the classes that it tells apart or its amounts' scale."""

    network: "StackedNetwork"
    encoding: Encoding | None
    classes: list[int]
    amount_scale: tuple[float, float] | None = None


class _Refit(NamedTuple):
    """The learner, encoding and classes for one removal. Its `ids` seed DP-SGD's sampling."""

    learner: NetworkLearner
    encoding: Encoding | None
    ids: tuple[str, ...]
    classes: list[int]

    def stacks_with(self, other: "_Refit") -> bool:
        layouts = [each.encoding and each.encoding.layout for each in (self, other)]
        is_alike = (self.learner, self.classes) == (other.learner, other.classes)
        return is_alike and self.ids is other.ids and layouts[0] == layouts[1]


class _Rows:
    """Raw features, which are parsed once however many encodings are applied to them."""

    def __init__(self, features: Features) -> None:
        self.features = features
        self._last: tuple[Any, Features] = (None, features)

    @cached_property
    def parsed(self) -> list[Parsed]:
        return parse(self.features)

    def unscaled(self, encoding: Encoding | None) -> Features:
        if encoding is not None and encoding.layout != self._last[0]:
            self._last = encoding.layout, encoding.unscaled(self.parsed)
        return self._last[1]

    def encoded(self, encoding: Encoding | None) -> Features:
        rescaling = encoding.rescaling if encoding else None
        unscaled = self.unscaled(encoding)
        return unscaled if rescaling is None else _Rescaled(unscaled, rescaling)


class _Rescaled:
    """A matrix whose rows are rescaled on access, while they are in the CPU cache."""

    def __init__(self, unscaled: Features, rescaling: Rescaling) -> None:
        self._unscaled, self._rescaling = unscaled, rescaling
        self.shape, self.dtype = unscaled.shape, unscaled.dtype

    def __len__(self) -> int:
        return len(self._unscaled)

    def __getitem__(self, rows: slice) -> Features:
        return self._rescaling.apply(self._unscaled[rows])


@dataclass(frozen=True, eq=False)
class RefittingLearner(Delegating):
    """Gives each removal the network that the same command trains on the table without its rows.

    `learner` and `encoding` are the baseline's. Images have no encoding. With no `automatic`
    settings to recompute, as for a partition of a paper's data set, all members use the baseline's.
    """

    learner: NetworkLearner
    encoding: Encoding | None
    automatic: Automatic | None = None
    _last_rows: list[_Rows] = field(default_factory=list, init=False)

    @property
    def scoring(self) -> Scoring:
        return self.learner.scoring

    def scored_by(self, scoring: Scoring) -> "RefittingLearner":
        return replace(self, learner=self.learner.scored_by(scoring))

    def identity(self) -> Any:
        settings = [
            self.encoding and self.encoding.columns,
            self.automatic and self.automatic.identity(),
        ]
        return [self.learner.identity(), *settings, code_fingerprint(*CODE)]

    def fit(
        self, data: Dataset, members: Sequence[Member], advance: Advance
    ) -> list[EncodedNetwork]:
        refits, models = self._refits(data, {member.sample for member in members}), {}
        for member in members:
            if member not in models:
                refit = refits[member.sample]
                alike = [each for each in members if refits[each.sample].stacks_with(refit)]
                encodings = {each.sample: refits[each.sample].encoding for each in alike}
                stacked = replace(self._unscaled(data, encodings), ids=refit.ids)
                stacked = _with_classes(stacked, refit.classes)
                for each, network in zip(
                    alike, refit.learner.fit(stacked, alike, advance), strict=True
                ):
                    scale = data.amount_scale(each) if data.is_amount else None
                    models[each] = EncodedNetwork(
                        network, encodings[each.sample], refit.classes, scale
                    )
        return [models[member] for member in members]

    def predict(self, model: EncodedNetwork, features: Features) -> Prediction:
        prediction = self.learner.predict(
            model.network, self._rows(features).encoded(model.encoding)
        )
        if model.amount_scale:
            centre, scale = model.amount_scale
            return as_amounts(centre + scale * prediction.scores.astype(np.float64))
        if len(model.classes) == self.learner.classes:
            return prediction
        scores = np.zeros((len(prediction.scores), self.learner.classes), np.float32)
        scores[:, model.classes] = prediction.scores
        return Prediction(scores, np.array(model.classes)[prediction.decisions])

    def workload(self, train_rows: int) -> Hashable:
        return self.learner.workload(train_rows)

    def seconds(self, data: Dataset, stack: int) -> float:
        return self.learner.seconds(encoded(data, self.encoding), stack)

    def dump(self, model: EncodedNetwork) -> bytes:
        notes: dict[str, object] = {
            "encoding": model.encoding and model.encoding.columns,
            "classes": model.classes,
        }
        notes |= {"amount_scale": model.amount_scale} if model.amount_scale else {}
        return self.learner.dump(model.network, {"oneout": json.dumps(notes)})

    def load(self, stored: bytes) -> EncodedNetwork:
        """Load a model. A file with no notes (format 1) has the baseline's encoding and classes."""
        notes = json.loads(notes_of(stored).get("oneout", "{}"))
        encoding = Encoding(notes["encoding"]) if notes.get("encoding") else self.encoding
        shape, classes = (
            (encoding.width,) if encoding else self.learner.shape,
            notes.get("classes", self._all_classes),
        )
        network = replace(self.learner, shape=shape, classes=len(classes)).load(stored)
        return EncodedNetwork(network, encoding, classes, notes.get("amount_scale"))

    @property
    def _all_classes(self) -> list[int]:
        return list(range(self.learner.classes))

    def _refits(self, data: Dataset, samples: Iterable[Member]) -> dict[Member, _Refit]:
        is_private = self.learner.recipe.privacy is not None
        named = (
            with_ids_from_values(self._unscaled(data, {Member(0): self.encoding}))
            if is_private
            else data
        )
        whole, automatic = (
            _Refit(self.learner, self.encoding, named.ids, self._all_classes),
            self.automatic,
        )
        if automatic is None:
            return dict.fromkeys(samples, whole)

        @cache
        def encodings() -> Encodings:
            return Encodings(self._rows(data.features).parsed, data.train_rows)

        def refit(sample: Member) -> _Refit:
            encoding, ids, rows = self.encoding, named.ids, sample.left_out
            # DP-SGD's encoding learns nothing from any row.
            if encoding is not None and not is_private:
                encoding = (
                    encodings().of(data.rows_for(sample))
                    if sample.draw
                    else encodings().without(rows)
                )
            if is_private and has_equals(named, rows):
                ids = with_ids_from_values(named, last=rows).ids
            shaped = replace(self.learner, shape=(encoding.width,) if encoding else data.shape)
            unscaled = partial(self._unscaled, data, {sample: encoding})
            learner, classes = automatic.learner_for(sample, shaped, data, unscaled)
            return _Refit(learner, encoding, ids, classes)

        return {sample: whole if sample == Member(0) else refit(sample) for sample in samples}

    def _unscaled(self, data: Dataset, encodings: Mapping[Member, Encoding | None]) -> Dataset:
        """Return the data under some removals' encodings, which have one layout."""
        rescalings = {rows: each.rescaling for rows, each in encodings.items() if each}
        return replace(
            data,
            features=self._rows(data.features).unscaled(next(iter(encodings.values()))),
            rescalings={rows: each for rows, each in rescalings.items() if each},
        )

    def _rows(self, features: Features) -> _Rows:
        if not self._last_rows or self._last_rows[0].features is not features:
            self._last_rows[:] = [_Rows(features)]
        return self._last_rows[0]


def _with_classes(data: Dataset, classes: list[int]) -> Dataset:
    """Renumber the remaining classes. Rows of other classes never train, so get any label."""
    if len(classes) == len(data.classes):
        return data
    labels = np.searchsorted(classes, data.labels).clip(max=len(classes) - 1)
    return replace(data, labels=labels, classes=tuple(data.classes[k] for k in classes))
