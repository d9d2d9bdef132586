"""Ways to make a model's decisions more stable. Each module holds one, and is found by its name."""

from oneout.options import kinds_in
from oneout.remedies.base import Remedy

REMEDIES: dict[str, type[Remedy]] = {"none": Remedy} | kinds_in(
    __name__, besides=("base", "subsets")
)
