"""The models in an audit's folder, and deciding about new people with them."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from oneout.data.dataset import Features
from oneout.errors import InputError
from oneout.files import Files, unchanged_check, write_files
from oneout.learners.user_code import importing_from
from oneout.measures.amounts import Amount
from oneout.measures.changes import FlipStats
from oneout.measures.decisions import REFERRED, Prediction
from oneout.measures.flips import Flips, count_flips
from oneout.measures.means import stored_ensemble
from oneout.measures.rule_choice import stored_rule
from oneout.measures.rules import DecisionRule
from oneout.members import one_thread
from oneout.serving.inputs import NewPeople, as_frame, from_frame, from_matrix
from oneout.serving.manifest import Manifest, StoredBallot, read_manifest, runs_code
from oneout.serving.voters import Decided, StoredVoters
from oneout.storage.folder import CODE, MANIFEST, MODELS, SUMMARY, model_files
from oneout.storage.search_folder import chosen_folder
from oneout.storage.swap import finish_swap

if TYPE_CHECKING:
    from oneout.serving.exact import ExactModel

UNPROVED = "no flip found"
COLUMNS = ("id", "decision", "confidence", "flips", "stable", "status", "bound", "score", "unknown")
FURTHER_COLUMNS = (
    "certified_radius",
    "referral_moves",
    "assumes",
    "score_low",
    "score_high",
    "margin",
)
_SCORING = threading.RLock()
"""Loaded models keep what they have worked out, so a server's threads take turns."""
StoredModel = tuple[int, str]
"""A voter's number, and the name of its model's file."""


@dataclass(frozen=True, eq=False, repr=False)
class SavedModels:
    """An audit's baseline, and its models for each removal.

    `files` reads each of their files. Those that were loaded have their `folder`, whose code runs
    only if it `is_trusted`.
    """

    files: Files
    folder: Path | None = None
    is_trusted: bool = True

    @cached_property
    def manifest(self) -> Manifest:
        """Whatever uses the models reads this first, and so cannot run code that is not trusted."""
        try:
            manifest = read_manifest(self.files[MANIFEST]())
            needs_trust = runs_code(manifest)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(f"The models in {self.folder} cannot be read: {error}") from error
        if needs_trust and not self.is_trusted:
            raise InputError(
                f"Loading the models in {self.folder} runs code that is stored with them. If you "
                "trust where the folder came from, pass --trust-model (in Python, "
                "trust_model=True)."
            )
        return manifest

    def in_memory(self) -> "SavedModels":
        return replace(self, files={n: partial(bytes, read()) for n, read in self.files.items()})

    @property
    def to_serve(self) -> Files:
        """The test rows serve only to explain the audit."""
        return {name: read for name, read in self.files.items() if not name.startswith("test.")}

    def write(self, folder: Path) -> None:
        write_files(self.files, folder)

    def score(self, people: Any) -> pd.DataFrame:
        """Return the columns of `oneout score` for each row, as `Audit.score` does."""
        if self.manifest["inputs"]["kind"] == "sparse":
            return self.decide(from_matrix(self.manifest["inputs"], people))
        people = as_frame(self.manifest["inputs"], people)
        return self.decide(from_frame(self.manifest["inputs"], people)).set_axis(people.index)

    def decide(self, people: NewPeople) -> pd.DataFrame:
        return self.decide_with_stats(people)[0]

    def decide_with_stats(
        self, people: NewPeople, in_full: bool = False
    ) -> tuple[pd.DataFrame, FlipStats]:
        """Only `in_full` do the statistics have every removal, and close ranges of the scores."""
        try:
            with _SCORING:
                return self._decide(people, in_full)
        except InputError as error:
            if not (odd := np.flatnonzero(people.unknown).tolist()):
                raise
            raise InputError(
                f"The model may not take a gap or a value unlike any that it trained on, as the id "
                f"{people.ids[odd[0]]} has in {people.unknown[odd[0]]} ({len(odd):,} of the rows "
                f"have one). {error}"
            ) from error

    @cached_property
    def exact(self) -> "ExactModel | None":
        """The model, if it is stored for the shortcut."""
        if "shortcut" not in self.manifest:
            return None
        from oneout.serving.exact import ExactModel

        return ExactModel(self.files, self.manifest)

    @cached_property
    def _voters(self) -> StoredVoters:
        return StoredVoters(self.files, self.manifest)

    def _by_models(self, features: Features, rule: DecisionRule, in_full: bool) -> Decided:
        manifest = self.manifest
        ask, vote = self._voters.predictor(features), stored_ensemble(manifest["vote"])
        shape = features.shape[0], len(manifest["classes"])
        panel = vote.panel(lambda ballot: ask(*ballot), rule, *shape) if vote else None

        def predict(ballots: list[Any]) -> Prediction:
            return panel.decide(ballots) if panel else rule.apply(ask(*ballots[0]))

        # The audit scored on one thread, and more of them would round differently.
        with one_thread(), self._with_its_code():
            members = self._ballots()
            baseline = predict(first := next(members))
            radius = panel.radius(first) if panel else None
            # Where everyone is certified, the removals' models have nothing to add.
            asked = () if radius is not None and radius.min() > 0 and not in_full else members
            stats = FlipStats.of(
                baseline,
                ((predict(each), ()) for each in asked),
                vote.last_rule(rule) if vote else rule,
            )
        return Decided(stats, radius)

    def _decide(self, people: NewPeople, in_full: bool) -> tuple[pd.DataFrame, FlipStats]:
        manifest, size = self.manifest, len(people.ids)
        of_voters = stored_rule(manifest["decision"]).among(people.ids)
        decided = (
            self.exact.decide(people.features, in_full)
            if self.exact
            else self._by_models(people.features, of_voters, in_full)
        )
        stats, radius, uncounted = decided
        baseline, changes, ranges = stats.baseline, stats.changes, (stats.low, stats.high)
        rule = stats.rule
        words = rule.words(manifest["classes"])
        flips = count_flips(changes, np.zeros(size, bool), len(words) - 1)
        status = _status(baseline, flips, radius, manifest)
        stable = pd.Series(np.isin(status, ("certified", "stable")), dtype="boolean")
        columns = {
            "id": people.ids,
            "decision": rule.shown(baseline, manifest["classes"]),
            "confidence": rule.confidence(baseline.scores).round(6),
            "flips": flips.by_others,
            "stable": stable.mask(np.isin(status, (UNPROVED, "undecided"))),
            "status": status,
            "bound": np.where(
                uncounted | np.full(size, not manifest["exhaustive"]), "lower bound", "exact"
            ).tolist(),
            "score": rule.rounded(baseline.scores[np.arange(size), rule.outcomes(baseline)]),
            "unknown": people.unknown,
        }
        if isinstance(rule, Amount):
            low, high = (each[:, 0] for each in ranges)
            columns |= {
                "score_low": low,
                "score_high": high,
                "margin": rule.margins(baseline.scores),
            }
        if radius is not None:
            columns["certified_radius"] = radius
        elif (manifest["vote"] or {}).get("alpha"):
            columns["referral_moves"] = flips.moves
        if manifest["assumes"]:
            columns["assumes"] = "; ".join(manifest["assumes"])
        return pd.DataFrame(columns), stats

    @contextmanager
    def _with_its_code(self) -> Iterator[None]:
        """Run the copy of the user's modules that was audited, whatever they hold by now.

        Models that need no code were loaded without trust, so their folder is never imported.
        """
        code = {name: read for name, read in self.files.items() if name.startswith(f"{CODE}/")}
        if not code or not runs_code(self.manifest):
            yield
            return
        with TemporaryDirectory() as scratch:
            write_files(code, Path(scratch))
            with importing_from(Path(scratch, CODE)):
                yield

    def _ballots(self) -> Iterator[list[StoredModel | int | None]]:
        """Yield the baseline's, and then each removal's, which lists only those that it changes."""
        changes: list[dict[str, StoredBallot]] = [{}, *self.manifest["removals"]]
        for changed in changes:
            ballots = (changed.get(str(n), b) for n, b in enumerate(self.manifest["baseline"]))
            yield [(n, each) if isinstance(each, str) else each for n, each in enumerate(ballots)]


def _status(
    baseline: Prediction,
    flips: Flips,
    radius: NDArray[np.int64] | None,
    manifest: Manifest,
) -> NDArray[np.object_]:
    marks = {
        "referred": baseline.decisions == REFERRED,
        "unstable": flips.by_others + flips.moves > 0,
        "constant": manifest["nearly_constant"],
        "undecided": manifest["undecided"],
        "certified": radius is not None and radius >= 1,
        "stable": manifest["exhaustive"],
    }
    return np.select(np.broadcast_arrays(*marks.values()), list(marks), UNPROVED).astype(object)


def models_in(folder: Path, is_trusted: bool) -> SavedModels | None:
    """Return the models in this folder, if it has some. None of them is read yet."""
    if not (folder / MANIFEST).exists():
        return None
    folder = folder.absolute()
    check = unchanged_check(folder.parent / SUMMARY)

    def read(name: str) -> bytes:
        check()
        return (folder / name).read_bytes()

    files = {name: partial(read, name) for name in model_files(folder)}
    return SavedModels(files, folder, is_trusted)


def load_models(folder: str | Path, *, trust_model: bool = False) -> SavedModels:
    """Open only the models of an audit or a search, which is quicker than `oneout.load`.

    Parameters
    ----------
    folder : str or Path
        An audit's or a search's folder.
    trust_model : bool, default=False
        A scikit-learn model is a pickle, and your own network is built by your code. Loading either
        runs code from the folder, so it takes True.

    Returns
    -------
    SavedModels
        Their `score(people)` is that of `Audit`.
    """
    finish_swap(path := Path(folder))
    models = models_in(path, trust_model) or models_in(chosen_folder(path) / MODELS, trust_model)
    if models is None:
        raise InputError(
            f"{folder} holds no models. An audit and a search keep them once they have finished, "
            "unless keep_models=false. A sweep keeps none."
        )
    _ = models.manifest
    return models
