"""What a local report shows of the data itself. None of it goes to MLflow."""

import base64
import io
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from oneout.data import plane
from oneout.data.dataset import Dataset
from oneout.data.people import Removal
from oneout.findings.scores import keeps_scores, scored_removals
from oneout.findings.trials import Trials
from oneout.measures.decisions import is_flip
from oneout.perturbations.one_out import ONE_OUT
from oneout.reports.exhibits import Boundary, Example, Exhibits, Portraits, Resampled

PICTURED, PLOTTED_PEOPLE = 24, 400


def exhibits_of(data: Dataset, trials: Trials) -> Exhibits:
    """Return `examples` of flipped people, the `boundary` in the plane, or a bootstrap's scores."""
    if trials.removals and trials.perturbation == "bootstrap":
        return {"resampled": _resampled(trials)}
    if not trials.removals or trials.perturbation != ONE_OUT.name or not trials.rule.gives_classes:
        return {}
    if isinstance(data, plane.Plane):
        return {"boundary": _boundary(data, trials)}
    if data.image_shape is None and not data.shown:
        return {}
    flipped = np.flatnonzero(trials.flips.luf)
    surest = np.lexsort(
        (-trials.stats.rule.confidence(trials.baseline.scores[flipped]), flipped < data.train_rows)
    )
    rows = flipped[surest[: PICTURED if data.image_shape else 1]]
    return {"examples": _examples(data, trials, rows)} if len(rows) else {}


def _resampled(trials: Trials) -> Resampled:
    """With more than two classes, each score is that of the person's top class."""
    scores, unseen = trials.baseline.scores, np.flatnonzero(~trials.people.is_train)
    rows, wanted = unseen[:: (len(unseen) - 1) // PLOTTED_PEOPLE + 1], trials.people.wanted
    cells = rows, wanted if scores.shape[1] == 2 else scores[rows].argmax(axis=1)
    members = map(trials.scores_without, range(scored_removals(trials)))
    baseline, *others = (
        [float(f"{v:.5g}") for v in each[cells]] for each in chain([scores], members)
    )
    return {"baseline": baseline, "resamples": others}


def _examples(data: Dataset, trials: Trials, rows: NDArray[np.intp]) -> list[Example]:
    """Pair each row with the removal that flips it furthest. Scores are for the first decision."""
    (scores, decisions), changes = trials.baseline, trials.stats.changes
    examples: list[Example] = []
    flips = is_flip(decisions[changes.person], changes.decision) & ~changes.is_removed
    for row in rows.tolist():
        found = changes.where(flips & (changes.person == row))
        removal = trials.removals[found.member[strongest := found.score.argmin()]]
        examples.append(
            {
                "id": data.ids[row],
                "label": data.classes[data.labels[row]],
                "decision": data.classes[decisions[row]],
                "score": float(scores[row, decisions[row]]),
                "without": removal.id,
                "decision_without": data.classes[found.decision[strongest]],
                "score_without": float(found.score[strongest]),
                **_portraits(data, row, removal),
            }
        )
    return examples


def _portraits(data: Dataset, row: int, removal: Removal) -> Portraits:
    if data.image_shape is not None:
        images = (data.features[row], data.picture_of(removal.loo_index))
        return {"pictures": [_png(image, data.image_shape) for image in images]}
    both = [row, removal.rows[0]]
    return {
        "values": {
            name: [str(v).removesuffix(".0") for v in column[both]]
            for name, column in data.shown.items()
        }
    }


def _png(pixels: NDArray[np.uint8], shape: tuple[int, int, int]) -> str:
    """Return an image as base64. The two of a pair stand side by side."""
    images = pixels.reshape(-1, min(shape[0], 3), *shape[1:])
    picture, file = np.concatenate(images, axis=2).transpose(1, 2, 0), io.BytesIO()
    Image.fromarray(picture if shape[0] > 1 else picture[..., 0]).save(file, "PNG")
    return base64.b64encode(file.getvalue()).decode()


def _boundary(data: Dataset, trials: Trials) -> Boundary:
    """Return the points, and the grid's scores with and without the one that flips most of it."""
    is_dense = keeps_scores(len(trials.removals), trials.baseline.scores.size)
    flips = trials.flips.of_test[: None if is_dense else scored_removals(trials)]
    chosen, points = int(flips.argmax()), data.train_rows
    both = trials.baseline.scores, trials.scores_without(chosen)
    grids = [scores[points:, 1].reshape(plane.GRID, -1) for scores in both]
    return {
        "points": data.features[:points].astype(float).round(3).tolist(),
        "labels": data.labels[:points].tolist(),
        "removed": trials.removals[chosen].rows[0],
        "grids": np.array(grids, float).round(3).tolist(),
    }
