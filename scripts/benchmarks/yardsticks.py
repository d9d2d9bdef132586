"""The ordinary ways to train the paper's perceptrons, which the benchmarks compare with."""

import logging
import warnings
from itertools import pairwise
from typing import Any

import torch
from pytorch_lightning import LightningModule, Trainer
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.utils.data import DataLoader, TensorDataset

from oneout.data.dataset import Dataset
from oneout.training.recipe import Recipe


def perceptron(features: int, recipe: Recipe) -> nn.Module:
    widths = pairwise([features, *recipe.hidden, 1])
    layers = [layer for n, m in widths for layer in (nn.Linear(n, m), nn.ReLU())]
    return nn.Sequential(*layers[:-1], nn.Flatten(0))


def lenet(features: int, classes: int) -> nn.Module:
    blocks = [(nn.Conv2d(n, m, 5), nn.ReLU(), nn.MaxPool2d(2)) for n, m in ((1, 20), (20, 50))]
    dense = (nn.Linear(800, 200), nn.ReLU(), nn.Dropout(0.5), nn.Linear(200, classes))
    return nn.Sequential(*blocks[0], *blocks[1], nn.Flatten(), *dense)


class Classifier(LightningModule):
    def __init__(self, features: int, recipe: Recipe) -> None:
        super().__init__()
        self.recipe, self.network = recipe, perceptron(features, recipe)

    def training_step(self, batch: list[Tensor]) -> Tensor:
        return binary_cross_entropy_with_logits(self.network(batch[0]), batch[1])

    def configure_optimizers(self) -> torch.optim.Adam:
        recipe = self.recipe
        return torch.optim.Adam(self.parameters(), recipe.learning_rate, eps=recipe.adam_epsilon)


def fit(model: LightningModule, rows: TensorDataset, batch: int, epochs: int, logger: Any) -> None:
    logging.getLogger("pytorch_lightning").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        Trainer(
            max_epochs=epochs,
            accelerator="cpu",
            deterministic=True,
            logger=logger,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        ).fit(model, DataLoader(rows, batch, shuffle=True))


def lightning_fit(data: Dataset, recipe: Recipe, left_out: int, logger: Any = False) -> Tensor:
    """Train one model in one Lightning fit, and return everyone's scores."""
    torch.manual_seed(0)
    features, labels = torch.tensor(data.features), torch.tensor(data.labels).float()
    kept = [row for row in range(data.train_rows) if row != left_out]
    model = Classifier(features.shape[1], recipe)
    fit(
        model, TensorDataset(features[kept], labels[kept]), recipe.batch_size, recipe.epochs, logger
    )
    with torch.no_grad():
        return torch.sigmoid(model.network(features))


def vmap_fit(data: Dataset, recipe: Recipe, members: int) -> Tensor:
    """Train an ensemble as PyTorch's tutorial stacks one, with fused Adam. Return its scores."""
    features, labels = torch.tensor(data.features), torch.tensor(data.labels).float()
    models = [perceptron(features.shape[1], recipe) for _ in range(members)]
    weights, _ = torch.func.stack_module_state(models)
    adam = torch.optim.Adam(
        weights.values(), recipe.learning_rate, eps=recipe.adam_epsilon, fused=True
    )

    def logits(own: dict[str, Tensor], rows: Tensor) -> Any:
        return torch.func.functional_call(models[0], own, rows)

    left_out = torch.arange(members)[:, None]
    for _ in range(recipe.epochs):
        order = torch.randperm(data.train_rows - 1)
        for rows in torch.split(order + (order >= left_out), recipe.batch_size, dim=1):
            adam.zero_grad()
            stacked = torch.func.vmap(logits)(weights, features[rows])
            torch.autograd.backward(
                binary_cross_entropy_with_logits(stacked, labels[rows]) * members
            )
            adam.step()
    with torch.no_grad():
        return torch.sigmoid(torch.func.vmap(logits, (0, None))(weights, features))
