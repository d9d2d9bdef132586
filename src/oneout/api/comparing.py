"""`oneout.compare`."""

from collections.abc import Sequence

from oneout.side_by_side.result import ModelComparison
from oneout.side_by_side.run import Given, compared


def compare(
    first: Given, second: Given, *others: Given, names: Sequence[str] | None = None
) -> ModelComparison:
    """Set audits of the same test people side by side, each against the first.

    People are matched by id, so the training rows and the order may differ. Flips are counted only
    under the removals that all the audits share. Nothing is trained, and no stored code runs.

    Parameters
    ----------
    first, second, *others : Audit, str or Path
        Audits, or their folders.
    names : sequence of str, optional
        One for each audit. By default its folder's name, or else its model's.

    Returns
    -------
    ModelComparison

    Examples
    --------
    >>> import oneout
    >>> old = oneout.from_scores([0.9, 0.6, 0.1], [[0.8, 0.4, 0.2]])
    >>> new = oneout.from_scores([0.9, 0.3, 0.1], [[0.8, 0.2, 0.2]])
    >>> found = compare(old, new, names=["old", "new"])
    >>> [model["flipped"] for model in found.summary["models"]], found.changed["id"].tolist()
    ([1, 0], ['1'])
    """
    return compared([first, second, *others], names)
