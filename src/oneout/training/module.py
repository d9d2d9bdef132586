"""The one LightningModule: it trains a stack of members."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch
from pytorch_lightning import LightningModule
from torch import Tensor

from oneout.models.stack import StackedNetwork
from oneout.training.descent import Descent
from oneout.training.recipe import Recipe


@dataclass
class _Loader:
    """A data loader whose every pass yields the batches of the current `epoch`."""

    descent: Descent
    epoch: int = 0

    def __len__(self) -> int:
        return len(self.descent)

    def __iter__(self) -> Iterator[Any]:
        return self.descent.batches(self.epoch)


class StackModule(LightningModule):
    """Steps every member on its own batch, with its own optimiser state and step count."""

    def __init__(
        self,
        network: StackedNetwork,
        descent: Descent,
        recipe: Recipe,
        after_steps: Callable[[int], None],
    ) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.network = network
        self.loader = _Loader(descent)
        self.recipe = recipe
        self.after_steps = after_steps
        self.sums: dict[str, Tensor] = {}

    def configure_optimizers(self) -> None:
        """Give Lightning no optimiser: the descent updates the weights."""

    def train_dataloader(self) -> _Loader:
        return self.loader

    def training_step(self, batch: Any) -> None:
        rate_factor = self.recipe.rate_factor(self.loader.epoch)
        self.after_steps(self.loader.descent.step(batch, rate_factor))

    def transfer_batch_to_device(
        self, batch: Any, device: torch.device, dataloader_idx: int
    ) -> Any:
        """Skip Lightning's walk through every batch: the tensors are already on the device."""
        return batch

    def on_train_epoch_end(self) -> None:
        self.loader.epoch = self.current_epoch + 1
        averaged = self.recipe.averaged_epochs
        if averaged > 1 and self.loader.epoch > self.recipe.epochs - averaged:
            for name, values in self.network.state_dict().items():
                if values.is_floating_point():
                    self.sums[name] = self.sums.get(name, 0) + values.double()

    def on_train_end(self) -> None:
        for name, values in self.network.state_dict().items():
            if name in self.sums:
                values.copy_(self.sums[name] / self.recipe.averaged_epochs)
