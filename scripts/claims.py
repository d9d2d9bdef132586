"""A claim of a paper, and its row in docs/results.md."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from summaries import NAMES, NotRunError


class Finding(NamedTuple):
    """Our figure, the scale that it was measured at, and whether the claim's test passes."""

    ours: str
    scale: str
    holds: bool


class Claim(NamedTuple):
    """`find` takes the name of one of the `data` sets, and the test is in the text's brackets.

    A claim that `needs_scale` is about a figure that a small run cannot be compared with.
    """

    text: str
    data: Iterable[str]
    published: str
    find: Callable[[str], Finding]
    needs_scale: bool = False

    def rows(self) -> list[list[str]]:
        return [[self.text, NAMES.get(d, d), self.published, *self._ours(d)] for d in self.data]

    def _ours(self, data: str) -> list[str]:
        try:
            ours, scale, holds = self.find(data)
        except NotRunError:
            return ["", "", "not run"]
        verdict = "holds" if holds else "**does not hold**"
        if scale.startswith("small"):
            verdict = "not run" if self.needs_scale else f"{verdict}, at this scale"
        return [ours, scale, verdict]
