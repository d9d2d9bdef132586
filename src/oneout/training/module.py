"""The one LightningModule: it trains a stack of members."""

from collections.abc import Callable

import torch
from pytorch_lightning import LightningModule

from oneout.models.stack import StackedNetwork
from oneout.training.batches import Batch, Schedule
from oneout.training.objectives import Objective
from oneout.training.optimisers import Optimiser


class StackModule(LightningModule):
    """Steps every member on its own batch, with its own optimiser state and step count."""

    def __init__(
        self,
        network: StackedNetwork,
        schedule: Schedule,
        objective: Objective,
        optimiser: Optimiser,
        after_step: Callable[[], None],
    ) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.network = network
        self.schedule = schedule
        self.objective = objective
        self.optimiser = optimiser
        self.after_step = after_step

    def configure_optimizers(self) -> None:
        """Lightning gets none: `training_step` steps the optimiser itself."""

    def train_dataloader(self) -> Schedule:
        return self.schedule

    def training_step(self, batch: Batch) -> None:
        if any(batch.active):
            self.optimiser.step(self.objective(self.network, batch).sum(), batch.active)
        self.after_step()

    def transfer_batch_to_device(
        self, batch: Batch, device: torch.device, dataloader_idx: int
    ) -> Batch:
        """Skip Lightning's walk through every batch: the schedule's tensors are in place."""
        return batch

    def on_train_epoch_end(self) -> None:
        self.schedule.epoch = self.current_epoch + 1
