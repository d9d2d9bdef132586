"""What an audit's retrainings change. Each module holds one, and is found by its name."""

from oneout.options import kinds_in
from oneout.perturbations.base import Perturbation

PERTURBATIONS: dict[str, type[Perturbation]] = kinds_in(
    __name__, besides=("base", "controls", "flags")
)
