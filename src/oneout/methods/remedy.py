"""The remedy that makes a model's decisions more stable."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from oneout.data.dataset import Dataset
from oneout.data.images.pairs import PairDataset
from oneout.errors import InputError
from oneout.learners.voting import check_models, check_parts

OWN_KEYS = {
    "selective": ("n_models", "alpha"),
    "partitioned": ("n_parts",),
    "private": ("epsilon", "delta", "clip", "bounds"),
}
MOST_VOTERS = 200


@dataclass(frozen=True)
class Remedy:
    """The keys of the config group, which conf/common.yaml explains."""

    name: str = "none"
    options: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, name: str, **keys: Any) -> "Remedy":
        """Keep the keys that apply to this remedy."""
        return cls(name, {key: keys[key] for key in OWN_KEYS.get(name, ())})

    @property
    def settings(self) -> dict[str, Any]:
        own = {f"remedy.{key}": value for key, value in self.options.items()}
        return {} if self.name == "none" else {"remedy": self.name, **own}

    @property
    def is_vote(self) -> bool:
        return self.name in ("selective", "partitioned")

    def check(self, data: Dataset) -> None:
        """Refuse what cannot work on this data, whatever the model."""
        if self.name == "selective":
            check_models(self.options["n_models"], self.options["alpha"], "remedy.")
        if self.name == "partitioned":
            check_parts(self.options["n_parts"], data.possible_removals, "remedy.n_parts")
        for key in ("n_models", "n_parts"):
            if self.options.get(key, 0) > MOST_VOTERS:
                raise InputError(
                    f"remedy.{key} may be at most {MOST_VOTERS}, got {self.options[key]}."
                )
        if self.name in ("partitioned", "private") and isinstance(data, PairDataset):
            raise InputError(
                f"remedy={self.name} needs each row to be one person's, and a pair of faces has "
                "two. Use remedy=annealed or selective."
            )
