"""An audit's result, whether it was just made or loaded from its folder."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from oneout.data.dataset import Features
from oneout.errors import InputError
from oneout.files import unchanged_check
from oneout.findings.explain import explanations_of
from oneout.findings.findings import Findings
from oneout.measures.rule_choice import stored_rule
from oneout.reports.explanation import Explanation
from oneout.reports.html import framed
from oneout.reports.page import FigureName, figures_of
from oneout.reports.wording import headline
from oneout.serving.applicants import explanations_of_new
from oneout.serving.inputs import NewPeople, as_frame, from_frame
from oneout.serving.models import SavedModels, models_in
from oneout.spec.audit import AuditSpec
from oneout.storage.folder import (
    COMMAND,
    MODELS,
    SCORES,
    SUMMARY,
    read_exhibits,
    read_folder,
    write_folder,
)
from oneout.storage.index import audit_in
from oneout.storage.score_arrays import read_scores
from oneout.storage.spec_file import read_spec, write_spec

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False)
class Audit(Findings):
    """The result of an audit. In a notebook it shows its report.

    Attributes
    ----------
    summary : dict
        The figures, with the keys of summary.json in docs/files.md.
    people : pandas.DataFrame
        A row for each training row and then each test row, with the columns of people.csv.
    removals : pandas.DataFrame
        A row for each removal, with the columns of removals.csv.
    spec : AuditSpec or None
        Its flags and keys. None for `from_scores`, and for a folder of release 0.1.
    """

    spec: AuditSpec | None = None
    models: SavedModels | None = None
    command: bytes | None = None
    """What a folder of release 0.1 has in the place of a spec."""

    def explain(self, id: object, row: int | None = None, *, people: Any = None) -> Explanation:
        """Show one person's decision, and the removals that flip it.

        Parameters
        ----------
        id : str or int
            A value of `people["id"]`.
        row : int, optional
            For a person with several rows: which one, counted from 1.
        people : pandas.DataFrame or array, optional
            People who were not in the audit, as `score` takes them. The id is then one of theirs:
            a label of the index, or for an audit of a file, its `--id` or a row's number from 1.

        Returns
        -------
        Explanation
            It has `decision`, `flips`, `flipping_set`, `fewest_removals` and `removals`, and shows
            itself as text. Its `save` writes a statement for the person.

        Examples
        --------
        >>> import oneout
        >>> found = oneout.from_scores([0.9, 0.6], [[0.8, 0.4], [0.9, 0.7]]).explain(1)
        >>> found.decision, found.flips, found.flipping_set
        ('1', 1, ['removal 0'])
        """
        found = self._rows_of(id, people)
        if row not in range(1, len(found) + 1) and (row is not None or len(found) > 1):
            raise InputError(f"The id {id!r} has {len(found)} rows. Pass row=1 to {len(found)}.")
        return self._with_sets(*found[(row or 1) - 1])

    def explanations(self, id: object, *, people: Any = None) -> list[Explanation]:
        """Return what `explain` gives for each of a person's rows."""
        return [self._with_sets(*each) for each in self._rows_of(id, people)]

    def _rows_of(self, id: object, people: Any) -> Sequence[tuple[Explanation, Features | None]]:
        if people is None:
            return [(each, None) for each in explanations_of(self, str(id))]
        models = self.kept_models()
        if not isinstance(people, NewPeople):
            inputs = models.manifest["inputs"]
            people = from_frame(inputs, as_frame(inputs, people))
        return list(explanations_of_new(self, models, people, str(id)))

    def _with_sets(self, found: Explanation, new: Features | None) -> Explanation:
        if found.flips or "shortcut" not in self.summary:
            return found
        if self.models is None:
            return replace(found, no_set="Looking for a larger set that does needs keep_models.")
        try:
            exact = self.models.exact
            assert exact is not None
            flipping, safe_size = exact.sets(found.row, new)
        except InputError as error:
            return replace(found, no_set=f"No larger set was looked for. {error}")
        together = None if flipping is None else self.removals["id"].iloc[list(flipping)].tolist()
        no_set = "A search found no larger set that does." * (flipping is None)
        return replace(found, together=together, safe_size=safe_size, no_set=no_set)

    def score(self, people: Any) -> pd.DataFrame:
        """Decide about new people, and count the audited removals that flip each.

        Parameters
        ----------
        people : data frame, array, sparse matrix or texts
            As X was in a Python call. For an audit of a file: its feature columns, as text or as
            numbers and dates. For images: their files, in a column `path`.

        Returns
        -------
        pandas.DataFrame
            The columns of `oneout score`, on the index of `people`. `stable` is True only where it
            is proved that no removal flips the decision.
        """
        return self.kept_models().score(people)

    def kept_models(self) -> SavedModels:
        """Return the models, or say why there are none."""
        if self.models is None:
            raise InputError(
                "This audit kept no models. A sweep and from_scores never do, and oneout.audit "
                "keeps none with keep_models=False, and over 1 GB only with keep_models=True."
            )
        return self.models

    def figure(self, name: FigureName) -> "Figure":
        """Draw one of the report's charts.

        Parameters
        ----------
        name : {"confidence", "removals", "growth", "controls", "groups", "boundary", "cohorts",
            "resamples"}
            The first three need only removals. "groups" has those of every group column. Under a
            quota "confidence" shows the ranks around its line, and under bands the moves.

        Returns
        -------
        matplotlib.figure.Figure
            It shows itself in a notebook, and `savefig` writes it.
        """
        figures = figures_of(self.summary, self.people, self.removals, self.exhibits)
        if name not in figures:
            known = ", ".join(figures) or "none, as it has no removals"
            raise InputError(f"This audit has no figure {name!r}. It has {known}.")
        from oneout.reports.svg import drawn

        return drawn(figures[name])

    def save(self, folder: str | Path) -> Path:
        """Write the audit's folder, with its report and any models, and return its path.

        It replaces an earlier audit there, and no other file.
        """

        def add_files(staged: Path) -> None:
            if self.spec is not None:
                write_spec(self.spec, staged)
            if self.command is not None:
                (staged / COMMAND).write_bytes(self.command)
            if self.models is not None:
                self.models.write(staged / MODELS)

        write_folder(self, Path(folder), add_files)
        return Path(folder)

    def in_memory(self) -> "Audit":
        """Return a copy that has read its scores and models, and so needs no cache or folder."""
        dense = self.scores.dense and partial(iter, list(self.scores.dense()))
        models = self.models and self.models.in_memory()
        return replace(self, scores=replace(self.scores, dense=dense), models=models)

    def __repr__(self) -> str:
        return f"<Audit: {headline(self.summary)}>"

    def _repr_html_(self) -> str:
        return framed(self.report, "Audit")


def load(folder: str | Path, *, trust_model: bool = False) -> Audit:
    """Open an audit that a command or `Audit.save` wrote, in any release.

    Parameters
    ----------
    folder : str or Path
        The audit's folder, or an output folder with one audit. A search's folder gives the audit of
        its selected model, or else of its typical one.
    trust_model : bool, default=False
        Let `score` run the code that is stored with a scikit-learn model or a network of your own.
        Nothing else runs any.

    Returns
    -------
    Audit
    """
    folder = audit_in(Path(folder))
    summary, people, removals = read_folder(folder)
    folder = folder.absolute()
    scores = read_scores(
        folder / SCORES, stored_rule(summary.get("decision")), unchanged_check(folder / SUMMARY)
    )
    command = (folder / COMMAND).read_bytes() if (folder / COMMAND).exists() else None
    exhibits, spec = read_exhibits(folder), read_spec(folder)
    models = models_in(folder / MODELS, trust_model)
    return Audit(summary, people, removals, scores, exhibits, spec, models, command)
